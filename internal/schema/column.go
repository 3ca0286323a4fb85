package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// A Domain is a column's set of codes: all that a mechanism knows of it.
type Domain struct {
	Top      uint64 // the code of the last value
	Ordered  bool
	Nullable bool
}

// Missing returns the code of a missing value in a nullable column.
func (d Domain) Missing() uint64 { return d.Top + 1 }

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
	Open  bool
	codec codec
}

// A codec is the part of a Column that depends on its type.
type codec interface {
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
	code, reading := c.codec.encode(cell)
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
	return c.codec.appendValue(dst, code)
}

// Explain returns the likely cause of an unreadable or pooled cell, and its remedy.
func (c *Column) Explain(cell []byte) string { return c.codec.explain(spelling.Clean(cell)) }

// withoutValue classes a cleaned cell that is no value of an ordered column.
func withoutValue(cell []byte) Reading {
	if spelling.IsNoQuantity(cell) {
		return Empty
	}
	return Unreadable
}

// Domains returns the columns' domains, in order.
func (s *Schema) Domains() []Domain {
	domains := make([]Domain, len(s.Columns))
	for i, column := range s.Columns {
		domains[i] = column.Domain
	}
	return domains
}

// keysByType lists the keys that only some types take.
var keysByType = map[Type][]string{
	Number:   {"min", "max", "decimals", "decimal_mark", "thousands_mark"},
	Integer:  {"min", "max", "decimal_mark", "thousands_mark"},
	Category: {"values", "other"},
	Date:     {"min", "max", "format"},
	Datetime: {"min", "max", "format"},
}

func newColumn(spec ColumnSpec, tableMarks Marks) (*Column, error) {
	spec.Type = spec.ImpliedType()
	if err := spec.checkKeys(); err != nil {
		return nil, err
	}
	if spec.isOpen() {
		return newOpenColumn(spec, tableMarks)
	}
	column := &Column{Name: spec.Name, Type: spec.Type, Domain: Domain{Ordered: spec.Type != Category, Nullable: spec.Nullable}}
	var err error
	switch spec.Type {
	case Category:
		column.codec, column.Top, err = newCategories(spec)
	case Date, Datetime:
		column.codec, column.Top, err = newTimes(spec)
	default:
		spec.DecimalMark = cmp.Or(spec.DecimalMark, tableMarks.DecimalMark)
		spec.ThousandsMark = cmp.Or(spec.ThousandsMark, tableMarks.ThousandsMark)
		column.codec, column.Top, err = newNumbers(spec)
	}
	return column, err
}

func (c ColumnSpec) checkKeys() error {
	if spelling.IsBlank([]byte(c.Name)) {
		return message.WithRemedy(errors.New("it has no name"), "Add `name:` with the name that the header gives it.")
	}
	for _, text := range append([]string{c.Name, c.Min, c.Max, c.Format, c.Other}, c.Values...) {
		if len(text) > MaxTextBytes || !utf8.ValidString(text) {
			return message.WithRemedy(fmt.Errorf("%.20q is longer than %s bytes, or not UTF-8", text, message.Number(MaxTextBytes)), "Shorten or retype it.")
		}
	}
	allowed, known := keysByType[c.Type]
	if c.Type == "" {
		return nil
	} else if !known {
		return message.WithRemedy(fmt.Errorf("%.40q is not a type", c.Type), "Set `type:` to number, integer, category, date or datetime.")
	}
	for _, key := range []struct {
		name string
		set  bool
	}{
		{"min", c.Min != ""}, {"max", c.Max != ""}, {"decimals", c.Decimals != nil}, {"format", c.Format != ""},
		{"values", c.Values != nil}, {"other", c.Other != ""}, {"decimal_mark", c.DecimalMark != ""}, {"thousands_mark", c.ThousandsMark != ""},
	} {
		if key.set && !slices.Contains(allowed, key.name) {
			return message.WithRemedy(fmt.Errorf("`%s` does not apply to the type %s", key.name, c.Type),
				"Remove it, or change the type. This type takes %s and nullable.", strings.Join(allowed, ", "))
		}
	}
	return nil
}
