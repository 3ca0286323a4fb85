package schema

import (
	"slices"
	"time"

	"github.com/moraine/moraine/internal/spelling"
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
