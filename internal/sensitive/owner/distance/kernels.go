package distance

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/target"
)

// mostPairedPoints are few enough to sum a kernel over all their pairs in a second or two.
const mostPairedPoints = 8000

// A kernel says how alike two points are. A constant may be left out, as the masses add up to zero.
type kernel func(x, y []float64) float64

func kernelOf(t target.Target) kernel {
	apart := func(x, y []float64) (square float64) {
		for j := range x {
			square += (x[j] - y[j]) * (x[j] - y[j])
		}
		return math.Sqrt(square) / t.Bandwidth
	}
	switch t.Name {
	case target.NTK:
		return tangentKernel
	case target.Gaussian:
		return func(x, y []float64) float64 { r := apart(x, y); return math.Expm1(-r * r / 2) }
	case target.Laplace:
		return func(x, y []float64) float64 { return math.Expm1(-apart(x, y)) }
	}
	drop := maternDrop(t.Nu)
	return func(x, y []float64) float64 { return -drop(apart(x, y)) }
}

// tangentKernel is that of a two-layer ReLU network with a bias, both layers trained.
func tangentKernel(x, y []float64) float64 {
	inner, lengths := floats.Dot(x, y)+1, math.Sqrt((floats.Dot(x, x)+1)*(floats.Dot(y, y)+1))
	across := math.Sqrt(max(0, (lengths-inner)*(lengths+inner)))
	return (across + 2*(math.Pi-math.Atan2(across, inner))*inner) / (2 * math.Pi)
}

// maternDrop returns 1 less the Matérn kernel, at a distance in bandwidths. That kernel
// is the mean of exp(-ν·r²/2t) over a gamma variable t of shape ν, which needs no Bessel
// function. The mean is tabulated, in logarithms.
func maternDrop(nu float64) func(r float64) float64 {
	const nearest, farthest, perUnit = -45.0, 9.0, 64 // as logarithms; the first is below any gap between floats near 1
	logGamma, _ := math.Lgamma(nu)
	// The trapezoid rule in log t is exact to rounding, as the integrand is smooth and dies off.
	step := min(0.2, 0.5/math.Sqrt(nu))
	var rates, weights []float64
	below := 1.0
	for logT := math.Log(nu + 10*math.Sqrt(nu) + 40); logT > max(2*nearest-30, math.Log(nu)-70/math.Sqrt(nu)-200/nu); logT -= step {
		weight := step * math.Exp(nu*logT-math.Exp(logT)-logGamma)
		rates, weights, below = append(rates, nu/2*math.Exp(-logT)), append(weights, weight), below-weight
	}
	if nu > 0.5 { // what is left is rounding
		below = 0
	}
	size := (farthest-nearest)*perUnit + 1
	logs, logDrops, slopes := floats.Span(make([]float64, int(size)), nearest, farthest), make([]float64, int(size)), make([]float64, int(size))
	parallel.Each(len(logs), func(i int) {
		square, drop, slope := math.Exp(2*logs[i]), max(0, below), 0.0
		for k, rate := range rates {
			fall := math.Expm1(-rate * square)
			drop, slope = drop-weights[k]*fall, slope+weights[k]*2*rate*square*math.Exp(-rate*square)
		}
		logDrops[i], slopes[i] = math.Log(drop), slope/drop
	})
	var curve interp.PiecewiseCubic
	curve.FitWithDerivatives(logs, logDrops, slopes)
	return func(r float64) float64 {
		if r == 0 {
			return 0
		}
		return math.Exp(curve.Predict(math.Log(r)))
	}
}

// byPairs returns the maximum mean discrepancy by its definition.
func (d *difference) byPairs(ctx context.Context, k kernel) float64 {
	points := make([][]float64, len(d.masses))
	for j := range d.dimensions {
		for i, value := range d.column(j) {
			points[i] = append(points[i], value)
		}
	}
	return math.Sqrt(max(0, parallel.Sum(len(points), 16, func(first, end int) (square float64) {
		for i := first; i < end && ctx.Err() == nil; i++ {
			sum := d.masses[i] * k(points[i], points[i])
			for n, other := range points[:i] {
				sum += 2 * d.masses[n] * k(points[i], other)
			}
			square += d.masses[i] * sum
		}
		return square
	})))
}
