package privacy

import (
	"math"
	"math/big"
)

// GaussianShift returns how many standard deviations apart two discrete Gaussians may
// be for (ε, δ)-DP, such that a share t of that shift also gives (tε, δ)-DP.
//
// It is the larger of the plain tail bound and the conversion of RhoFor. The first
// scales because its loss is convex in the shift. For the second, go from the order a
// to 1 + (a-1)/t: the exponent (a-1)(aρ - ε) becomes (a-1)((a-1+t)ρ - ε), which is no
// larger, and the other factor of δ falls as the order grows.
func GaussianShift(epsilon *big.Rat, delta Delta) float64 {
	converted := math.Sqrt(2 * max(0, RhoFor(Epsilon{epsilon}, delta).Float64()))
	return max(converted, tailShift(approximately(epsilon), delta.Float64())) * (1 - floatMargin)
}

// tailShift solves κ²/2 + κ·√(2·ln(1/δ)) = ε, without cancellation.
func tailShift(epsilon, delta float64) float64 {
	tail := -2 * math.Log(delta)
	return 2 * epsilon / (math.Sqrt(tail+2*epsilon) + math.Sqrt(tail))
}

// GaussianLoss returns an ε that holds at δ for a shift of so many standard deviations.
func GaussianLoss(shift float64, delta Delta) *big.Rat {
	loss := shift*shift/2 + shift*math.Sqrt(-2*math.Log(delta.Float64()))
	return new(big.Rat).SetFloat64(loss * (1 + floatMargin))
}
