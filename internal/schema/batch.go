package schema

import "github.com/moraine/moraine/internal/codec/spelling"

// EncodeAll is Encode for each of many cells. It is faster, by a loop of its own for the
// usual spelling of each type.
func (c *Column) EncodeAll(cells [][]byte, codes []uint64, readings []Reading) {
	codes, readings = codes[:len(cells)], readings[:len(cells)]
	switch codec := c.codec.(type) {
	case *numbers:
		for i, cell := range cells {
			if units, fit := spelling.PlainNumber(cell, codec.plainMark, codec.exponent); fit == spelling.Exact || fit == spelling.Rounded && !codec.integer {
				codes[i], readings[i] = codec.code(units, fit)
			} else {
				codes[i], readings[i] = c.Encode(cell)
			}
		}
	case *categories:
		for i, cell := range cells {
			if code, right := codec.guess(cell); right {
				codes[i], readings[i] = code, Kept
			} else {
				codes[i], readings[i] = c.Encode(cell)
			}
		}
	case *times:
		for i, cell := range cells {
			if moment, ok := codec.parse(cell); ok {
				codes[i], readings[i] = codec.code(moment.Units(codec.unit))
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
