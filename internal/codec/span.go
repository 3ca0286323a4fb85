package codec

import (
	"errors"
	"fmt"
	"math"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// A Span numbers the values of an ordered column. Each value is a whole count of some
// unit (a cent, a day) from Low to High, and its code is its distance from Low.
type Span struct {
	Low, High int64
	// Crowded marks a nullable column that spans all of int64. Its 2^64 values
	// and "missing" are one too many for a code, so SharedValue takes the code of
	// the value after it, and all later codes are one less.
	Crowded bool
}

// SharedValue has no code of its own in a crowded span.
const SharedValue int64 = -9_000_000_000_000_000_001

func newSpan(low, high int64, nullable bool) Span {
	return Span{Low: low, High: high, Crowded: nullable && low == math.MinInt64 && high == math.MaxInt64}
}

func (s Span) top() uint64 {
	code, _ := s.code(s.High, spelling.Exact)
	return code
}

func (s Span) code(units int64, fit spelling.Fit) (uint64, Reading) {
	reading := Kept
	if units < s.Low || units > s.High || fit == spelling.Overflow {
		units, reading = max(s.Low, min(units, s.High)), Clamped
	}
	code := uint64(units) - uint64(s.Low) // wraps to the right width
	if s.Crowded && units > SharedValue {
		code--
	}
	return code, reading
}

func (s Span) units(code uint64) int64 {
	units := int64(uint64(s.Low) + code)
	if s.Crowded && units >= SharedValue {
		units++
	}
	return units
}

// ErrBoundsReversed marks a column whose min is above its max.
var ErrBoundsReversed = errors.New("the bounds are reversed")

func errBoundsReversed(spec Spec) error {
	return message.WithRemedy(message.Mark(fmt.Errorf("min (%s) is above max (%s)", spec.Min, spec.Max), ErrBoundsReversed), "Swap them.")
}

func errNoValueInBounds(spec Spec) error {
	return message.WithRemedy(fmt.Errorf("no value of this precision lies between %s and %s", spec.Min, spec.Max), "Widen the bounds.")
}
