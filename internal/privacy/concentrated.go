package privacy

import "math/big"

// RhoOfPure returns ε²/2. An (ε, δ)-DP release is that in zCDP, but for a chance of δ (Bun and Steinke, 2016).
func RhoOfPure(epsilon Epsilon) Rho {
	rho := epsilon.Rat()
	rho.Mul(rho, rho).Quo(rho, big.NewRat(2, 1))
	return Rho{roundUp(rho)}
}

// Rho returns what a release costs a group of so many units in zCDP, but for the chance ForValues.
// That chance does not extend to a group, which must then have none.
func (g Guarantee) Rho(group int) Rho {
	model, certificate := g.Budgets()
	model, certificate = model.forGroup(big.NewRat(int64(group), 1)), certificate.forGroup(big.NewRat(int64(group), 1))
	return model.Rho.Plus(RhoOfPure(model.Epsilon)).Plus(RhoOfPure(certificate.Epsilon))
}

// roundUp keeps about twelve digits of x, so that it can be stored.
func roundUp(x *big.Rat) *big.Rat {
	down := roundDown(x)
	if down.Cmp(x) == 0 {
		return down
	}
	const margin = 1e9 // far more than roundDown takes off
	return roundDown(new(big.Rat).Mul(x, big.NewRat(margin+1, margin)))
}
