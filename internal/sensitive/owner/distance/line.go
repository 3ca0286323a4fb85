package distance

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

// directionsIn returns how many directions a mean over all of them is estimated from.
func directionsIn(dimensions int) int { return []int{1, 256, 1024}[min(dimensions, 3)-1] }

// A line is evenly spaced knots that cover the points' projections in any direction.
type line struct {
	*difference
	centre    []float64
	radius    float64
	intervals int
}

func (d *difference) line(intervals int) line {
	l, squares := line{difference: d, intervals: intervals}, make([]float64, len(d.masses))
	for j := range d.dimensions {
		l.centre = append(l.centre, (slices.Min(d.column(j))+slices.Max(d.column(j)))/2)
		for i, value := range d.column(j) {
			squares[i] += (value - l.centre[j]) * (value - l.centre[j])
		}
	}
	l.radius = math.Sqrt(slices.Max(squares)) + 1e-12 // so that rounding keeps every point inside
	return l
}

func (l line) spacing() float64 { return 2 * l.radius / float64(l.intervals) }

// start returns the projection that the first knot stands for.
func (l line) start(direction []float64) float64 { return floats.Dot(direction, l.centre) - l.radius }

// places calls visit with the places of some points, in intervals from the first knot.
func (l line) places(direction []float64, visit func(first int, places []float64)) {
	var buffer [512]float64
	weights, offset := floats.ScaleTo(make([]float64, len(direction)), 1/l.spacing(), direction), -l.start(direction)/l.spacing()
	for first := 0; first < len(l.masses); first += len(buffer) {
		places := buffer[:min(len(buffer), len(l.masses)-first)]
		for i := range places {
			places[i] = offset
		}
		vector.AddCombination(places, weights, l.coordinates[first:], len(l.masses))
		visit(first, places)
	}
}

// share adds each point's mass to the two knots around its projection.
func (l line) share(knots, direction []float64) {
	l.places(direction, func(first int, places []float64) {
		for i, mass := range l.masses[first:][:len(places)] {
			k := max(0, min(int(places[i]), l.intervals-1))
			upper := mass * (places[i] - float64(k))
			knots[k] += mass - upper
			knots[k+1] += upper
		}
	})
}

// ntkBySlices uses that the tangent kernel is a mean over Gaussian neurons w = (w', b):
// of ReLU(w·a)·ReLU(w·b) + a·b·[both fire], for a = (x, 1) and b = (y, 1). So the square is
// a mean, over directions and thresholds, of sums over the points past the threshold.
func (d *difference) ntkBySlices(ctx context.Context) float64 {
	directions, width := sphere.Even(d.dimensions, directionsIn(d.dimensions)), d.dimensions+1
	l, dims := d.line(max(1<<10, 1<<18/len(directions))), float64(d.dimensions)
	upper, _ := math.Lgamma((dims + 1) / 2)
	lower, _ := math.Lgamma(dims / 2)
	density := math.Exp(upper-lower) / math.Sqrt(math.Pi) // of the threshold, at zero
	moments := make([]float64, 0, width*len(d.masses))
	for i, mass := range d.masses {
		moments = append(moments, mass)
		for j := range d.dimensions {
			moments = append(moments, mass*d.column(j)[i])
		}
	}
	square := parallel.Sum(len(directions), 8, func(first, end int) (sum float64) {
		bins := make([]float64, (l.intervals+1)*width)
		for _, direction := range directions[first:end] {
			clear(bins)
			if ctx.Err() != nil {
				break
			}
			l.places(direction, func(first int, places []float64) {
				for i, place := range places {
					bin := bins[max(0, min(int(place+0.5), l.intervals))*width:][:width]
					for j, value := range moments[(first+i)*width:][:width] {
						bin[j] += value
					}
				}
			})
			// Both senses of the direction count: the points past a threshold, and the others.
			past, whole := make([]float64, width), make([]float64, width)
			for bin := range slices.Chunk(bins, width) {
				floats.Add(whole, bin)
			}
			at := func(threshold float64, part []float64) float64 {
				ramp := floats.Dot(direction, part[1:]) - threshold*part[0]
				return (floats.Dot(part, part) + (dims+1)*ramp*ramp/(1+threshold*threshold)) / 2
			}
			rest := slices.Clone(whole)
			var inside, insideRamp float64 // the chance of a threshold among the points, and its part of the mean below
			for k := l.intervals; k > 0; k-- {
				floats.Add(past, bins[k*width:][:width])
				floats.SubTo(rest, whole, past)
				threshold := l.start(direction) + (float64(k)-0.5)*l.spacing()
				chance := density * math.Pow(1+threshold*threshold, -(dims+1)/2) * l.spacing()
				sum += chance * (at(threshold, past) + at(threshold, rest))
				inside, insideRamp = inside+chance, insideRamp+chance*(dims+1)/(1+threshold*threshold)
			}
			// Beyond the points one sense has them all. The mean of (d+1)/(1+t²) over all t is d.
			along := floats.Dot(direction, whole[1:])
			sum += ((1-inside)*floats.Dot(whole, whole) + (dims-insideRamp)*along*along) / 2
		}
		return sum
	})
	return math.Sqrt(max(0, square) / float64(len(directions)))
}

// The search starts from this many of the best directions, and tries this many turns of each.
const reluStarts, reluTurns = 8, 256

// relu returns the largest difference in the mean of ReLU(u·x - t)/√(1 + t²) that a search
// over unit vectors u finds. That is a lower bound on the supremum.
func (d *difference) relu(ctx context.Context) float64 {
	directions := sphere.Even(d.dimensions, directionsIn(d.dimensions))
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
