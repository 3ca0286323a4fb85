package codec

import "github.com/moraine/moraine/internal/codec/spelling"

// A Domain is a column's set of codes: all that a mechanism knows of it.
type Domain struct {
	Top      uint64 // the code of the last value
	Ordered  bool
	Nullable bool
}

// Missing returns the code of a missing value in a nullable column.
func (d Domain) Missing() uint64 { return d.Top + 1 }

// Codes lists them all. It is for a domain that is known to be small.
func (d Domain) Codes() []uint64 {
	codes := make([]uint64, d.Last()+1)
	for code := range codes {
		codes[code] = uint64(code)
	}
	return codes
}

// Last returns the highest code, that of a missing value included.
func (d Domain) Last() uint64 {
	if d.Nullable {
		return d.Missing()
	}
	return d.Top
}

// A Column turns the cells of one column into codes, and codes into text.
type Column struct {
	Name string
	Type Type
	Domain
	// Open is set if the type, a bound or the values are still to be discovered. Its
	// cells are then kept as text, and its codes only number the texts.
	Open bool
	// NoAnswers has the schema's own words for a missing value, as spelling.FoldValue gives them.
	NoAnswers map[string]uint64
	coding    coding
	isText    bool
}

func (c *Column) isNoAnswer(cell []byte) (found bool) {
	if c.NoAnswers != nil {
		_, found = c.NoAnswers[spelling.FoldValue(spelling.Clean(cell))]
	}
	return found
}

// IsTime reports whether it holds dates or datetimes.
func (c *Column) IsTime() bool { return c.Type == Date || c.Type == Datetime }

// A coding is the part of a Column that depends on its type.
type coding interface {
	// encode returns Empty or Unreadable, with no code, for a cell without a value.
	encode(cell []byte) (uint64, Reading)
	appendValue(dst []byte, code uint64) []byte
	// explain guesses why a cleaned cell was unreadable, without quoting it.
	explain(cell []byte) string
	rule() Rule
}

// A Reading says what became of a cell.
type Reading uint8

const (
	Kept       Reading = iota
	Rounded            // a fraction in an integer column
	Clamped            // out of bounds
	Pooled             // not listed, so counted as the column's "other"
	Empty              // blank, or a word for "no value"
	Unreadable         // anything else
	Readings           // the number of readings
)

// Encode returns a cell's code. For an Empty or Unreadable cell that is the code
// of a missing value, which only a nullable column may use.
func (c *Column) Encode(cell []byte) (uint64, Reading) {
	if c.isNoAnswer(cell) {
		return c.Missing(), Empty
	}
	code, reading := c.coding.encode(cell)
	if reading >= Empty {
		code = c.Missing()
	}
	return code, reading
}

// Append spells a code, from the schema alone. A missing value is empty.
func (c *Column) Append(dst []byte, code uint64) []byte {
	if code > c.Top {
		return dst
	}
	return c.coding.appendValue(dst, code)
}

// Explain returns the likely cause of an unreadable or pooled cell, and its remedy.
func (c *Column) Explain(cell []byte) string { return c.coding.explain(spelling.Clean(cell)) }

// withoutValue classes a cleaned cell that is no value of an ordered column.
func withoutValue(cell []byte) Reading {
	if spelling.IsNoQuantity(cell) {
		return Empty
	}
	return Unreadable
}

// NewColumn checks a spec, in a table whose numbers have the given marks.
func NewColumn(spec Spec, tableMarks Marks) (*Column, error) {
	spec.Type = spec.ImpliedType()
	if err := spec.checkKeys(); err != nil {
		return nil, err
	}
	if spec.isOpen() {
		return newOpenColumn(spec, tableMarks)
	}
	column := &Column{Name: spec.Name, Type: spec.Type, Domain: Domain{Ordered: spec.Type != Category, Nullable: spec.Nullable}, isText: spec.AsText}
	if spec.Missing != nil && !spec.Synthetic {
		column.NoAnswers = map[string]uint64{}
		for _, word := range spec.Missing {
			column.NoAnswers[spelling.FoldValue(spelling.Clean([]byte(word)))] = 0
		}
	}
	var err error
	switch spec.Type {
	case Category:
		column.coding, column.Top, err = newCategories(spec)
	case Date, Datetime:
		column.coding, column.Top, err = newTimes(spec)
	default:
		spec.Marks = spec.Marks.or(tableMarks)
		column.coding, column.Top, err = newNumbers(spec)
	}
	return column, err
}

// EncodeAll is Encode for each of many cells. It is faster, by a loop of its own for the
// usual spelling of each type.
func (c *Column) EncodeAll(cells [][]byte, codes []uint64, readings []Reading) {
	codes, readings = codes[:len(cells)], readings[:len(cells)]
	usual := c.coding
	if c.NoAnswers != nil {
		usual = nil
	}
	switch coding := usual.(type) {
	case *numbers:
		for i, cell := range cells {
			if units, fit := spelling.PlainNumber(cell, coding.plainMark, coding.Exponent); fit == spelling.Exact || fit == spelling.Rounded && !coding.Integer {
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
				codes[i], readings[i] = coding.code(coding.dated(moment).Units(coding.Unit))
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
