package count

import (
	"context"
	"math/bits"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// stretchRows is few enough for the rows' bins to stay in cache while every grid
// reads them. It divides rows.PageRows.
const stretchRows = 1 << 15

// Tables implements Counter, in one pass over the rows.
func (m *Memory) Tables(ctx context.Context, grids []grid.Grid) ([][]int64, error) {
	counts := make([][]int64, len(grids))
	var binners []*binner
	var forms []*formReader
	byBinning, domains := map[*grid.Binning]*binner{}, m.table.Schema.Domains()
	for i, g := range grids {
		if !g.IsValid(domains) {
			return nil, ErrCells
		}
		counts[i] = make([]int64, g.Cells())
		for _, binning := range g {
			if byBinning[binning] == nil {
				byBinning[binning] = newBinner(m.table, binning, &forms)
				binners = append(binners, byBinning[binning])
			}
		}
	}
	bins := func(binning *grid.Binning) []int32 { return byBinning[binning].bins }
	for row := 0; row < m.table.Rows() && len(grids) > 0 && ctx.Err() == nil; row += stretchRows {
		parallel.Each(len(forms), func(i int) { forms[i].load(row, min(stretchRows, m.table.Rows()-row)) })
		parallel.Each(len(binners), func(i int) { binners[i].load(row, min(stretchRows, m.table.Rows()-row)) })
		parallel.Each(len(grids), func(i int) { grid.Tally(grids[i], counts[i], bins) })
	}
	return counts, ctx.Err()
}

// A binner finds the bins of a stretch of rows.
type binner struct {
	*grid.Binning
	column interface{ Read(codes []uint64, row int) }
	// guide holds the bin of each run of 2^shift codes, or mixed if it has several pieces.
	guide []int32
	shift uint
	bins  []int32
}

const mixed = -1

func newBinner(t *rows.Table, binning *grid.Binning, forms *[]*formReader) *binner {
	b := &binner{Binning: binning, column: &t.Columns[binning.Column], bins: make([]int32, min(stretchRows, t.Rows()))}
	// The guide stays in cache, and is quick to build beside a pass over the rows.
	last, guideBits := t.Schema.Columns[binning.Column].Last(), min(16, max(1, bits.Len(uint(t.Rows()/16))))
	if binning.Form != nil {
		b.column, last = readerOf(t, binning.Form, forms), binning.Form.Top+1
	}
	b.shift = uint(max(0, bits.Len64(last)-guideBits))
	b.guide = make([]int32, last>>b.shift+1)
	for run := range uint64(len(b.guide)) {
		piece := grid.Piece(b.Starts, run<<b.shift)
		b.guide[run] = b.Bins[piece]
		if piece != grid.Piece(b.Starts, (run+1)<<b.shift-1) {
			b.guide[run] = mixed
		}
	}
	return b
}

func (b *binner) load(firstRow, size int) {
	b.bins = b.bins[:size]
	var buffer [rows.BatchRows]uint64
	for done := 0; done < size; done += len(buffer) {
		codes := buffer[:min(len(buffer), size-done)]
		bins := b.bins[done:][:len(codes)]
		b.column.Read(codes, firstRow+done)
		guide, shift := b.guide, b.shift%64
		for i, code := range codes {
			bins[i] = guide[code>>shift]
			if bins[i] == mixed {
				bins[i] = b.Of(code)
			}
		}
	}
}
