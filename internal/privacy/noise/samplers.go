package noise

import (
	"errors"
	"math/bits"
)

// MaxValue bounds the size of a value before and after noise. Draws saturate at
// twice this, so a saturated draw gives the same clamped sum as the exact one
// would, and the clamp is only post-processing.
const MaxValue = 1 << 61

func add(value, noise int64) int64 {
	clamp := func(x int64) int64 { return max(-MaxValue, min(x, MaxValue)) }
	return clamp(clamp(value) + noise)
}

// AddLaplace returns value + z, where P(z) ∝ exp(-rate·|z|).
//
// Privacy: on values that one row changes by Δ in all, this is (Δ·rate)-DP.
func (s *Source) AddLaplace(value int64, rate Rate) int64 {
	return add(value, s.laplace(rate.ticks, rateUnit))
}

// laplace returns z with P(z) ∝ exp(-|z|·num/den).
func (s *Source) laplace(num, den uint64) int64 {
	for {
		// x = fraction + den·whole has P(x) ∝ exp(-x/den).
		fraction := s.below(den)
		if !s.expChance(fraction, den) {
			continue
		}
		var whole uint64
		for s.expChance(1, 1) {
			whole++
		}
		high, low := bits.Mul64(whole, den)
		low, carry := bits.Add64(low, fraction, 0)
		size := uint64(2 * MaxValue)
		high += carry
		if high < num {
			quotient, _ := bits.Div64(high, low, num)
			size = min(size, quotient)
		}
		if s.chance(1, 2) {
			return int64(size)
		}
		if size != 0 { // otherwise zero would come twice as often
			return -int64(size)
		}
	}
}

// Sigma is the scale of discrete Gaussian noise, a whole number.
type Sigma struct {
	scale uint64
}

// NewSigma accepts a scale from 1 to 2^48.
func NewSigma(scale uint64) (Sigma, error) {
	if scale < 1 || scale > 1<<48 {
		return Sigma{}, errors.New("a share of the budget is too small to draw noise with")
	}
	return Sigma{scale}, nil
}

// Scale returns σ.
func (g Sigma) Scale() uint64 { return g.scale }

// AddGaussian returns value + z, where P(z) ∝ exp(-z²/2σ²).
//
// Privacy: on values that one row moves by Δ in Euclidean length, this is
// (Δ²/2σ²)-zCDP.
func (s *Source) AddGaussian(value int64, sigma Sigma) int64 {
	scale := sigma.scale
	for {
		// Keep a Laplace draw with probability exp(-(|z|-σ)²/2σ²). With
		// ||z|-σ| = kσ + r the exponent is k²/2 + k·r/σ + (r/σ)²/2.
		z := s.laplace(1, scale)
		size := uint64(max(z, -z))
		gap := max(size, scale) - min(size, scale)
		k, r := gap/scale, gap%scale
		kept := s.expChanceHalfSquare(r, scale) && s.expChances(k, r, scale)
		for i := uint64(0); kept && i < k; i++ {
			kept = s.expChances(k, 1, 2)
		}
		if kept {
			return add(value, z)
		}
	}
}
