package schema

import (
	"math"

	"github.com/moraine/moraine/internal/spelling"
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
