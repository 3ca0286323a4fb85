package distance

import (
	"context"
	"math"
	"math/cmplx"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/target"
)

// bySpectrum returns the discrepancy in a kernel that depends on distance alone. By Bochner's
// theorem its square is the mean of the difference's power at a random frequency: a direction,
// and a size. In one direction, the power at all sizes is an FFT of the projections. Every
// term is positive, so the error is relative, however alike the tables are.
func (d *difference) bySpectrum(ctx context.Context, t target.Target) float64 {
	directions := sphere.Even(d.dimensions, directionsIn(d.dimensions))
	l := d.line(max(1<<13, 1<<18/len(directions)) - 1)
	padded := 2 * (l.intervals + 1)
	power := make([]complex128, padded/2+1)
	var adding sync.Mutex
	parallel.Stretches(len(directions), 16, func(first, end int) {
		plan, knots, waves := fourier.NewFFT(padded), make([]float64, padded), make([]complex128, len(power))
		for i := first; i < end && ctx.Err() == nil; i++ {
			clear(knots)
			l.share(knots, directions[i])
			plan.Coefficients(waves, knots)
			adding.Lock()
			for k, wave := range waves {
				power[k] += wave * cmplx.Conj(wave)
			}
			adding.Unlock()
		}
	})
	lags := fourier.NewFFT(padded).Sequence(nil, power)[:padded/2]
	floats.Scale(1/float64(padded*len(directions)), lags)

	// The FFT's frequencies are too far apart where the kernel's sizes change quickly, so the
	// first few steps are filled in from the lags. Sizes are counted in those steps.
	const fineSteps, fineRatio = 32, 1.02
	above, step := sizesAbove(t, d.dimensions), 2*math.Pi/(float64(padded)*l.spacing())
	var square float64
	high := fineSteps + 0.5
	for high*step > 1e-2/max(t.Bandwidth, l.radius) && ctx.Err() == nil {
		low := max(high/fineRatio, high-0.125)
		square += powerAt(lags, math.Pi*(low+high)/float64(padded)) * (above(low*step) - above(high*step))
		high = low
	}
	// Sharing between knots damps the power, and near the last frequency folds it over.
	last := padded / 8
	for k := fineSteps + 1; k <= last; k++ {
		half := math.Pi * float64(k) / float64(padded)
		undamped := real(power[k]) / float64(len(directions)) / math.Pow(math.Sin(half)/half, 4)
		square += undamped * (above((float64(k)-0.5)*step) - above((float64(k)+0.5)*step))
	}
	// At still larger sizes, distinct points no longer interfere.
	square += floats.Dot(d.masses, d.masses) * above((float64(last)+0.5)*step)
	return math.Sqrt(max(0, square))
}

// powerAt returns the power at an angle for each lag. The lags add up to zero, and leaving
// that sum out keeps the small powers at small angles exact.
func powerAt(lags []float64, angle float64) (power float64) {
	turn, phase := cmplx.Rect(1, angle/2), complex(1, 0)
	for _, lag := range lags {
		power -= 4 * lag * imag(phase) * imag(phase)
		phase *= turn
	}
	return power
}

// sizesAbove returns the chance that a kernel's frequency is above some size. The Gaussian
// kernel's frequencies are normal, and the Matérn kernels' follow Student's law with 2ν degrees.
func sizesAbove(t target.Target, dimensions int) func(size float64) float64 {
	half, nu := float64(dimensions)/2, t.Nu
	if t.Name == target.Laplace {
		nu = 0.5
	}
	return func(size float64) float64 {
		square := size * t.Bandwidth * size * t.Bandwidth
		if t.Name == target.Gaussian {
			return mathext.GammaIncRegComp(half, square/2)
		}
		return mathext.RegIncBeta(nu, half, 2*nu/(2*nu+square))
	}
}
