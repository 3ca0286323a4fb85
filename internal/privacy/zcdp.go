package privacy

import (
	"math"
	"math/big"

	"github.com/moraine/moraine/internal/privacy/noise"
)

// RhoFor returns a ρ such that ρ-zCDP implies (ε, δ)-DP, within a millionth of
// the largest that the conversion of Canonne, Kamath and Steinke allows. Delta
// must be positive.
//
// The conversion holds at every order a > 1:
//
//	ln δ = (a-1)(aρ - ε) + a·ln(1 - 1/a) - ln(a-1)
//
// So solving it for ρ is safe at any a, and the search for the best one need
// not be exact.
func RhoFor(epsilon Epsilon, delta Delta) Rho {
	eps, logDelta := epsilon.Float64(), math.Log(delta.Float64())
	rhoAt := func(logExcess float64) float64 {
		excess := math.Exp(logExcess) // a - 1
		return (eps + math.Log1p(1/excess) + (logDelta+math.Log1p(excess))/excess) / (1 + excess)
	}
	// Scan the orders, then scan ever more finely around the best.
	best := 0.0
	for step := 1.0; step > 1e-6; step /= 10 {
		centre := best
		for i := -20.0; i <= 20; i++ {
			if rhoAt(centre+i*step) > rhoAt(best) {
				best = centre + i*step
			}
		}
	}
	// The margin is many times the rounding error of the floats above.
	const margin = 1 - 1e-9
	return Rho{roundDown(new(big.Rat).SetFloat64(rhoAt(best) * margin))}
}

// GaussianSigma returns the least scale at which discrete Gaussian noise makes
// an answer of the given Euclidean sensitivity ρ-zCDP: σ² ≥ Δ²/2ρ.
func GaussianSigma(rho Rho, sensitivity Sensitivity) (noise.Sigma, error) {
	if rho.IsZero() {
		return noise.NewSigma(0)
	}
	variance := big.NewRat(int64(sensitivity), 1)
	variance.Mul(variance, variance).Quo(variance, rho.Plus(rho).Rat())
	scale := new(big.Int).Quo(variance.Num(), variance.Denom())
	scale.Sqrt(scale)
	if square := new(big.Int).Mul(scale, scale); new(big.Rat).SetInt(square).Cmp(variance) < 0 {
		scale.Add(scale, big.NewInt(1))
	}
	if !scale.IsUint64() {
		return noise.NewSigma(0)
	}
	return noise.NewSigma(scale.Uint64())
}
