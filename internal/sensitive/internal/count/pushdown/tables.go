package pushdown

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
)

// Tables implements count.Counter, in one pass.
func (c *Counter) Tables(ctx context.Context, grids []grid.Grid) ([][]int64, error) {
	if len(grids) == 0 {
		return nil, ctx.Err()
	}
	var sources []source
	bySource, domains := map[source][]*grid.Binning{}, c.Schema.Domains()
	for _, g := range grids {
		if !g.IsValid(domains) {
			return nil, count.ErrCells
		}
		for _, binning := range g {
			from := source{binning.Column, binning.Form}
			if bySource[from] == nil {
				sources = append(sources, from)
			}
			if !slices.Contains(bySource[from], binning) {
				bySource[from] = append(bySource[from], binning)
			}
		}
	}
	b, bins := c.builder(), map[*grid.Binning]sql.Expr{}
	for _, from := range sources {
		c.bin(b, from, bySource[from], bins)
	}
	asked := make([]tally, len(grids))
	for i, g := range grids {
		asked[i] = tally{bins[g[0]], g.Cells()}
		for _, binning := range g[1:] {
			asked[i].value = b.F("$1 * $2 + $3", asked[i].value, binning.Size, bins[binning])
		}
	}
	return c.tallies(ctx, b, c.rows(b), asked)
}

// A source is what a binning bins: a column, or a form.
type source struct {
	column int
	form   *view.Form
}

// bin finds a row's bin in each of a source's binnings. One search, among the starts of them
// all, serves them all.
func (c *Counter) bin(b *sql.Builder, from source, binnings []*grid.Binning, bins map[*grid.Binning]sql.Expr) {
	column, piece := c.Schema.Columns[from.column].Domain, b.Column(cellColumn(from.column))
	if from.form != nil {
		column, piece = from.form.Domain(c.Schema.Domains()), c.formCode(b, from.form)
	}
	var starts []uint64
	if from.form == nil && isListed(c.Schema.Columns[from.column]) {
		starts = column.Codes()
	} else {
		for _, binning := range binnings {
			starts = append(starts, binning.Starts...)
		}
		slices.Sort(starts)
		starts = slices.DeleteFunc(slices.Compact(starts), func(code uint64) bool { return code > column.Last() })
		signed := make([]int64, len(starts))
		for i, code := range starts {
			signed[i] = column.Signed(code)
		}
		piece = b.Search(signed, piece)
	}
	for _, binning := range binnings {
		byPiece, same := make([]int64, len(starts)), true
		for i, code := range starts {
			byPiece[i] = int64(binning.Of(code))
			same = same && byPiece[i] == int64(i)
		}
		bins[binning] = piece
		if !same {
			bins[binning] = b.Name(b.Element(byPiece, piece))
		}
	}
}
