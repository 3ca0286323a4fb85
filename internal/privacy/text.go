package privacy

import "encoding/json"

// Text is an amount as a program gives or gets it: an exact decimal, so that no budget is
// ever rounded. In JSON it is a number.
type Text[Kind any] string

// The amounts of the public API.
type (
	EpsilonText = Text[epsilonKind]
	DeltaText   = Text[deltaKind]
	RhoText     = Text[rhoKind]
)

// Text spells the amount exactly.
func (a amount[Kind]) Text() Text[Kind] { return Text[Kind](a.String()) }

// MarshalJSON writes the amount as a number.
func (t Text[Kind]) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(t)) }

// UnmarshalJSON reads the amount exactly, from a number or a string.
func (t *Text[Kind]) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(t)) }
