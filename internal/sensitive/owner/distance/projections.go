package distance

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

const (
	directions = 128
	// Projections are compared on this many knots instead of being sorted. Each point
	// is shared between two, so the result is exact but between knots at which the two
	// distribution functions cross.
	knots = 1 << 15
)

// slicedW1 returns the mean, over fixed random directions, of the W1 distance between
// the two tables' projections.
func slicedW1(ctx context.Context, a, b [][]float64) float64 {
	lows, highs := make([]float64, len(a)), make([]float64, len(a))
	for j := range a {
		lows[j], highs[j] = min(slices.Min(a[j]), slices.Min(b[j])), max(slices.Max(a[j]), slices.Max(b[j]))
	}
	units := sphere.Orthogonal(len(a), directions)
	distances := make([]float64, len(units))
	parallel.Each(len(units), func(k int) {
		var low, high float64
		for j, weight := range units[k] {
			low, high = low+min(weight*lows[j], weight*highs[j]), high+max(weight*lows[j], weight*highs[j])
		}
		if high <= low || ctx.Err() != nil {
			return
		}
		spacing, masses := (high-low)/knots, make([]float64, knots+2)
		spread(masses, a, units[k], low, spacing, 1)
		spread(masses, b, units[k], low, spacing, -1)
		var carried float64
		for _, mass := range masses {
			carried += mass
			distances[k] += math.Abs(carried) * spacing
		}
	})
	return vector.Sum(distances) / float64(len(distances))
}

// spread adds a total mass to the knots, at the points' projections.
func spread(masses []float64, points [][]float64, unit []float64, low, spacing, total float64) {
	var buffer [1024]float64
	mass := total / float64(len(points[0]))
	for first := 0; first < len(points[0]); first += len(buffer) {
		places := buffer[:min(len(buffer), len(points[0])-first)]
		for i := range places {
			places[i] = -low / spacing
		}
		for j, column := range points {
			weight := unit[j] / spacing
			for i, value := range column[first:][:len(places)] {
				places[i] += weight * value
			}
		}
		for _, place := range places {
			knot := max(0, min(int(place), knots))
			upper := mass * (place - float64(knot))
			masses[knot] += mass - upper
			masses[knot+1] += upper
		}
	}
}
