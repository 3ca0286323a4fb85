package measure

import (
	"context"
	"math/bits"
	"slices"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/partition"
)

// partRows is the share of a block that one core draws at a time.
const partRows = 1 << 14

// Sample implements Measure, by systematic sampling: the leaves' weights are laid
// end to end, and rows fall on them at equal steps from one random start. So each
// leaf gets its share of the rows to within one, where independent draws would
// add an error larger than the privacy noise. The blocks interleave, so each is
// a systematic sample of the whole measure too.
func (t *Tree) Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	columns, total := len(t.profiles), t.weights[partition.Root]
	blocks, start := blocksFor(rows, columns), t.startFor(seed)
	var order []uint32
	var codes []uint64
	for block := range blocks {
		size := int((rows - block + blocks - 1) / blocks)
		order, codes = resize(order, size), resize(codes, size*columns)
		newRandom(seed, block, -1).permute(order)
		parallel.Each((size+partRows-1)/partRows, func(part int) {
			first := part * partRows
			places := order[first:min(first+partRows, size)]
			points := make([]uint64, len(places))
			for i := range points {
				high, low := bits.Mul64(uint64(block+int64(first+i)*blocks), total)
				low, carry := bits.Add64(low, start, 0)
				points[i], _ = bits.Div64(high+carry, low, uint64(rows))
			}
			s := treeSampler{t, NewWalker(t.shape, t.profiles), newRandom(seed, block, part), codes, make([]float64, len(places)), make([]uint64, len(places))}
			s.draw(0, points, places)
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

type treeSampler struct {
	*Tree
	walker *Walker
	random *random
	codes  []uint64
	// Room for one column of one leaf.
	fractions []float64
	column    []uint64
}

// draw turns ascending points of the walker's cell, whose weight begins at start,
// into the rows at the given places of the block.
func (s *treeSampler) draw(start uint64, points []uint64, places []uint32) {
	w := s.walker
	if s.shape.IsLeaf(w.Node()) {
		s.fill(places)
		return
	}
	left, _ := s.shape.Children(w.Node())
	middle := start + s.weights[left]
	lefts, _ := slices.BinarySearch(points, middle)

	// This is Walker.Halves without the shares, and without the empty sides.
	cut := w.Cut()
	span := &w.spans[cut.Axis()]
	whole, halves := *span, s.profiles[cut.Axis()].Cut(span, cut.First())
	if lefts > 0 {
		back := w.Enter(cut, partition.Left)
		*span = halves[partition.Left]
		s.draw(start, points[:lefts], places[:lefts])
		w.Leave(back)
	}
	if lefts < len(points) {
		back := w.Enter(cut, partition.Right)
		*span = halves[partition.Right]
		s.draw(middle, points[lefts:], places[lefts:])
		w.Leave(back)
	}
	*span = whole
}

// fill draws a leaf's rows as a Latin hypercube: in each column, one row falls in
// each of as many equally likely strata as there are rows.
func (s *treeSampler) fill(places []uint32) {
	fractions, codes, columns := s.fractions[:len(places)], s.codes, len(s.profiles)
	for j, profile := range s.profiles {
		s.random.stratify(fractions)
		profile.quantiles(&s.walker.spans[j], fractions, s.column)
		for i, place := range places {
			codes[int(place)*columns+j] = s.column[i]
		}
	}
}
