package measure

import (
	"context"
	"math/bits"
	"sync"

	"github.com/moraine/moraine/internal/parallel"
)

// partRows is the share of a block that one core draws at a time, in its cache.
const partRows = 1 << 11

// A systematic sample lays cells' weights end to end, and lets rows fall on them at
// equal steps from one random start. So each cell gets its share of the rows to within
// one, where independent draws would add an error larger than the privacy noise. The
// blocks interleave, so each covers the whole measure too.
type systematic struct {
	columns int
	total   uint64
	// drawer returns a function that fills in the part's codes, whenever it is called.
	drawer func(*part) func()
}

// A part is some rows in the making.
type part struct {
	rows      int
	random    *random
	points    []uint64 // where the rows fall on the weights, ascending
	fractions []float64
	codes     []uint64 // column by column, len(points) apart
	draw      func()
}

func startFor(seed, total uint64) uint64 { return newRandom(seed, -1, 0).below(total) }

func (s systematic) sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	dealt, start, columns := newDeal(rows, s.columns), startFor(seed, s.total), s.columns
	var order []uint32
	var codes []uint64
	parts := sync.Pool{New: func() any {
		room := int(min(rows, int64(partRows)))
		p := &part{points: make([]uint64, room), fractions: make([]float64, room), codes: make([]uint64, room*columns)}
		p.draw = s.drawer(p)
		return p
	}}
	for block := range dealt.blocks {
		size := dealt.size(block)
		order, codes = resize(order, size), resize(codes, size*columns)
		newRandom(seed, block, -1).permute(order)
		parallel.Stretches(size, partRows, func(first, end int) {
			p := parts.Get().(*part)
			defer parts.Put(p)
			places := order[first:end]
			for i := range places {
				high, low := bits.Mul64(uint64(dealt.row(block, first+i)), s.total)
				low, carry := bits.Add64(low, start, 0)
				p.points[i], _ = bits.Div64(high+carry, low, uint64(rows))
			}
			p.rows, p.random = len(places), newRandom(seed, block, first/partRows)
			p.draw()
			// Scattering the rows in a loop of its own lets its cache misses overlap.
			for i, place := range places {
				for j := range columns {
					codes[int(place)*columns+j] = p.codes[j*len(p.points)+i]
				}
			}
		})
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := emit(codes); err != nil {
			return err
		}
	}
	return nil
}
