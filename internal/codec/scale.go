package codec

import (
	"errors"
	"fmt"
	"math"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// A scale numbers the values of an ordered column. Each value is a whole count
// of some unit (a cent, a day), from low to high.
type scale struct {
	low, high int64
	// crowded marks a nullable column that spans all of int64. Its 2^64 values
	// and "missing" are one too many for a code, so SharedValue takes the code of
	// the value after it.
	crowded bool
}

// SharedValue has no code of its own in a crowded scale.
const SharedValue int64 = -9_000_000_000_000_000_001

func newScale(low, high int64, nullable bool) (s scale, top uint64) {
	s = scale{low, high, nullable && low == math.MinInt64 && high == math.MaxInt64}
	top, _ = s.code(high, spelling.Exact)
	return s, top
}

func (s scale) code(units int64, fit spelling.Fit) (uint64, Reading) {
	reading := Kept
	if units < s.low || units > s.high || fit == spelling.Overflow {
		units, reading = max(s.low, min(units, s.high)), Clamped
	}
	code := uint64(units) - uint64(s.low) // wraps to the right width
	if s.crowded && units > SharedValue {
		code--
	}
	return code, reading
}

func (s scale) units(code uint64) int64 {
	units := int64(uint64(s.low) + code)
	if s.crowded && units >= SharedValue {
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
