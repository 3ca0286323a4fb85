// Package schema describes a table's columns, and turns values into integer
// codes and back.
//
// A schema is public. A column's values have the codes 0 to Top, in order, and a
// missing value, where one is allowed, has the code Top+1. Everything past the
// reader works on codes alone.
package schema

import (
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/message"
)

// Limits on a schema, far above real use.
const (
	MaxBytes       = 32 << 20
	MaxColumns     = 1000
	MaxValues      = 100_000   // of one category
	MaxTotalValues = 1_000_000 // of all categories together
	MaxTextBytes   = 4096      // of a name, a value or any other setting
	MaxDecimals    = 18
)

// Type is the kind of value that a column holds.
type Type string

// The column types. All but Category are ordered.
const (
	Number   Type = "number"
	Integer  Type = "integer"
	Category Type = "category"
	Date     Type = "date"
	Datetime Type = "datetime"
)

// A Spec is a schema as its file states it.
type Spec struct {
	// Reviewed is false in a draft, and absent from a schema written by hand.
	Reviewed *bool `json:"reviewed,omitempty"`
	Marks
	Columns []ColumnSpec `json:"columns"`

	keepsEmptyRows bool // see Schema.Refined
}

// Marks state the punctuation of numbers in the input.
type Marks struct {
	DecimalMark   string `json:"decimal_mark,omitempty"`
	ThousandsMark string `json:"thousands_mark,omitempty"`
}

// A ColumnSpec is a column as the schema's file states it. Bounds stay text, so
// that none is rounded on the way in.
type ColumnSpec struct {
	Name     string   `json:"name"`
	Type     Type     `json:"type"`
	Min      string   `json:"min,omitempty"`
	Max      string   `json:"max,omitempty"`
	Decimals *int     `json:"decimals,omitempty"`
	Format   string   `json:"format,omitempty"`
	Values   []string `json:"values,omitempty"`
	Other    string   `json:"other,omitempty"`
	Nullable bool     `json:"nullable,omitempty"`
	Marks

	line               int  // in the schema's file, if there is one
	refined, synthetic bool // see Schema.Refined
	// NullableStated is set if the file says either true or false.
	NullableStated bool `json:"-"`
}

// A Schema is a checked Spec, ready to code values. It is immutable.
type Schema struct {
	Spec    Spec
	Columns []*Column
	// User, if not empty, is the column that says whose row each is. See Grouped.
	User string
	// HeaderLine, if not zero, is the line that the header is on. See At.
	HeaderLine int64
}

// New checks a spec. Its columns may be open.
func New(spec Spec) (*Schema, error) {
	if len(spec.Columns) == 0 {
		return nil, message.WithRemedy(errors.New("the schema lists no columns"),
			"List them under `columns:`, or draft a schema with `moraine schema`.")
	}
	if len(spec.Columns) > MaxColumns {
		return nil, message.WithRemedy(fmt.Errorf("the schema lists %s, and the limit is %s",
			message.Count(len(spec.Columns), "column"), message.Number(MaxColumns)), "List only those that the release needs.")
	}
	if err := spec.Marks.check(); err != nil {
		return nil, err
	}
	s := &Schema{Spec: spec}
	named, values := map[string]bool{}, 0
	for i, columnSpec := range spec.Columns {
		column, err := newColumn(columnSpec, spec.Marks)
		values += len(columnSpec.Values)
		switch {
		case err != nil:
		case named[column.Name]:
			err = message.WithRemedy(errors.New("it is listed twice"), "Remove one of the two.")
		case values > MaxTotalValues:
			err = errTooManyValues
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", columnSpec.place(i), err)
		}
		named[column.Name] = true
		s.Columns = append(s.Columns, column)
	}
	return s, nil
}

var errTooManyValues = message.WithRemedy(
	fmt.Errorf("too many values: the limit is %s in a column and %s in all", message.Number(MaxValues), message.Number(MaxTotalValues)),
	"List the common ones, and pool the rest with `other`.")

func (c ColumnSpec) place(index int) string {
	place := fmt.Sprintf("column %.60q", c.Name)
	if c.Name == "" {
		place = fmt.Sprintf("column %d", index+1)
	}
	if c.line > 0 {
		return fmt.Sprintf("line %d: %s", c.line, place)
	}
	return place
}

// IsDraft reports whether the schema was drawn from the data and still awaits
// its owner's review.
func (s *Schema) IsDraft() bool { return s.Spec.Reviewed != nil && !*s.Spec.Reviewed }

// Names returns the columns' names, in order.
func (s *Schema) Names() []string {
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		names[i] = column.Name
	}
	return names
}
