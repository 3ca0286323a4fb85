// Package density fits a fine map to noisy counts of boxes. It sees no rows.
package density

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// An Axis is one column's intervals. The first and last may reach far out.
type Axis struct {
	// Lengths are in units that make the two axes about equally long.
	Lengths []float64
	// Masses are the column's own estimate, whose noise has the Deviation.
	Masses    []float64
	Deviation float64
}

// A Fit gives each cell the mass e^(base + Σ surface), for surfaces of ever finer detail.
type Fit struct {
	axes     [2]Axis
	base     []float64
	surfaces []surface
	// heights are those of all the surfaces' knots. Each is standard normal beforehand.
	heights []float64
	masses  []float64
	counts  []count
}

// A count is of some groups of cells.
type count struct {
	groupOf   []int32
	rows      []float64
	deviation float64
}

// New starts from independent columns.
func New(axes [2]Axis) *Fit {
	f := &Fit{axes: axes}
	rows := min(floats.Sum(axes[0].Masses), floats.Sum(axes[1].Masses))
	var even, own [2][]float64
	for k, axis := range axes {
		even[k], own[k] = slices.Clone(axis.Lengths), slices.Clone(axis.Masses)
		for _, outer := range [2]int{0, len(even[k]) - 1} { // few rows lie there, however long it is
			even[k][outer] = min(even[k][outer], 1) / 20
		}
		floats.Scale(1/floats.Sum(even[k]), even[k])
		floats.Scale(1/floats.Sum(own[k]), own[k])
	}
	for i := range even[0] {
		for j := range even[1] {
			f.masses = append(f.masses, rows*own[0][i]*own[1][j])
			f.base = append(f.base, math.Log(rows*math.Sqrt(own[0][i]*own[1][j]*even[0][i]*even[1][j])+1e-12))
		}
	}
	for level, size := range [...]float64{2, 2, 2, 2, 1.5, 1} {
		s := newSurface(2<<level, size, len(even[0]), len(even[1]), len(f.heights))
		f.surfaces, f.heights = append(f.surfaces, s), append(f.heights, make([]float64, s.knots())...)
	}
	for k := range axes {
		f.counts = append(f.counts, f.marginCount(k))
	}
	return f
}

// marginCount holds the fit to a column's own masses, in runs heavy enough to be known.
func (f *Fit) marginCount(k int) count {
	const runDeviations = 6
	axis, width := f.axes[k], len(f.axes[1].Masses)
	c, runOf := count{deviation: max(axis.Deviation, 1)}, make([]int32, len(axis.Masses))
	for i, mass := range axis.Masses {
		if len(c.rows) == 0 || c.rows[len(c.rows)-1] >= runDeviations*c.deviation {
			c.rows = append(c.rows, 0)
		}
		runOf[i] = int32(len(c.rows) - 1)
		c.rows[runOf[i]] += mass
	}
	for cell := range f.base {
		c.groupOf = append(c.groupOf, runOf[[2]int{cell / width, cell % width}[k]])
	}
	return c
}

// Boxes divides the grid until no box seems to hold more than some rows. It returns each cell's box, and their number.
func (f *Fit) Boxes(mostRows float64, random *rand.Rand) (boxOf []int32, boxes int) {
	width := len(f.axes[1].Masses)
	boxOf = make([]int32, len(f.masses))
	var divide func(low, end [2]int)
	divide = func(low, end [2]int) {
		var rows float64
		for i := low[0]; i < end[0]; i++ {
			rows += floats.Sum(f.masses[i*width+low[1] : i*width+end[1]])
		}
		sides := [2][]float64{f.axes[0].side(low[0], end[0]), f.axes[1].side(low[1], end[1])}
		k := 0
		if len(sides[0]) == 1 || len(sides[1]) > 1 && floats.Sum(sides[1]) > floats.Sum(sides[0]) {
			k = 1
		}
		if rows <= mostRows || len(sides[k]) == 1 {
			for i := low[0]; i < end[0]; i++ {
				for j := low[1]; j < end[1]; j++ {
					boxOf[i*width+j] = int32(boxes)
				}
			}
			boxes++
			return
		}
		reached := floats.CumSum(sides[k], sides[k])
		firstEnd, secondLow := end, low
		firstEnd[k] = low[k] + 1 + floats.NearestIdx(reached[:len(reached)-1], reached[len(reached)-1]*(0.35+0.3*random.Float64()))
		secondLow[k] = firstEnd[k]
		divide(low, firstEnd)
		divide(secondLow, end)
	}
	divide([2]int{}, [2]int{len(f.axes[0].Masses), width})
	return boxOf, boxes
}

