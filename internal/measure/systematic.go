package measure

import (
	"context"
	"math/bits"
	"sync"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/parallel"
)

// partRows is the share of a block that one core draws at a time, in its cache.
const partRows = 1 << 11

// A systematic sample lays cells' weights end to end, and lets rows fall on them at
// equal steps from one random start. So each cell gets its share of the rows to within
// one, where independent draws would add an error larger than the privacy noise. The
// blocks interleave, so each covers the whole measure too.
type systematic struct {
	lasts []uint64 // by column, the last code
	total uint64
	// drawer returns a function that fills in the part's codes, whenever it is called.
	drawer func(*part) func()
}

// A block is large so that it visits most of a measure, and bounded so that
// memory stays flat however many rows are drawn.
const (
	maxBlockRows  = 1 << 20
	maxBlockCodes = 6 << 20
)

// Rows go to the blocks in runs this long. Single rows would make each block a
// little more even, but every block would then visit nearly every leaf.
const runRows = 32

// A blockPlan says which rows of a sample each block draws.
type blockPlan struct {
	rows, blocks int64
}

func newBlockPlan(rows int64, columns int) blockPlan {
	size := int64(min(maxBlockRows, maxBlockCodes/columns)) / runRows * runRows
	return blockPlan{rows: rows, blocks: (rows + size - 1) / size}
}

// size returns a block's number of rows.
func (b blockPlan) size(block int64) int {
	round := b.blocks * runRows
	return int(b.rows/round*runRows + max(0, min(b.rows%round-block*runRows, runRows)))
}

// row returns the place in the whole sample of a block's i-th row.
func (b blockPlan) row(block int64, i int) int64 {
	return (int64(i/runRows)*b.blocks+block)*runRows + int64(i%runRows)
}

// A part is the rows of a block that one core is drawing.
type part struct {
	rows      int
	random    *random
	points    []uint64 // where the rows fall on the weights, ascending
	fractions []float64
	codes     []uint64 // column by column, len(points) apart
	packed    []uint64
	draw      func()
}

func startFor(seed, total uint64) uint64 { return newRandom(seed, -1, 0).below(total) }

func (s systematic) sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	if rows == 0 {
		return nil
	}
	plan, start, columns := newBlockPlan(rows, len(s.lasts)), startFor(seed, s.total), len(s.lasts)
	largest, packing := plan.size(0), newPacking(s.lasts)
	packed, orders := memory.Make[uint64](largest*packing.words), [2][]uint32{make([]uint32, largest), make([]uint32, plan.size(1))}
	shuffle := func(block int64) {
		if block < plan.blocks {
			newRandom(seed, block, -1).permute(orders[block%2][:plan.size(block)])
		}
	}
	shuffle(0)
	var buffers [2][]uint64
	parts := sync.Pool{New: func() any {
		room := int(min(rows, int64(partRows)))
		p := &part{points: make([]uint64, room), fractions: make([]float64, room), codes: make([]uint64, room*columns)}
		p.draw = s.drawer(p)
		return p
	}}
	for block := range plan.blocks {
		size := plan.size(block)
		order := orders[block%2]
		parallel.Each(1+(size+partRows-1)/partRows, func(job int) {
			if job == 0 { // a shuffle cannot be shared among cores, so the next block's is done now
				shuffle(block + 1)
				return
			}
			first, end := (job-1)*partRows, min(job*partRows, size)
			p := parts.Get().(*part)
			defer parts.Put(p)
			places := order[first:end]
			for i := range places {
				high, low := bits.Mul64(uint64(plan.row(block, first+i)), s.total)
				low, carry := bits.Add64(low, start, 0)
				p.points[i], _ = bits.Div64(high+carry, low, uint64(rows))
			}
			p.rows, p.random = len(places), newRandom(seed, block, first/partRows)
			p.draw()
			packing.scatter(packed, places, p)
		})
		if err := emitBlock(ctx, packing, packed[:size*packing.words], &buffers, emit); err != nil {
			return err
		}
	}
	return nil
}

// A block is emitted in batches of this many codes: enough for a writer to share among cores.
const batchCodes = 1 << 19

// emitBlock unpacks each batch of a block while the one before is emitted.
func emitBlock(ctx context.Context, p packing, block []uint64, buffers *[2][]uint64, emit func(codes []uint64) error) error {
	step := max(1, batchCodes/len(p.fields)) * p.words
	unpackNext := func() {
		n := min(step, len(block))
		buffers[1], block = p.unpack(buffers[1], block[:n]), block[n:]
	}
	for unpackNext(); len(buffers[1]) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		buffers[0], buffers[1] = buffers[1], buffers[0]
		var next sync.WaitGroup
		next.Go(unpackNext)
		err := emit(buffers[0])
		next.Wait()
		if err != nil {
			return err
		}
	}
	return nil
}
