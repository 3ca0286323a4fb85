package codec

import "github.com/moraine/moraine/internal/codec/spelling"

// EncodeAll is Encode for each of many cells. It is faster, by a loop of its own for the
// usual spelling of each type.
func (c *Column) EncodeAll(cells [][]byte, codes []uint64, readings []Reading) {
	codes, readings = codes[:len(cells)], readings[:len(cells)]
	switch coding := c.coding.(type) {
	case *numbers:
		for i, cell := range cells {
			if units, fit := spelling.PlainNumber(cell, coding.plainMark, coding.exponent); fit == spelling.Exact || fit == spelling.Rounded && !coding.integer {
				codes[i], readings[i] = coding.code(units, fit)
			} else {
				codes[i], readings[i] = c.Encode(cell)
			}
		}
	case *categories:
		for i, cell := range cells {
			if code, right := coding.guess(cell); right {
				codes[i], readings[i] = code, Kept
			} else {
				codes[i], readings[i] = c.Encode(cell)
			}
		}
	case *times:
		for i, cell := range cells {
			if moment, ok := coding.parse(cell); ok {
				codes[i], readings[i] = coding.code(moment.Units(coding.unit))
			} else {
				codes[i], readings[i] = c.Encode(cell)
			}
		}
	default:
		for i, cell := range cells {
			codes[i], readings[i] = c.Encode(cell)
		}
	}
}