// side returns the lengths of some intervals. An outer one counts as no longer than its neighbour.
func (a Axis) side(low, end int) (lengths []float64) {
	for i := low; i < end; i++ {
		lengths = append(lengths, min(a.Lengths[i], a.Lengths[max(min(1, len(a.Lengths)-1), min(i, len(a.Lengths)-2))]))
	}
	return lengths
}

// Observe takes in the counts of boxes that were cut at so many deviations' worth of rows, and refits.
func (f *Fit) Observe(ctx context.Context, boxOf []int32, rows []float64, deviation, boxDeviations float64) error {
	const steps = 35
	f.counts = append(f.counts, count{groupOf: boxOf, rows: rows, deviation: deviation})
	// The search is over heights times the root of their curvature, which evens out how fast they settle.
	roots := make([]float64, len(f.heights))
	for _, s := range f.surfaces {
		s.gatherSquared(roots, f.masses)
	}
	for i, weight := range roots {
		roots[i] = math.Sqrt(1 + 0.3*boxDeviations/deviation*weight)
	}
	heights, gradient := make([]float64, len(roots)), make([]float64, len(roots))
	var at []float64
	var cost float64
	evaluate := func(x []float64) float64 {
		if !slices.Equal(x, at) {
			at, cost = append(at[:0], x...), f.cost(floats.DivTo(heights, x, roots), gradient)
		}
		return cost
	}
	problem := optimize.Problem{
		Func:   evaluate,
		Grad:   func(dst, x []float64) { evaluate(x); floats.DivTo(dst, gradient, roots) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	// A line search that stalls is an error, but still leaves the best point so far.
	result, _ := optimize.Minimize(problem, floats.MulTo(make([]float64, len(roots)), f.heights, roots), &optimize.Settings{MajorIterations: steps}, &optimize.LBFGS{})
	if result != nil && !math.IsInf(result.F, 0) {
		floats.DivTo(f.heights, result.X, roots)
	}
	f.cost(f.heights, gradient)
	return ctx.Err()
}

// cost sets the masses, and returns how unlikely the heights and the counts are together.
func (f *Fit) cost(heights, gradient []float64) float64 {
	copy(f.masses, f.base)
	for _, s := range f.surfaces {
		s.spread(f.masses, heights)
	}
	for cell, logMass := range f.masses {
		f.masses[cell] = math.Exp(max(-40, min(logMass, 40)))
	}
	cost, pulls := floats.Dot(heights, heights)/2, make([]float64, len(f.masses))
	for _, c := range f.counts {
		gaps := c.totals(f.masses)
		floats.Sub(gaps, c.rows)
		precision := 1 / (c.deviation * c.deviation)
		cost += floats.Dot(gaps, gaps) * precision / 2
		for cell, group := range c.groupOf {
			pulls[cell] += gaps[group] * precision
		}
	}
	floats.Mul(pulls, f.masses)
	copy(gradient, heights)
	for _, s := range f.surfaces {
		s.gather(gradient, pulls)
	}
	return cost
}

// Thinned returns the masses, with less in the neighbourhoods that hold no more than noise of some deviation would.
func (f *Fit) Thinned(deviation float64) []float64 {
	const reach = 3
	height, width := len(f.axes[0].Masses), len(f.axes[1].Masses)
	thinned := make([]float64, len(f.masses))
	for cell, mass := range f.masses {
		var near float64
		for i := max(0, cell/width-reach); i < min(height, cell/width+reach+1); i++ {
			near += floats.Sum(f.masses[i*width+max(0, cell%width-reach) : i*width+min(width, cell%width+reach+1)])
		}
		thinned[cell] = mass*near*near/(near*near+deviation*deviation) + 1e-12
	}
	// Thinning alone would cut off both columns' tails, and move their means.
	for range 4 {
		for _, margin := range f.counts[:len(f.axes)] {
			wanted, have := margin.totals(f.masses), margin.totals(thinned)
			for cell, run := range margin.groupOf {
				thinned[cell] *= wanted[run] / have[run]
			}
		}
	}
	return thinned
}

func (c count) totals(masses []float64) []float64 {
	totals := make([]float64, len(c.rows))
	for cell, group := range c.groupOf {
		totals[group] += masses[cell]
	}
	return totals
}
