// Package estimate turns noisy answers into distributions. It is post-processing: it
// never sees an item, and no guarantee rests on it.
package estimate

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/moraine/moraine/internal/query/metric"
)

// The prior takes the logarithm of the density for a smooth random field.
const (
	// fieldDeviation lets busy places be thousands of times as dense as quiet ones.
	fieldDeviation = 4
	// fieldKnee is the number of half waves across the map above which their size falls.
	fieldKnee = 3
	// fieldDecay is the power by which it falls. Lower keeps sharp peaks, and more noise.
	fieldDecay = 1.6
	// fitSteps trades time against the last of the fit.
	fitSteps = 300
)

// A Misfit returns the negative log-likelihood of some masses, and sets slope to its gradient.
type Misfit func(masses, slope *mat.Dense) float64

// Density returns the most probable masses of a grid's cells. Only the cells that are
// covered get any.
//
// Fitting the logarithm keeps masses positive. Unlike clipping, it also leaves empty
// regions nearly empty, where stray mass would cost most in earth mover's distance.
func Density(ctx context.Context, p *metric.Plane, g metric.Grid, misfit Misfit) ([]float64, error) {
	f := newField(p, g)
	slope := mat.NewDense(g[0], g[1], nil)
	at, gradient, cost := make([]float64, g.Size()), make([]float64, g.Size()), math.NaN()
	evaluate := func(x []float64) float64 { // once for both Func and Grad
		if math.IsNaN(cost) || !floats.Equal(x, at) {
			copy(at, x)
			cost = misfit(f.masses(x), slope) + floats.Dot(x, x)/2
			f.pullBack(gradient, slope)
			floats.Add(gradient, x)
		}
		return cost
	}
	problem := optimize.Problem{
		Func:   evaluate,
		Grad:   func(dst, x []float64) { evaluate(x); copy(dst, gradient) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{MajorIterations: fitSteps, Converger: &optimize.FunctionConverge{Absolute: 0.01, Iterations: 10}}
	// A line search that stalls is an error, but still leaves the best point so far.
	result, err := optimize.Minimize(problem, make([]float64, g.Size()), settings, &optimize.LBFGS{})
	if result == nil || ctx.Err() != nil {
		return nil, err
	}
	return f.masses(result.X).RawMatrix().Data, nil
}

// A field turns standard normal coefficients into masses.
type field struct {
	cosines [2]*mat.Dense // by cell, then wave
	sizes   []float64     // of each pair of waves
	covered []bool

	spectrum, half, last *mat.Dense
}

func newField(p *metric.Plane, g metric.Grid) *field {
	f := &field{sizes: make([]float64, g.Size()), covered: make([]bool, g.Size())}
	f.spectrum, f.half, f.last = mat.NewDense(g[0], g[1], nil), mat.NewDense(g[0], g[1], nil), mat.NewDense(g[0], g[1], nil)
	for axis, cells := range g {
		f.cosines[axis] = mat.NewDense(cells, cells, nil)
		f.cosines[axis].Apply(func(cell, wave int, _ float64) float64 {
			if wave == 0 {
				return 1
			}
			return math.Sqrt2 * math.Cos(math.Pi*float64(wave)*(float64(cell)+0.5)/float64(cells))
		}, f.cosines[axis])
	}
	longer := float64(max(g[0], g[1]))
	for i := range f.sizes {
		along, across := float64(i/g[1])*longer/float64(g[0]), float64(i%g[1])*longer/float64(g[1])
		f.sizes[i] = math.Pow(along*along+across*across+fieldKnee*fieldKnee, -fieldDecay/2.0)
		f.covered[i] = p.Covers(p.Within(g, i, 0.5, 0.5))
	}
	f.sizes[0] = 0 // a constant changes no share
	floats.Scale(fieldDeviation/floats.Norm(f.sizes, 2), f.sizes)
	f.covered[g[0]/2*g[1]+g[1]/2] = true // so that some cell is, however thin the bounds
	return f
}

func (f *field) masses(coefficients []float64) *mat.Dense {
	floats.MulTo(f.spectrum.RawMatrix().Data, coefficients, f.sizes)
	f.half.Mul(f.cosines[0], f.spectrum)
	f.last.Mul(f.half, f.cosines[1].T())
	values := f.last.RawMatrix().Data
	for i, covered := range f.covered {
		if !covered {
			values[i] = math.Inf(-1)
		}
	}
	peak := floats.Max(values)
	for i, value := range values {
		// Far smaller masses would be subnormal floats, which are slow.
		values[i] = 0
		if value > peak-200 {
			values[i] = math.Exp(value - peak)
		}
	}
	floats.Scale(1/floats.Sum(values), values)
	return f.last
}

// pullBack turns a gradient by the last masses, which it overwrites, into one by the coefficients.
func (f *field) pullBack(dst []float64, slope *mat.Dense) {
	masses, slopes := f.last.RawMatrix().Data, slope.RawMatrix().Data
	floats.AddConst(-floats.Dot(masses, slopes), slopes)
	floats.Mul(slopes, masses)
	f.half.Mul(f.cosines[0].T(), slope)
	f.spectrum.Mul(f.half, f.cosines[1])
	floats.MulTo(dst, f.spectrum.RawMatrix().Data, f.sizes)
}
