package privacy

import "math/big"

// EpsilonAbove returns the least decimal of the given number of significant digits
// that is at least x. It turns a derived loss into one that can be stated and charged.
func EpsilonAbove(x *big.Rat, digits int) Epsilon {
	if x.Sign() <= 0 {
		return Epsilon{}
	}
	ten, step := big.NewRat(10, 1), big.NewRat(1, 1)
	for step.Cmp(x) <= 0 {
		step.Mul(step, ten)
	}
	for step.Cmp(x) > 0 {
		step.Quo(step, ten)
	}
	for range digits - 1 {
		step.Quo(step, ten)
	}
	steps := new(big.Rat).Quo(x, step)
	whole := new(big.Int).Quo(steps.Num(), steps.Denom())
	if !steps.IsInt() {
		whole.Add(whole, big.NewInt(1))
	}
	return Epsilon{steps.SetInt(whole).Mul(steps, step)}
}

// expSquarings sets the relative error of the bounds below to about x²/2^65.
const expSquarings = 64

// expAbove returns at least e^x, for x from 0 to a million: (1 - x/n)^-n.
func expAbove(x *big.Rat) *big.Rat {
	base := overSquarings(x)
	return squared(base.Sub(big.NewRat(1, 1), base).Inv(base), big.ToPositiveInf)
}

// expBelow returns at most e^x, for x from 0 to a million: (1 + x/n)^n.
func expBelow(x *big.Rat) *big.Rat {
	base := overSquarings(x)
	return squared(base.Add(big.NewRat(1, 1), base), big.ToNegativeInf)
}

func overSquarings(x *big.Rat) *big.Rat {
	return new(big.Rat).Mul(x, new(big.Rat).SetFloat64(1.0/(1<<expSquarings)))
}

// squared squares a positive number over and over, always rounding one way.
func squared(base *big.Rat, towards big.RoundingMode) *big.Rat {
	power := new(big.Float).SetPrec(256).SetMode(towards).SetRat(base)
	for range expSquarings {
		power.Mul(power, power)
	}
	result, _ := power.Rat(nil)
	return result
}

// lastTrue bisects for the end of a range from low on in which a test holds. It
// returns low, or a value that passed.
func lastTrue(low, high float64, holds func(float64) bool) float64 {
	for range 100 {
		if middle := (low + high) / 2; holds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// floatMargin is taken off what a search in floats finds. It is many times their
// rounding error. Only guarantees with a δ rest on it.
const floatMargin = 1e-9

func approximately(x *big.Rat) float64 {
	value, _ := x.Float64()
	return value
}
