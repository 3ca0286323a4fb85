// Package measure holds fitted distributions over rows, and samples them.
//
// A measure is built from noisy values alone, so nothing here costs privacy, and
// its randomness may be seeded.
package measure

import (
	"context"

	"github.com/moraine/moraine/internal/query/partition"
)

// A Measure is a distribution over rows of codes.
type Measure interface {
	// Sample draws rows in random order, and passes them to emit in batches, as
	// one row's codes after another's. A batch is valid only during that call.
	// The same seed gives the same rows, on any number of cores.
	Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error
}

// A Weighted measure is a list of cells.
type Weighted interface {
	Measure
	// Cells yields the cells that have weight, in order. Each is valid until the next.
	Cells(seed uint64, yield func(*Cell) bool)
}

// A Cell is a part of a Weighted measure.
type Cell struct {
	Share  float64           // of the whole measure
	Ranges []partition.Range // by column
	Point  []uint64          // a row drawn from the cell
}

// WeightsPerRow makes whole weights fine enough that their rounding is far below any noise.
const WeightsPerRow = 256

// A block is large so that it visits most of a measure, and bounded so that
// memory stays flat however many rows are drawn.
const (
	maxBlockRows  = 1 << 20
	maxBlockCodes = 6 << 20
)

// Rows are dealt to the blocks in runs this long. Single rows would make each block a
// little more even, but every block would then visit nearly every leaf.
const runRows = 32

// A deal shares the rows of a sample out to blocks.
type deal struct {
	rows, blocks int64
}

func newDeal(rows int64, columns int) deal {
	size := int64(min(maxBlockRows, maxBlockCodes/columns)) / runRows * runRows
	return deal{rows, (rows + size - 1) / size}
}

// size returns a block's number of rows.
func (d deal) size(block int64) int {
	round := d.blocks * runRows
	return int(d.rows/round*runRows + max(0, min(d.rows%round-block*runRows, runRows)))
}

// row returns the place in the whole sample of a block's i-th row.
func (d deal) row(block int64, i int) int64 {
	return (int64(i/runRows)*d.blocks+block)*runRows + int64(i%runRows)
}
