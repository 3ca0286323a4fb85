package codec

import (
	"math"
	"math/big"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// Value returns an ordered column's code as a float: a number as itself, and a date
// or time in days since 1970.
func (c *Column) Value(code uint64) float64 {
	switch coding := c.coding.(type) {
	case *numbers:
		if coding.exponent < 0 { // dividing is exact where multiplying by 0.1 is not
			return float64(coding.units(code)) / math.Pow10(-coding.exponent)
		}
		return float64(coding.units(code)) * math.Pow10(coding.exponent)
	case *times:
		return float64(coding.units(code)) * float64(coding.unit) / float64(spelling.Day)
	}
	return float64(code)
}

// Step returns the difference in Value between one code and the next.
func (c *Column) Step() float64 {
	switch coding := c.coding.(type) {
	case *numbers:
		return math.Pow10(coding.exponent)
	case *times:
		return float64(coding.unit) / float64(spelling.Day)
	}
	return 1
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
	n, numeric := c.coding.(*numbers)
	if !numeric || n.perStep == 1 {
		return code
	}
	if code > c.Top {
		return 1 << 62 // far from any value of fifteen digits
	}
	// The offset keeps the division from rounding towards zero.
	return uint64(n.units(code)+n.perStep/2+1e18) / uint64(n.perStep)
}
