package measure

import (
	"context"
	"math/bits"
	"sync"

	"github.com/moraine/moraine/internal/grid"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/partition"
)

// partRows is the share of a block that one core draws at a time, in its cache.
const partRows = 1 << 11

// Sample implements Measure, by systematic sampling: the leaves' weights are laid
// end to end, and rows fall on them at equal steps from one random start. So each
// leaf gets its share of the rows to within one, where independent draws would
// add an error larger than the privacy noise. The blocks interleave, so each
// covers the whole measure too.
func (t *Tree) Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	columns, total := len(t.profiles), t.weights[partition.Root]
	dealt, start := newDeal(rows, columns), t.startFor(seed)
	var order []uint32
	var codes []uint64
	samplers := sync.Pool{New: func() any {
		room := int(min(rows, int64(partRows)))
		return &treeSampler{Tree: t, walker: NewWalker(t.shape, t.profiles), points: make([]uint64, room), fractions: make([]float64, room), codes: make([]uint64, room*columns)}
	}}
	for block := range dealt.blocks {
		size := dealt.size(block)
		order, codes = resize(order, size), resize(codes, size*columns)
		newRandom(seed, block, -1).permute(order)
		parallel.Each((size+partRows-1)/partRows, func(part int) {
			s := samplers.Get().(*treeSampler)
			defer samplers.Put(s)
			first := part * partRows
			places := order[first:min(first+partRows, size)]
			for i := range places {
				high, low := bits.Mul64(uint64(dealt.row(block, first+i)), total)
				low, carry := bits.Add64(low, start, 0)
				s.points[i], _ = bits.Div64(high+carry, low, uint64(rows))
			}
			s.random = newRandom(seed, block, part)
			s.draw(0, 0, len(places))
			// Scattering the rows in a loop of its own lets its cache misses overlap.
			for i, place := range places {
				for j := range columns {
					codes[int(place)*columns+j] = s.codes[j*len(s.points)+i]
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

func (t *Tree) startFor(seed uint64) uint64 {
	return newRandom(seed, -1, 0).below(t.weights[partition.Root])
}

// RowsByNode returns how many of a sample's rows fall in each node, without drawing
// them. Row i falls at (i·total + start)/rows, rounded down.
func (t *Tree) RowsByNode(rows int64, seed uint64) []int64 {
	counts, total, start := make([]int64, t.shape.Len()), t.weights[partition.Root], t.startFor(seed)
	var visit func(node partition.Node, weightBefore uint64, first, end int64)
	visit = func(node partition.Node, weightBefore uint64, first, end int64) {
		if counts[node] = end - first; t.shape.IsLeaf(node) || first == end {
			return
		}
		left, right := t.shape.Children(node)
		high, low := bits.Mul64(weightBefore+t.weights[left], uint64(rows))
		low, carry := bits.Add64(low, total-1-start, 0)
		middle, _ := bits.Div64(high+carry, low, total)
		visit(left, weightBefore, first, int64(middle))
		visit(right, weightBefore+t.weights[left], int64(middle), end)
	}
	visit(partition.Root, 0, 0, rows)
	return counts
}

// A treeSampler draws one part of a block.
type treeSampler struct {
	*Tree
	walker    *Walker
	random    *random
	points    []uint64 // where the rows fall on the weights, ascending
	fractions []float64
	codes     []uint64 // column by column
}

// draw makes the rows from first up to end, which fall in the walker's cell. That
// cell's weight begins at start.
func (s *treeSampler) draw(start uint64, first, end int) {
	w := s.walker
	if s.shape.IsLeaf(w.Node()) {
		s.fill(first, end)
		return
	}
	left, _ := s.shape.Children(w.Node())
	middle := start + s.weights[left]
	firstRight := first
	if s.points[first] < middle {
		firstRight += 1 + grid.Piece(s.points[first:end], middle-1)
	}

	// This is Walker.Halves without the shares, and without the empty sides.
	cut := w.Cut()
	span := &w.spans[cut.Axis()]
	whole, halves := *span, s.profiles[cut.Axis()].Cut(span, cut.First())
	if first < firstRight {
		back := w.Enter(cut, partition.Left)
		*span = halves[partition.Left]
		s.draw(start, first, firstRight)
		w.Leave(back)
	}
	if firstRight < end {
		back := w.Enter(cut, partition.Right)
		*span = halves[partition.Right]
		s.draw(middle, firstRight, end)
		w.Leave(back)
	}
	*span = whole
}

// fill draws a leaf's rows as a Latin hypercube: in each column, one row falls in
// each of as many equally likely strata as there are rows.
func (s *treeSampler) fill(first, end int) {
	fractions := s.fractions[first:end]
	for j, profile := range s.profiles {
		s.random.stratify(fractions)
		profile.quantiles(&s.walker.spans[j], fractions, s.codes[j*len(s.points)+first:])
	}
}
