package moments

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
)

// An axis cuts one column's codes into pieces. The fitted measure is even inside each.
type axis struct {
	top    uint64
	starts []uint64
}

// evenAxis cuts a column into about count pieces of one size. Its first and last codes
// are pieces of their own, so that a mass on a bound can be matched.
func evenAxis(top uint64, count int) axis {
	a := axis{top, []uint64{0, min(1, top), top}}
	for i := 1; i < count; i++ {
		a.starts = append(a.starts, codeAt(float64(i)/float64(count), top))
	}
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)
	return a
}

// codeAt returns the code nearest to a fraction of the way from 0 to top.
func codeAt(fraction float64, top uint64) uint64 {
	code := math.Round(max(0, fraction) * float64(top))
	if code >= float64(top) {
		return top
	}
	return uint64(code)
}

func (a axis) piece(i int) partition.Range { return partition.RangeFrom(a.starts, i, a.top) }

// codes returns the number of codes in a piece.
func (a axis) codes(i int) float64 { return a.piece(i).Width() }

// place returns where in [-1, 1] a piece's codes reach a fraction of their number.
func (a axis) place(i int, fraction float64) float64 {
	return 2*(float64(a.starts[i])-0.5+fraction*a.codes(i))/max(float64(a.top), 1) - 1
}

// cells are the products of one piece of each axis, with the last varying fastest.
type cells []axis

// evenCells cuts every axis of the cube alike.
func (s *study) evenCells(count int) (c cells) {
	for j := range s.columns {
		c = append(c, evenAxis(s.top(j), count))
	}
	return c
}

// even returns the weights that make every row as likely as any other.
func (c cells) even() []float64 {
	weights := []float64{1}
	for _, a := range c {
		weights = tensor.Extend(weights, len(a.starts), func(weight float64, i int) float64 {
			// A lone code on a bound must start with enough weight to grow from.
			return weight * max(a.codes(i)/(float64(a.top)+1), 0.1/float64(len(a.starts)))
		})
	}
	return weights
}

// grid returns the cells as the curator counts them.
func (s *study) grid(c cells) (g grid.Grid) {
	for j, a := range c {
		g = append(g, grid.Ranges(s.columns[j], a.starts))
	}
	return g
}

// inOrder visits the cells along a Morton curve, on which neighbours are mostly near.
func (c cells) inOrder(visit func(cell int, pieces []int)) {
	firsts, ends := make([]int, len(c)), make([]int, len(c))
	for j, a := range c {
		ends[j] = len(a.starts)
	}
	var walk func()
	walk = func() {
		widest, width, cell := -1, 0.0, 0
		for j, a := range c {
			share := float64(a.piece(ends[j]-1).High-a.starts[firsts[j]]) / float64(a.top)
			cell = cell*len(a.starts) + firsts[j]
			if ends[j]-firsts[j] > 1 && share > width {
				widest, width = j, share
			}
		}
		if widest < 0 {
			visit(cell, firsts)
			return
		}
		first, end := firsts[widest], ends[widest]
		ends[widest] = (first + end) / 2
		walk()
		firsts[widest], ends[widest] = (first+end)/2, end
		walk()
		firsts[widest] = first
	}
	walk()
}

// boxes returns the measure with the given shares of the cells. It rounds the shares, in
// place, to those that the measure has.
func (s *study) boxes(c cells, shares []float64) *measure.Boxes {
	sides := slices.Repeat([][]partition.Range{{{}}}, len(s.schema.Columns))
	for j, a := range c {
		sides[s.columns[j]] = make([]partition.Range, len(a.starts))
		for i := range a.starts {
			sides[s.columns[j]][i] = a.piece(i)
		}
	}
	boxes, picks, total := measure.NewBoxes(sides), make([]uint32, len(sides)), math.Round(s.rows*measure.WeightsPerRow)
	// Rounding the running total keeps many light cells from all vanishing.
	var sum, given float64
	c.inOrder(func(cell int, pieces []int) {
		sum += shares[cell]
		weight := math.Round(sum*total) - given
		for j, piece := range pieces {
			picks[s.columns[j]] = uint32(piece)
		}
		boxes.Add(uint64(weight), picks)
		shares[cell], given = weight/total, given+weight
	})
	return boxes
}
