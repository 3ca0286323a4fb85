package marginals

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A regression predicts one of a cloud's scores from others.
type regression struct {
	child        int
	parents      []int
	coefficients []float64
	// deviation is that of what is not predicted, and looseness is its part of the child's own.
	deviation, looseness float64
}

const (
	maxParents = 6
	// A column is peeled if it is this tight, or a little looser and a strong parent of one already peeled.
	// Looser relations are often curved, and a straight line through them does harm.
	tight, tightForParent, strongParent = 0.3, 0.5, 0.3
)

// regress adds the best parent for as long as that cuts the variance by 2%.
func (c *cloud) regress(child int, others []int) regression {
	best := regression{child: child, deviation: math.Sqrt(c.covariance.At(child, child)), looseness: 1}
	for len(best.parents) < maxParents {
		next := best
		for _, parent := range others {
			if parent != child && !slices.Contains(best.parents, parent) {
				if r, ok := c.solve(child, append(slices.Clone(best.parents), parent)); ok && r.deviation < next.deviation {
					next = r
				}
			}
		}
		if next.deviation > 0.99*best.deviation {
			break
		}
		best = next
	}
	return best
}

// solve reports false if the parents are all but copies of one another.
func (c *cloud) solve(child int, parents []int) (_ regression, ok bool) {
	var among mat.SymDense
	var coefficients mat.VecDense
	among.SubsetSym(c.covariance, parents)
	with := mat.NewVecDense(len(parents), nil)
	for k, parent := range parents {
		with.SetVec(k, c.covariance.At(child, parent))
	}
	if coefficients.SolveVec(&among, with) != nil {
		return regression{}, false
	}
	own := c.covariance.At(child, child)
	left := max(own-mat.Dot(with, &coefficients), 1e-8*own)
	return regression{child: child, parents: parents, coefficients: coefficients.RawVector().Data, deviation: math.Sqrt(left), looseness: math.Sqrt(left / own)}, true
}

// peelingOrder returns the regressions to peel, each on scores that are peeled later or never.
func (f *fitter) peelingOrder(c *cloud) (order []regression) {
	var left []int
	for i, s := range c.scores {
		if f.columns[s.Column].cuts == nil { // not on a map
			left = append(left, i)
		}
	}
	limits := slices.Repeat([]float64{tight}, len(c.scores))
	for {
		// A row without a parent tells nothing, so a parent is seldom missing.
		parents := slices.DeleteFunc(slices.Clone(left), func(i int) bool { return f.columns[c.scores[i].Column].missingShare() > orphanShare })
		best, bestRank := regression{}, math.Inf(1)
		for _, child := range left {
			r, j := c.regress(child, parents), c.scores[child].Column
			if rank := r.looseness + peelingDelay(f.columns[j]); r.looseness < limits[child] && !f.focused[j] && len(f.columns[j].edges) == 0 && rank < bestRank {
				best, bestRank = r, rank
			}
		}
		if best.parents == nil {
			return order
		}
		order, left = append(order, best), slices.DeleteFunc(left, func(i int) bool { return i == best.child })
		for k, parent := range best.parents {
			if math.Abs(best.coefficients[k]) >= strongParent {
				limits[parent] = tightForParent
			}
		}
	}
}

// peelingDelay puts first the columns that would be poor parents, and last those whose spikes a residual would blur.
func peelingDelay(h *histogram) float64 {
	switch {
	case h.missingShare() > 0.002:
		return -1
	case h.spikeShare() > 0.02:
		return 1
	}
	return 0
}
