package schema

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// Styles returns, for each field of the header, how to spell a typed value so that its
// column reads it rightly. They come from the schema alone.
func (b *Binding) Styles() []spelling.Style {
	styles, table := make([]spelling.Style, b.Width), b.Schema.Spec.Marks
	for j, spec := range b.Schema.Spec.Columns {
		style := &styles[b.Fields[j]]
		if spec.Type != Category {
			style.DecimalComma = spec.NumberMarks(table).Decimal == ','
		}
		if layout, err := spelling.ParseLayout(spec.Format); err == nil {
			style.SignedYear = layout.ContradictsISO()
		}
	}
	return styles
}

// A Storage is what a format that keeps types must know to hold a column's values.
type Storage struct {
	Type Type
	// Boolean marks a category of just true and false.
	Boolean bool
	// Exact marks a number with more digits than a float keeps. It has Decimals.
	Exact    bool
	Decimals int
	// Unit is the precision of a time, and Zoned says that its format shows an offset.
	Unit  time.Duration
	Zoned bool
}

// FloatDigits is the number of digits that survive a float, and that a spreadsheet keeps.
const FloatDigits = 15

// Storage describes the column's values.
func (c *Column) Storage() Storage {
	storage := Storage{Type: c.Type}
	switch codec := c.codec.(type) {
	case *categories:
		storage.Boolean = slices.Equal(slices.Sorted(slices.Values(codec.values)), []string{"false", "true"})
	case *numbers:
		const beyondFloat = 1e15
		storage.Decimals = max(0, -codec.exponent)
		storage.Exact = codec.fixed && !codec.integer && (codec.low <= -beyondFloat || codec.high >= beyondFloat)
	case *times:
		storage.Unit, storage.Zoned = codec.unit, codec.layout.HasZone()
	}
	return storage
}

// AppendTyped is Append for a format that keeps types: a time is spelled as ISO 8601,
// whatever the column's format.
func (c *Column) AppendTyped(dst []byte, code uint64) []byte {
	t, isTime := c.codec.(*times)
	if !isTime || code > c.Top {
		return c.Append(dst, code)
	}
	style, moment := spelling.Style{SignedYear: !t.readsISO}, spelling.MomentAt(t.units(code), t.unit)
	if c.Type == Date {
		return style.AppendDate(dst, moment)
	}
	return style.AppendMoment(dst, moment)
}

// Units returns an ordered column's value as a whole count: of a number's last decimal, or
// of a time's Unit since 1970.
func (c *Column) Units(code uint64) int64 {
	if n, numeric := c.codec.(*numbers); numeric {
		return n.units(code)
	}
	return c.codec.(*times).units(code)
}

// Float returns the float nearest to a number's value, or false if that is beyond floats.
func (c *Column) Float(code uint64) (float64, bool) {
	// One division of two exact floats is rounded correctly.
	n := c.codec.(*numbers)
	if units := n.units(code); -1<<53 <= units && units <= 1<<53 && -22 <= n.exponent && n.exponent <= 0 {
		return float64(units) / math.Pow10(-n.exponent), true
	}
	value, err := strconv.ParseFloat(string(n.appendValue(nil, code)), 64)
	return value, err == nil
}
