package measure

import (
	"context"
	"math/bits"

	"github.com/moraine/moraine/internal/grid"
	"github.com/moraine/moraine/internal/partition"
)

// Sample implements Measure, by systematic sampling of the leaves.
func (t *Tree) Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	return systematic{len(t.profiles), t.weights[partition.Root], func(p *part) func() {
		s := &treeSampler{Tree: t, part: p, walker: NewWalker(t.shape, t.profiles)}
		return func() { s.draw(0, 0, p.rows) }
	}}.sample(ctx, rows, seed, emit)
}

// RowsByNode returns how many of a sample's rows fall in each node, without drawing
// them. Row i falls at (i·total + start)/rows, rounded down.
func (t *Tree) RowsByNode(rows int64, seed uint64) []int64 {
	counts, total, start := make([]int64, t.shape.Len()), t.weights[partition.Root], startFor(seed, t.weights[partition.Root])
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
	*part
	walker *Walker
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
