// Package count answers exact questions about the real rows. Its answers are
// private, and go to the curator alone.
package count

import (
	"context"
	"errors"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/query/anchors"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// A Counter counts one fixed set of rows: every answer sees the same ones.
//
// Questions come in batches, and name cells by public rules that SQL can express,
// so that an engine can answer a batch in one pass. A Counter may fetch more than
// it was asked for and keep it. The caller owns the slices that it returns.
type Counter interface {
	// Nodes returns the number of rows in each of the given cells of a tree. The
	// same tree may come back later, grown.
	Nodes(ctx context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error)
	// Crowded is Nodes for the cells at one depth of a PrivTree, whose test needs no count
	// below Floor(depth, bias). Such a count comes back as the floor.
	Crowded(ctx context.Context, tree *partition.Tree, nodes []partition.Node, depth, bias int64) ([]int64, error)
	// Tables returns the number of rows in every cell of each grid.
	Tables(ctx context.Context, grids []grid.Grid) ([][]int64, error)
	// Cells returns the number of rows in each cell, and their total distance from
	// their cells' anchors, in units.
	Cells(ctx context.Context, cells *anchors.Cells) (counts []int64, distance int64, err error)
	// Sums returns the total of each of a shape's features.
	Sums(ctx context.Context, shape feature.Rowwise) ([]feature.Sum, error)
	// Scatter returns a scatter's sums.
	Scatter(ctx context.Context, scatter *view.Scatter) ([]int64, error)
	// Classes returns the number of rows in each class of an open column's cells.
	Classes(ctx context.Context, column int, rule kind.Rule) ([]int64, error)
	// Values shows pick the counts of an open column's cleaned cells that more than floor rows hold,
	// in one batch or several. It returns the cells at the places that pick names, which ascend.
	Values(ctx context.Context, column, floor int, pick func(counts []int64) (places []int)) ([]string, error)
	// Occupancy groups the rows by their sides of a partition's first step, then of
	// its first two, and so on up to steps. For each, it returns the groups' total
	// number of rows, counting at most limit in any group.
	Occupancy(ctx context.Context, p *partition.Partition, limit int64, steps int) ([]int64, error)
}

// Coded is a table's rows once they are coded and capped, in memory or in an engine.
type Coded struct {
	Schema  *schema.Schema
	Counter Counter
	// Recode codes the same rows, each on its own, by the schema that was discovered for them.
	Recode func(context.Context, *schema.Schema) (Coded, error)
	Views  []Coded // instead of the last two, one for each of several linked tables
}

// MaxRows bounds a Counter's rows, so that none of the curator's sums can overflow.
const MaxRows = 1 << 36

// Floor returns the count up to which PrivTree treats all cells of a depth alike.
func Floor(depth, bias int64) int64 { return (depth - 1) * bias }

// AtLeast raises counts to a floor, in place.
func AtLeast(floor int64, counts []int64) []int64 {
	for i, count := range counts {
		counts[i] = max(count, floor)
	}
	return counts
}

// ErrCells refuses a question on which some rows would fail and others not.
var ErrCells = errors.New("the cells to count do not cover the table's codes")

// Memory is a Counter of a table in memory.
type Memory struct {
	table      *rows.Table
	index      index // of the tree last asked about
	histograms map[int]Histogram
}

// NewMemory returns a Counter of the table.
func NewMemory(t *rows.Table) *Memory { return &Memory{table: t, histograms: map[int]Histogram{}} }

// Fits reports whether a partition is of the schema's columns.
func Fits(s *schema.Schema, p *partition.Partition) bool {
	for i := range p.NumAxes() {
		if axis := p.Axis(i); axis.Domain != s.Columns[axis.Column].Domain {
			return false
		}
	}
	return true
}

// Nodes implements Counter.
func (m *Memory) Nodes(ctx context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error) {
	if !Fits(m.table.Schema, tree.Partition) {
		return nil, ErrCells
	}
	if axis := tree.Axis(0); tree.NumAxes() == 1 && axis.Last() < maxHistogramCodes {
		return m.histogram(axis.Column).Nodes(tree, nodes), ctx.Err()
	}
	if m.index.tree != tree {
		m.index.reset(m.table, tree)
	}
	m.index.catchUp()
	return m.index.counts(nodes), ctx.Err()
}

// Crowded implements Counter.
func (m *Memory) Crowded(ctx context.Context, tree *partition.Tree, nodes []partition.Node, depth, bias int64) ([]int64, error) {
	counts, err := m.Nodes(ctx, tree, nodes)
	return AtLeast(Floor(depth, bias), counts), err
}
