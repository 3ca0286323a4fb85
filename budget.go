package moraine

import (
	"cmp"
	"encoding/json"
)

// Epsilon is a privacy budget ε, written as an exact decimal such as "1" or
// "0.25", from 0.0001 to 1000. Smaller is more private and less accurate. It is
// text so that no budget is ever rounded; in JSON it is a number.
type Epsilon string

// Delta is the δ of (ε, δ)-differential privacy, written as an exact decimal such
// as "1e-9", and at most 1e-4. Empty is zero. In JSON it is a number.
type Delta string

// MarshalJSON writes ε as a number.
func (e Epsilon) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(e)) }

// UnmarshalJSON reads ε exactly, from a number or a string.
func (e *Epsilon) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(e)) }

// MarshalJSON writes δ as a number.
func (d Delta) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(cmp.Or(d, "0"))) }

// UnmarshalJSON reads δ exactly, from a number or a string.
func (d *Delta) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(d)) }
