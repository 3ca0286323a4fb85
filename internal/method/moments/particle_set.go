package moments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

// A particleSet is particles of equal weight, and the hats that they should have. Its misfit is
// the squared area between the distribution functions along each ridge.
type particleSet struct {
	hats
	observed []float64
	budgets  []float64 // the ρ that each ridge had
}

// currentHats returns the particles' hats.
func (f *particleSet) currentHats() []float64 {
	moments := make([]float64, f.moments)
	f.Apply(moments, slices.Repeat([]float64{1 / float64(f.size)}, f.size))
	return moments
}

// excess returns, at each knot, how much more of the particles than of the rows lies up to it.
func (f *particleSet) excess() []float64 {
	excess := f.currentHats()
	floats.Sub(excess, f.observed)
	for i := range f.ridges {
		floats.CumSum(f.ridges[i].of(excess), f.ridges[i].of(excess))
	}
	return excess
}

// weight returns a ridge's weight in the misfit. The more knots, the more noise adds up along them.
func (f *particleSet) weight(ridge int) float64 {
	return f.budgets[ridge] / float64(f.ridges[ridge].Intervals)
}

// norm returns the root of the weighted mean, over the ridges, of some squares along each.
func (f *particleSet) norm(squares func(ridge int) float64) float64 {
	var sum, total float64
	for i, r := range f.ridges {
		sum, total = sum+f.weight(i)*r.Spacing()*squares(i), total+f.weight(i)
	}
	return math.Sqrt(sum / total)
}

func (f *particleSet) residual() float64 {
	excess := f.excess()
	return f.norm(func(i int) float64 { return floats.Dot(f.ridges[i].of(excess), f.ridges[i].of(excess)) })
}

// noise returns the residual that noise of some variance gives, on the ridges from first on.
func (f *particleSet) noise(first int, variance float64) float64 {
	return f.norm(func(i int) float64 {
		if i < first {
			return 0
		}
		knots := float64(f.ridges[i].Intervals + 1)
		return variance * (knots*knots - 1) / 6 // of running sums that are tied to end at zero
	})
}

// The particles move by Adam (Kingma and Ba, 2015), whose step falls evenly to nothing.
const (
	particleSteps          = 150
	firstStep              = 0.03
	meanDecay, squareDecay = 0.9, 0.99
)

func (f *particleSet) settle(ctx context.Context) error {
	size := len(f.coordinates)
	f.intervals = make([]uint8, len(f.ridges)*f.size)
	pull, mean, square := make([]float64, size), make([]float64, size), make([]float64, size)
	for step := 1.0; step <= particleSteps && ctx.Err() == nil; step++ {
		f.pull(pull)
		length := firstStep * (1 - (step-1)/particleSteps) * math.Sqrt(1-math.Pow(squareDecay, step)) / (1 - math.Pow(meanDecay, step))
		for i, force := range pull {
			mean[i] = meanDecay*mean[i] + (1-meanDecay)*force
			square[i] = squareDecay*square[i] + (1-squareDecay)*force*force
			if square[i] > 0 {
				f.coordinates[i] = max(-1, min(f.coordinates[i]+length*mean[i]/math.Sqrt(square[i]), 1))
			}
		}
	}
	return ctx.Err()
}

// pull sets the way down the misfit for every coordinate. Along each ridge, a particle is
// pulled forward by the excess behind it.
func (f *particleSet) pull(pull []float64) {
	excess, d := f.excess(), len(f.coordinates)/f.size
	directions := make([]float64, d*len(f.ridges)) // column by column, weighted
	for i, r := range f.ridges {
		for j, part := range r.Direction {
			directions[j*len(f.ridges)+i] = f.weight(i) * part
		}
	}
	clear(pull)
	parallel.Stretches(f.size, batchPoints, func(first, end int) {
		forces := make([]float64, batchRidges*batchPoints)
		for firstRidge := 0; firstRidge < len(f.ridges); firstRidge += batchRidges {
			ridges := f.ridges[firstRidge:min(firstRidge+batchRidges, len(f.ridges))]
			for i := range ridges {
				own, force := ridges[i].of(excess), forces[i*batchPoints:][:end-first]
				for n, k := range f.intervals[first*len(f.ridges)+(firstRidge+i)*len(force):][:len(force)] {
					force[n] = own[k]
				}
			}
			for j := range d {
				vector.AddCombination(pull[j*f.size+first:j*f.size+end], directions[j*len(f.ridges)+firstRidge:][:len(ridges)], forces, batchPoints)
			}
		}
	})
}

// nearestFirst orders the particles as the leaves of a k-d tree.
func (f *particleSet) nearestFirst() []int {
	var sort func(particles []int, column int)
	sort = func(particles []int, column int) {
		if len(particles) > 1 {
			places := f.coordinates[column*f.size%len(f.coordinates):]
			slices.SortFunc(particles, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
			sort(particles[:len(particles)/2], column+1)
			sort(particles[len(particles)/2:], column+1)
		}
	}
	order := vector.Indices[int](f.size)
	sort(order, 0)
	return order
}
