package moraine

import (
	"encoding/json"
)

// Epsilon is a privacy budget ε, written as an exact decimal such as "1" or
// "0.25", from 0.0001 to 1000. Smaller is more private and less accurate. It is
// text so that no budget is ever rounded; in JSON it is a number.
type Epsilon string

// Delta is the δ of (ε, δ)-differential privacy, written as an exact decimal such
// as "1e-9", and at most 1e-4. Empty is zero. In JSON it is a number.
type Delta string

// Rho is an amount of zero-concentrated differential privacy, as an exact decimal.
// A release with a δ turns its (ε, δ) into ρ, and shares that out. In JSON it is a
// number.
type Rho string

// MarshalJSON writes ρ as a number.
func (r Rho) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(r)) }

// UnmarshalJSON reads ρ exactly, from a number or a string.
func (r *Rho) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(r)) }

// MarshalJSON writes ε as a number.
func (e Epsilon) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(e)) }

// UnmarshalJSON reads ε exactly, from a number or a string.
func (e *Epsilon) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(e)) }

// MarshalJSON writes δ as a number.
func (d Delta) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(d)) }

// UnmarshalJSON reads δ exactly, from a number or a string.
func (d *Delta) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(d)) }
