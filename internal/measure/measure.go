// Package measure holds fitted distributions over rows, and samples them.
//
// A measure is built from noisy values alone, so nothing here costs privacy, and
// its randomness may be seeded.
package measure

import (
	"context"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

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

// random is a seeded stream of numbers.
type random struct {
	*rand.ChaCha8
}

// newRandom returns one of the many independent streams of a seed.
func newRandom(seed uint64, block int64, part int) random {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[0:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(block))
	binary.LittleEndian.PutUint64(key[16:], uint64(part))
	return random{rand.NewChaCha8(key)}
}

// below is uniform in [0, n), but for a bias of n/2^64.
func (r random) below(n uint64) uint64 {
	value, _ := bits.Mul64(r.Uint64(), n)
	return value
}

// fraction is uniform in [0, 1).
func (r random) fraction() float64 { return float64(int64(r.Uint64()>>11)) / (1 << 53) }

// permute fills order with 0 to len(order)-1, shuffled.
func (r random) permute(order []uint32) {
	if len(order) > 0 {
		order[0] = 0
	}
	for i := 1; i < len(order); i++ {
		j := r.below(uint64(i + 1))
		order[i], order[j] = order[j], uint32(i)
	}
}
