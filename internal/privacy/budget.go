package privacy

import "math/big"

// A Guarantee is what one release promises: (ε, δ)-differential privacy, for a row or for a person.
type Guarantee struct {
	Epsilon Epsilon
	Delta   Delta
	// ForValues is the part of Delta with which discovery may find categories.
	ForValues Delta
	// Certify keeps a part of Epsilon for a certificate.
	Certify bool
}

// Budgets divides a guarantee. A certificate is pure ε. The model has the rest of ε, with the δ
// that is not for values, so that the three add up.
func (g Guarantee) Budgets() (model, certificate Budget) {
	const certificatePercent = 5
	epsilon := g.Epsilon
	if g.Certify {
		parts := epsilon.Split(certificatePercent, 100-certificatePercent)
		certificate.Epsilon, epsilon = parts[0], parts[1]
	}
	return BudgetFor(epsilon, g.Delta.Minus(g.ForValues)), certificate
}

// A Budget is an amount of pure ε, of ρ, or for a whole release of both.
type Budget struct {
	Epsilon Epsilon `json:"epsilon,omitzero"`
	Rho     Rho     `json:"rho,omitzero"`
}

// BudgetFor returns what may be spent under an (ε, δ) guarantee: ε itself if δ is
// zero, and otherwise ρ, which goes further when it is split many ways.
func BudgetFor(epsilon Epsilon, delta Delta) Budget {
	if delta.IsZero() {
		return Budget{Epsilon: epsilon}
	}
	return Budget{Rho: RhoFor(epsilon, delta)}
}

// IsPure reports whether the budget is in ε.
func (b Budget) IsPure() bool { return b.Rho.IsZero() }

// Plus returns the sum of two budgets.
func (b Budget) Plus(other Budget) Budget {
	return Budget{b.Epsilon.Plus(other.Epsilon), b.Rho.Plus(other.Rho)}
}

// Minus returns what is left of the budget after a part of it.
func (b Budget) Minus(part Budget) Budget {
	return Budget{b.Epsilon.Minus(part.Epsilon), b.Rho.Minus(part.Rho)}
}

// Within reports whether the budget is at most the limit, in both currencies.
func (b Budget) Within(limit Budget) bool {
	return b.Epsilon.Cmp(limit.Epsilon) <= 0 && b.Rho.Cmp(limit.Rho) <= 0
}

// Equals reports whether two budgets are exactly the same.
func (b Budget) Equals(other Budget) bool { return b.Within(other) && other.Within(b) }

// ShareOf returns the budget as a part of a whole, in its main currency, for display.
func (b Budget) ShareOf(whole Budget) float64 {
	if whole.IsPure() {
		return b.Epsilon.Float64() / whole.Epsilon.Float64()
	}
	return b.Rho.Float64() / whole.Rho.Float64()
}

// Split divides the budget in proportion to positive weights, exactly.
func (b Budget) Split(weights ...int) []Budget {
	parts, rhos := make([]Budget, len(weights)), b.Rho.Split(weights...)
	for i, epsilon := range b.Epsilon.Split(weights...) {
		parts[i] = Budget{epsilon, rhos[i]}
	}
	return parts
}

func (b Budget) String() string {
	if b.IsPure() {
		return "ε = " + b.Epsilon.String()
	}
	return "ρ = " + b.Rho.String()
}

// SelectionEpsilon returns the largest η at which the exponential mechanism costs
// at most the budget: η itself in ε, and η²/8 in ρ (Cesar and Rogers, 2021).
func SelectionEpsilon(b Budget) Epsilon {
	if b.IsPure() {
		return b.Epsilon
	}
	// ⌊√⌊8ρ·scale²⌋⌋/scale, for a scale that keeps enough digits of the least ρ.
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(30), nil)
	root := new(big.Int).Mul(scale, scale)
	root.Mul(root, b.Rho.rat.Num()).Lsh(root, 3).Quo(root, b.Rho.rat.Denom()).Sqrt(root)
	return Epsilon{new(big.Rat).SetFrac(root, scale)}
}

// A Charge is what one step of a release spent.
type Charge struct {
	Step string `json:"step"`
	// Columns are those that the step read, if it did not read them all.
	Columns []string `json:"columns,omitempty"`
	// Bins is the size of each column in a marginal that was measured.
	Bins []int `json:"bins,omitempty"`
	Budget
}
