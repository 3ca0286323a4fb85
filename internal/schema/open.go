package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/advice"
	"github.com/moraine/moraine/internal/spelling"
)

// ImpliedType returns the type that is stated, or that another key leaves no doubt about.
func (c ColumnSpec) ImpliedType() Type {
	switch {
	case c.Type != "":
		return c.Type
	case c.Values != nil || c.Other != "":
		return Category
	case c.Decimals != nil:
		return Number
	case c.Format == "":
		return ""
	}
	if layout, err := spelling.ParseLayout(c.Format); err == nil && layout.Unit() < spelling.Day {
		return Datetime
	}
	return Date
}

func (c ColumnSpec) isOpen() bool {
	if c.Type == Category {
		return len(c.Values) == 0
	}
	return c.Type == "" || c.Min == "" || c.Max == ""
}

// newOpenColumn checks what an open column does state, by closing it as widely as can be.
// That stand-in also tells which cells no bounds could make readable.
func newOpenColumn(spec ColumnSpec, tableMarks Marks) (*Column, error) {
	wide := spec
	if wide.Type == "" && wide.Min+wide.Max != "" {
		if wide.Type = Number; spec.HasDateBound() {
			wide.Type = Datetime
		}
	}
	switch stated := cmp.Or(spec.Min, spec.Max); {
	case wide.Type == "" || wide.Type == Category:
		wide.Type, wide.Values, wide.Other = Category, []string{"other"}, cmp.Or(spec.Other, "other")
		wide.Marks = Marks{}
	case stated != "":
		wide.Min, wide.Max = cmp.Or(spec.Min, stated), cmp.Or(spec.Max, stated)
		if wide.Decimals == nil && wide.Type == Integer {
			wide.Type = Number // one bound need not be whole
		}
	case wide.Type == Date || wide.Type == Datetime:
		wide.Min, wide.Max = "2000-01-01", "2000-12-31"
	default:
		wide.Min, wide.Max = "0", "1"
	}
	standIn, err := newColumn(wide, tableMarks)
	if err = cmp.Or(err, spec.Marks.check()); err != nil {
		return nil, err
	}
	domain := Domain{Top: math.MaxInt32, Ordered: spec.Type != "" && spec.Type != Category, Nullable: spec.Nullable}
	return &Column{Name: spec.Name, Type: spec.Type, Domain: domain, Open: true, codec: unsettled{standIn.codec, spec.Type == ""}}, nil
}

// HasDateBound reports whether a stated bound is a date, and not a number.
func (c ColumnSpec) HasDateBound() bool {
	_, isDate := spelling.ParseISO([]byte(cmp.Or(c.Min, c.Max)))
	return isDate
}

// unsettled is the codec of an open column. It gives no codes, and says only whether a
// cell could be a value.
type unsettled struct {
	codec
	takesAll bool
}

func (u unsettled) encode(cell []byte) (uint64, Reading) {
	if !u.takesAll {
		if _, reading := u.codec.encode(cell); reading >= Empty {
			return 0, reading
		}
	}
	return 0, Kept
}

// NumberMarks returns the punctuation that the column's numbers are read with, in a table with the given marks.
func (c ColumnSpec) NumberMarks(table Marks) spelling.Marks {
	return Marks{cmp.Or(c.DecimalMark, table.DecimalMark), cmp.Or(c.ThousandsMark, table.ThousandsMark)}.resolve()
}

// IsComplete reports whether nothing is left to discover.
func (s *Schema) IsComplete() bool {
	return len(s.Columns) > 0 && !slices.ContainsFunc(s.Columns, func(c *Column) bool { return c.Open })
}

// NeedComplete refuses a schema with an open column, for a use that discovers nothing.
func (s *Schema) NeedComplete() error {
	for j, column := range s.Columns {
		if !column.Open {
			continue
		}
		lacks := map[Type]string{"": "has no type", Category: "needs a list of values"}[column.Type]
		return advice.With(fmt.Errorf("%s: it %s", s.Spec.Columns[j].place(j), cmp.Or(lacks, "needs bounds")),
			"Only `moraine synth` discovers what a schema leaves out. State it, or use the schema that `moraine inspect --schema` prints.")
	}
	return nil
}

// Everything returns the schema that wants no name, and takes every column of a header.
func Everything() *Schema { return &Schema{} }

// At returns the schema for a table whose header is on a known line, or with zero on any.
func (s *Schema) At(headerLine int64) *Schema {
	placed := *s
	placed.HeaderLine = headerLine
	return &placed
}

// ErrNoHeader refuses a first line that may be a row, or a title.
func ErrNoHeader(why string) error {
	return advice.With(errors.New("the file seems to have no header on its first line: "+why),
		"Column names are published. Add a line of names, or if there is one, give its number as --header-line.")
}

// listing returns the schema with every named column of a header open, but for the user's.
func (s *Schema) listing(header []string) (*Schema, error) {
	var spec Spec
	for field, name := range header {
		_, isDate := spelling.ParseISO([]byte(name))
		isValue := isDate || strings.Contains(name, "@") || name != "" && spelling.IsMissing([]byte(name)) ||
			slices.ContainsFunc(spelling.CommonMarks, func(marks spelling.Marks) bool { _, ok := spelling.ParseDecimal([]byte(name), marks, nil); return ok }) ||
			slices.ContainsFunc(spelling.CommonForms(), func(form spelling.Form) bool { _, ok := form.Layout.Parse([]byte(name)); return ok })
		switch {
		case isValue && s.HeaderLine == 0:
			return nil, ErrNoHeader(fmt.Sprintf("field %d looks like a value", field+1))
		case name == "" || s.User != "" && spelling.FoldName(name) == spelling.FoldName(s.User):
		case slices.Contains(header[:field], name):
			return nil, advice.With(fmt.Errorf("fields %d and %d of the header are the same", slices.Index(header, name)+1, field+1),
				"Give every column a name of its own. If that line is not the header, name the one that is with --header-line.")
		case len(spec.Columns) <= MaxColumns: // one more than the limit is enough to be refused
			spec.Columns = append(spec.Columns, ColumnSpec{Name: name})
		}
	}
	unnamed := len(header) - len(slices.DeleteFunc(slices.Clone(header), func(name string) bool { return name == "" }))
	if s.HeaderLine == 0 && 2*unnamed >= len(header) && unnamed > 1 || unnamed == len(header) {
		return nil, ErrNoHeader("most of its fields are empty")
	}
	if len(spec.Columns) == 0 {
		return nil, advice.With(errors.New("the header has no column but the user's"), "Check that this is the right file.")
	}
	listed, err := New(spec)
	if err == nil {
		listed.User, listed.HeaderLine = s.User, s.HeaderLine
	}
	return listed, err
}
