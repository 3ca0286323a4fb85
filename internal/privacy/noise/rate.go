package noise

import (
	"errors"
	"math"
	"math/big"
)

const (
	rateBits = 40
	rateUnit = 1 << rateBits
)

// A Rate a says how fast noise thins out: each unit of distance from zero makes
// a value less likely by the factor exp(-a). A higher rate is less noise. It is
// an exact multiple of 2^-40.
type Rate struct {
	ticks uint64
}

// NewRate rounds a down, so towards more noise.
func NewRate(a *big.Rat) (Rate, error) {
	ticks := new(big.Int).Lsh(a.Num(), rateBits)
	ticks.Quo(ticks, a.Denom())
	if ticks.Sign() <= 0 {
		return Rate{}, errors.New("a share of the budget is too small to draw noise with")
	}
	if !ticks.IsInt64() {
		return Rate{}, errors.New("a share of the budget is too large to draw noise with")
	}
	return Rate{ticks.Uint64()}, nil
}

// Rat returns the rate exactly.
func (r Rate) Rat() *big.Rat { return big.NewRat(int64(r.ticks), rateUnit) }

// Float64 returns the nearest float, for estimates made after the noise is added.
func (r Rate) Float64() float64 { return float64(r.ticks) / rateUnit }

// Variance returns the variance of Laplace noise of this rate, for estimates
// made after the noise is added.
func (r Rate) Variance() float64 {
	a := r.Float64()
	gap := math.Expm1(-a)
	return 2 * math.Exp(-a) / (gap * gap)
}

// HalfLife returns a distance over which Laplace noise of this rate becomes at
// least twice as unlikely: ⌈0.6932/a⌉, where 0.6932 is ln 2 rounded up.
func (r Rate) HalfLife() int64 {
	const ln2Ticks = 6932*rateUnit/10000 + 1
	return int64((ln2Ticks + r.ticks - 1) / r.ticks)
}
