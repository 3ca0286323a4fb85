// Package measure holds fitted distributions over rows, and samples them.
//
// A measure is built from noisy values alone, so nothing here costs privacy, and
// its randomness may be seeded.
package measure

import "context"

// A Measure is a distribution over rows of codes.
type Measure interface {
	// Sample draws rows in random order, and passes them to emit in blocks, as
	// one row's codes after another's. A block is valid only during that call.
	// The same seed gives the same rows, on any number of cores.
	Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error
}

// A block is large so that it visits most of a measure, and bounded so that
// memory stays flat however many rows are drawn.
const (
	maxBlockRows  = 1 << 20
	maxBlockCodes = 6 << 20
)

// blocksFor returns the number of blocks for a sample. Row i is in block i mod that.
func blocksFor(rows int64, columns int) int64 {
	size := int64(min(maxBlockRows, maxBlockCodes/columns))
	return (rows + size - 1) / size
}
