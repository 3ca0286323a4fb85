package schema

import (
	"math"
	"math/big"
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// Value returns an ordered column's code as a float: a number as itself, and a date
// or time in days since 1970.
func (c *Column) Value(code uint64) float64 {
	switch codec := c.codec.(type) {
	case *numbers:
		if codec.exponent < 0 { // dividing is exact where multiplying by 0.1 is not
			return float64(codec.units(code)) / math.Pow10(-codec.exponent)
		}
		return float64(codec.units(code)) * math.Pow10(codec.exponent)
	case *times:
		return float64(codec.units(code)) * float64(codec.unit) / float64(spelling.Day)
	}
	return float64(code)
}

// Step returns the difference in Value between one code and the next.
func (c *Column) Step() float64 {
	switch codec := c.codec.(type) {
	case *numbers:
		return math.Pow10(codec.exponent)
	case *times:
		return float64(codec.unit) / float64(spelling.Day)
	}
	return 1
}

// Refined returns the schema with numbers kept to about fifteen digits, whatever
// precision it states, so that a distance is measured on the values as written. A
// synthetic table has no spacer rows, so there a row of empty cells is a row. Its
// numbers are written with decimal points, whatever marks the real table has.
func (s *Schema) Refined(synthetic bool) (*Schema, error) {
	spec := s.Spec
	spec.keepsEmptyRows = synthetic && !slices.ContainsFunc(s.Columns, func(c *Column) bool { return !c.Nullable })
	spec.Columns = slices.Clone(spec.Columns)
	for i := range spec.Columns {
		spec.Columns[i].refined, spec.Columns[i].synthetic = true, synthetic
	}
	return New(spec)
}

func (n *numbers) refine(low, high *big.Rat) {
	const mostDigits, mostPerStep = 15, 1e15
	for n.integer, n.fixed = false, false; n.perStep < mostPerStep; n.exponent, n.perStep = n.exponent-1, n.perStep*10 {
		first, last := unitsWithin(low, high, n.exponent-1)
		if max(len(first.Abs(first).String()), len(last.Abs(last).String())) > mostDigits {
			return
		}
	}
}

// Identity returns a number that two codes share if they are the same value at the
// precision that the schema states.
func (c *Column) Identity(code uint64) uint64 {
	n, numeric := c.codec.(*numbers)
	if !numeric || n.perStep == 1 {
		return code
	}
	if code > c.Top {
		return 1 << 62 // far from any value of fifteen digits
	}
	// The offset keeps the division from rounding towards zero.
	return uint64(n.units(code)+n.perStep/2+1e18) / uint64(n.perStep)
}
