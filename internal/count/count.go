// Package count answers exact questions about the real rows. Its answers are
// private, and go to the curator alone.
package count

import (
	"context"
	"errors"

	"github.com/moraine/moraine/internal/feature"
	"github.com/moraine/moraine/internal/grid"
	"github.com/moraine/moraine/internal/kind"
	"github.com/moraine/moraine/internal/partition"
	"github.com/moraine/moraine/internal/space"
	"github.com/moraine/moraine/internal/table"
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
	// Tables returns the number of rows in every cell of each grid.
	Tables(ctx context.Context, grids []grid.Grid) ([][]int32, error)
	// Cells returns the number of rows in each cell, and their total distance from
	// their cells' anchors, in units.
	Cells(ctx context.Context, cells *space.Cells) (counts []int64, distance int64, err error)
	// Sums returns the total of each of a shape's features.
	Sums(ctx context.Context, shape feature.Rowwise) ([]feature.Sum, error)
	// Classes returns the number of rows in each class of an open column's cells.
	Classes(ctx context.Context, column int, rule kind.Rule) ([]int64, error)
	// Values returns the cleaned cells that an open column holds, sorted, and the number
	// of rows with each.
	Values(ctx context.Context, column int) (values []string, counts []int64, err error)
	// Occupancy groups the rows by their sides of a partition's first step, then of
	// its first two, and so on up to steps. For each, it returns the groups' total
	// number of rows, counting at most limit in any group.
	Occupancy(ctx context.Context, p *partition.Partition, limit int64, steps int) ([]int64, error)
}

// errCells refuses a question on which some rows would fail and others not.
var errCells = errors.New("the cells to count do not cover the table's codes")

// Memory is a Counter of a table in memory.
type Memory struct {
	table      *table.Table
	index      index // of the tree last asked about
	histograms map[int]histogram
}

// NewMemory returns a Counter of the table.
func NewMemory(t *table.Table) *Memory { return &Memory{table: t, histograms: map[int]histogram{}} }

func (m *Memory) fits(p *partition.Partition) bool {
	for i := range p.NumAxes() {
		if axis := p.Axis(i); axis.Domain != m.table.Schema.Columns[axis.Column].Domain {
			return false
		}
	}
	return true
}

// Nodes implements Counter.
func (m *Memory) Nodes(ctx context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error) {
	if !m.fits(tree.Partition) {
		return nil, errCells
	}
	if axis := tree.Axis(0); tree.NumAxes() == 1 && axis.Last() < maxHistogramCodes {
		return m.histogram(axis.Column).nodes(tree, nodes), ctx.Err()
	}
	if m.index.tree != tree {
		m.index.reset(m.table, tree)
	}
	m.index.catchUp()
	counts := make([]int64, len(nodes))
	for i, node := range nodes {
		span := m.index.spans[node]
		counts[i] = int64(span.end - span.start)
	}
	return counts, ctx.Err()
}
