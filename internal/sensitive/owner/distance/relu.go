package distance

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/parallel"
)

// The search starts from this many of the best directions, and tries this many turns of each.
const reluStarts, reluTurns = 8, 256

// relu returns the largest difference in the mean of ReLU(u·x - t)/√(1 + t²) that a search
// over unit vectors u finds. That is a lower bound on the supremum.
func (d *difference) relu(ctx context.Context) float64 {
	directions := sphere.Even(d.dimensions, slicesIn(d.dimensions))
	l := d.line(max(1<<12, 1<<18/len(directions)))
	if d.dimensions == 1 {
		return l.worstRamp(directions[0])
	}
	values, order := make([]float64, len(directions)), make([]int, len(directions))
	parallel.Each(len(directions), func(i int) {
		if ctx.Err() == nil {
			values[i] = l.worstRamp(directions[i])
		}
	})
	floats.Argsort(values, order)
	best, starts := values[len(values)-reluStarts:], order[len(order)-reluStarts:]
	parallel.Each(reluStarts, func(i int) {
		random, direction, reach := rand.New(rand.NewPCG(6, uint64(i))), directions[starts[i]], 0.2/math.Sqrt(float64(d.dimensions))
		for turn := 0; turn < min(reluTurns, 32*d.dimensions) && ctx.Err() == nil; turn++ {
			turned := slices.Clone(direction)
			for j := range turned {
				turned[j] += reach * random.NormFloat64()
			}
			floats.Scale(1/floats.Norm(turned, 2), turned)
			// The reach settles where about one turn in five gains.
			if value := l.worstRamp(turned); value > best[i] {
				best[i], direction, reach = value, turned, reach*1.5
			} else {
				reach *= 0.9
			}
		}
	})
	return slices.Max(best)
}

// worstRamp returns the largest difference along a direction or its opposite. Sharing
// masses between knots keeps every ramp that starts at a knot exact.
func (l line) worstRamp(direction []float64) (worst float64) {
	knots := make([]float64, l.intervals+1)
	l.share(knots, direction)
	var mean float64
	for k, mass := range knots {
		mean += mass * float64(k) * l.spacing()
	}
	// The two senses differ by the mean, and beyond the points one of them is that mean.
	start, end := l.start(direction), l.start(direction)+2*l.radius
	if start > 0 || end < 0 {
		worst = math.Abs(mean)
	}
	var below, falling float64
	for k, mass := range knots {
		threshold := start + float64(k)*l.spacing()
		worst = max(worst, max(math.Abs(falling), math.Abs(falling+mean))/math.Sqrt(1+threshold*threshold))
		below += mass
		falling += below * l.spacing()
	}
	return worst
}
