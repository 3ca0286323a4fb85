package noise

import (
	"errors"
	"math/big"
	"math/bits"
)

// A Scale b is the distance, in whole units, over which noise becomes less likely by
// the factor e. It serves lattices so fine that a Rate could not express 1/b.
type Scale struct {
	units uint64
}

// NewScale rounds b up, so towards more noise.
func NewScale(b *big.Rat) (Scale, error) {
	units := new(big.Int).Add(b.Num(), b.Denom())
	units.Sub(units, big.NewInt(1)).Quo(units, b.Denom())
	if units.Sign() <= 0 || units.BitLen() > 56 {
		return Scale{}, errors.New("the budget is too small to draw noise with")
	}
	return Scale{units.Uint64()}, nil
}

// Units returns b.
func (b Scale) Units() uint64 { return b.units }

// AddWideLaplace adds z to a value of any size, where P(z) ∝ exp(-|z|/b). Nothing
// saturates.
//
// Privacy: values that differ by Δ in all give probabilities within exp(Δ/b).
func (s *Source) AddWideLaplace(value *big.Int, b Scale) {
	for {
		fraction := s.below(b.units)
		if !s.expChance(fraction, b.units) {
			continue
		}
		var size, part big.Int
		size.SetUint64(fraction)
		for part.SetUint64(b.units); s.expChance(1, 1); {
			size.Add(&size, &part)
		}
		if s.chance(1, 2) {
			value.Add(value, &size)
			return
		}
		if size.Sign() != 0 { // otherwise zero would come twice as often
			value.Sub(value, &size)
			return
		}
	}
}

// Index returns a secret uniform choice from 0 to n-1.
func (s *Source) Index(n int) int { return int(s.below(uint64(n))) }

// Coin is true with probability exp(-rate·num/den), for num ≤ den.
func (s *Source) Coin(rate Rate, num, den uint64) bool {
	// With rate = whole + fraction, the exponent is quotient + remainder/den +
	// fraction·num/den.
	whole, fraction := rate.ticks>>rateBits, rate.ticks%rateUnit
	high, low := bits.Mul64(whole, num)
	quotient, remainder := bits.Div64(high, low, den)
	return s.expChances(quotient, 1, 1) && s.expChance(remainder, den) &&
		s.expChanceOf(func() bool { return s.chance(fraction, rateUnit) && s.chance(num, den) })
}

// expChanceOf is expChance for an x that is known only as the probability of an event.
func (s *Source) expChanceOf(event func() bool) bool {
	trial := uint64(1)
	for event() && s.chance(1, trial) {
		trial++
	}
	return trial%2 == 1
}
