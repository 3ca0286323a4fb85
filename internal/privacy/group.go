package privacy

import (
	"math"
	"math/big"
)

// PerRow returns the budget at which to protect each row, so that a person with up to
// that many rows is protected at b. A group of k rows loses k times an ε, and k² times
// a ρ (Bun and Steinke, 2016).
func (b Budget) PerRow(rows int) Budget {
	if rows == 1 {
		return b
	}
	k := big.NewRat(1, int64(rows))
	part := b.forGroup(k)
	return Budget{Epsilon{roundDown(part.Epsilon.rat)}, Rho{roundDown(part.Rho.rat)}}
}

func (b Budget) forGroup(rows *big.Rat) Budget {
	epsilon, rho := b.Epsilon.Rat(), b.Rho.Rat()
	return Budget{Epsilon{epsilon.Mul(epsilon, rows)}, Rho{rho.Mul(rho, rows).Mul(rho, rows)}}
}

// PerPerson restates charges for a person with up to that many rows. What PerRow
// rounded off the whole goes to the last charge in each currency, so that they add up.
func PerPerson(charges []Charge, rows int, whole Budget) []Charge {
	const roundingShare = 1e-9
	restated, epsilonLeft, rhoLeft := make([]Charge, len(charges)), whole.Epsilon.Rat(), whole.Rho.Rat()
	var lastEpsilon, lastRho *big.Rat
	for i, charge := range charges {
		charge.Budget = charge.forGroup(big.NewRat(int64(rows), 1))
		epsilonLeft.Sub(epsilonLeft, charge.Epsilon.rat)
		rhoLeft.Sub(rhoLeft, charge.Rho.rat)
		restated[i] = charge
		if charge.IsPure() {
			lastEpsilon = charge.Epsilon.rat
		} else {
			lastRho = charge.Rho.rat
		}
	}
	// Anything but a trace is a mistake, and is left for the release's own check to find.
	topUp := func(last, left *big.Rat, whole float64) {
		if rest, _ := left.Float64(); last != nil && rest > 0 && rest < roundingShare*whole {
			last.Add(last, left)
		}
	}
	topUp(lastEpsilon, epsilonLeft, whole.Epsilon.Float64())
	topUp(lastRho, rhoLeft, whole.Rho.Float64())
	return restated
}

// ForReplacement restates a guarantee against adding or removing a person as one against
// replacing a person, which is both: (2ε, (1 + e^ε)δ), rounded up.
func ForReplacement(epsilon Epsilon, delta Delta) (Epsilon, Delta) {
	const floatMargin, largest = 1 + 1e-9, 500 // beyond it, no δ leaves any promise
	factor := new(big.Rat).SetFloat64((1 + math.Exp(min(epsilon.Float64(), largest))) * floatMargin)
	grown := Delta{roundDown(factor.Mul(factor, delta.Rat()))}
	if one := (Delta{big.NewRat(1, 1)}); grown.Cmp(one) > 0 {
		grown = one
	}
	return epsilon.Plus(epsilon), grown
}
