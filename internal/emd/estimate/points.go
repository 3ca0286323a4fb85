package estimate

import (
	"iter"
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/query/metric"
)

// Points yields n places, in units, that follow the masses more closely than independent
// draws would. They come in a scattered order, so that any run of them is a fair sample.
func Points(p *metric.Plane, g metric.Grid, masses []float64, n int64, random *rand.Rand) iter.Seq[[2]float64] {
	cells := appendNearby(nil, g, [2]int{}, g)
	ends := make([]float64, len(cells))
	for i, cell := range cells {
		ends[i] = masses[cell]
	}
	floats.CumSum(ends, ends)
	return func(yield func([2]float64) bool) {
		if n <= 0 {
			return
		}
		offset, u, v, stride := random.Float64(), random.Float64(), random.Float64(), goldenStride(uint64(n))
		next := random.Uint64N(uint64(n))
		for range n {
			next = (next + stride) % uint64(n)
			rank := float64(next)
			cell := cells[min(sort.SearchFloat64s(ends, (rank+offset)/float64(n)*ends[len(ends)-1]), len(cells)-1)]
			// Steps by the powers of the plastic number fill a square evenly.
			if !yield(p.Within(g, cell, math.Mod(u+rank*0.7548776662466927, 1), math.Mod(v+rank*0.5698402909980532, 1))) {
				return
			}
		}
	}
}

// appendNearby lists a block of cells half by half, so that neighbours in the list are
// mostly neighbours on the map.
func appendNearby(cells []int, g metric.Grid, from, to [2]int) []int {
	axis := 0
	if to[1]-from[1] > to[0]-from[0] {
		axis = 1
	}
	if to[axis]-from[axis] == 1 {
		return append(cells, from[0]*g[1]+from[1])
	}
	firstEnd, secondStart := to, from
	firstEnd[axis] = (from[axis] + to[axis]) / 2
	secondStart[axis] = firstEnd[axis]
	return appendNearby(appendNearby(cells, g, from, firstEnd), g, secondStart, to)
}

// goldenStride returns a step near n/φ that visits every number below n.
func goldenStride(n uint64) uint64 {
	for stride := uint64(float64(n) / math.Phi); ; stride++ {
		a, b := stride, n
		for b != 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return stride
		}
	}
}
