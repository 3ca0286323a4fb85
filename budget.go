package moraine

import "github.com/moraine/moraine/internal/privacy"

// Epsilon is a privacy budget ε, written as an exact decimal such as "1" or
// "0.25", from 0.0001 to 1000. Smaller is more private and less accurate. It is
// text so that no budget is ever rounded; in JSON it is a number.
type Epsilon = privacy.EpsilonText

// Delta is the δ of (ε, δ)-differential privacy, written as an exact decimal such
// as "1e-9", and at most 1e-4. Empty is zero. In JSON it is a number.
type Delta = privacy.DeltaText

// Rho is an amount of zero-concentrated differential privacy, as an exact decimal.
// A release with a δ turns its (ε, δ) into ρ, and shares that out. In JSON it is a
// number.
type Rho = privacy.RhoText
