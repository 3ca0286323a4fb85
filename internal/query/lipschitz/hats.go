package lipschitz

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/metric"
)

// A Layer describes some of a map query's coordinates to those who decode it. Each is a
// weight times a function of one axis times a function of the other.
type Layer struct {
	// Size is the number of functions on each axis.
	Size [2]int
	// Basis fills dst with one axis's functions at a coordinate.
	Basis func(dst []float64, axis int, at int64)
	// Weights has Size[0] rows. The entries that are not zero are the coordinates, in order.
	Weights []float64
}

// Hats spreads a point over the four nodes around it, in each of some grids. Each grid
// is weighted to take an equal share of the budget.
//
// A move of (dx, dy) cells shifts at most 2(|dx| + |dy|) of the weight, in L1.
func Hats(p *metric.Plane, grids ...metric.Grid) (Query, []Layer) {
	slope := func(g metric.Grid) float64 {
		return 2 * math.Hypot(float64(g[0])/float64(p.Sides[0]), float64(g[1])/float64(p.Sides[1]))
	}
	// between returns the node before a coordinate, and the share of the way to the next.
	between := func(g metric.Grid, axis int, at int64) (int, float64) {
		scaled, side := at*int64(g[axis]), p.Sides[axis]
		node := min(scaled/side, int64(g[axis])-1)
		return int(node), float64(scaled-node*side) / float64(side)
	}
	q, layers := Query{Norm: L1}, make([]Layer, len(grids))
	for i, g := range grids {
		weight, nodes := slope(grids[0])/slope(g), (g[0]+1)*(g[1]+1)
		q.Size, q.Largest = q.Size+nodes, max(q.Largest, weight)
		q.Lipschitz, q.Spread = q.Lipschitz+above(weight*slope(g)), q.Spread+above(2*weight)
		layers[i] = Layer{Size: [2]int{g[0] + 1, g[1] + 1}, Weights: slices.Repeat([]float64{weight}, nodes),
			Basis: func(dst []float64, axis int, at int64) {
				clear(dst)
				node, share := between(g, axis, at)
				dst[node], dst[node+1] = 1-share, share
			}}
	}
	q.Append = func(dst []Term, item metric.Item) []Term {
		at, first := item.Point(), 0
		for i, g := range grids {
			row, u := between(g, 0, at[0])
			column, v := between(g, 1, at[1])
			weight, stride := layers[i].Weights[0], g[1]+1
			node := first + row*stride + column
			dst = append(dst, Term{node, weight * (1 - u) * (1 - v)}, Term{node + 1, weight * (1 - u) * v},
				Term{node + stride, weight * u * (1 - v)}, Term{node + stride + 1, weight * u * v})
			first += len(layers[i].Weights)
		}
		return dst
	}
	return q, layers
}

// Cells describes the shares of a grid's cells as a Layer. They are no Lipschitz query,
// and serve the user-level baseline only.
func Cells(p *metric.Plane, g metric.Grid) Layer {
	return Layer{Size: g, Weights: slices.Repeat([]float64{1}, g.Size()), Basis: func(dst []float64, axis int, at int64) {
		clear(dst)
		dst[at*int64(g[axis])/(p.Sides[axis]+1)] = 1
	}}
}
