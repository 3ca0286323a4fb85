package codec

import (
	"cmp"
	"math"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// ImpliedType returns the type that is stated, or that another key leaves no doubt about.
func (c Spec) ImpliedType() Type {
	switch {
	case c.Type != "":
		return c.Type
	case c.Values != nil || c.Other != "" || c.Lookup != nil:
		return Category
	case c.Decimals != nil:
		return Number
	case c.Format == "":
		return ""
	}
	if layout, err := spelling.ParseLayout(c.Format); err == nil && layout.HasClock() || strings.HasPrefix(c.Format, spelling.Unix.Name) {
		return Datetime
	}
	return Date
}

func (c Spec) isOpen() bool {
	if c.Type == Category {
		return len(c.Values) == 0
	}
	return c.Type == "" || c.Min == "" || c.Max == ""
}

// newOpenColumn checks what an open column does state, by closing it as widely as can be.
// That stand-in also tells which cells no bounds could make readable.
func newOpenColumn(spec Spec, tableMarks Marks) (*Column, error) {
	wide := spec
	if wide.Type == "" && wide.Min+wide.Max != "" {
		wide.Type = Number
		if spec.HasDateBound() {
			wide.Type = Datetime
		}
	}
	switch stated := cmp.Or(spec.Min, spec.Max); {
	case wide.Type == "" || wide.Type == Category:
		wide.Type, wide.Values, wide.Other = Category, []string{"other"}, cmp.Or(spec.Other, "other")
		wide.Marks = Marks{}
	case spec.Min != "" && spec.Max != "":
	case wide.Type == Date || wide.Type == Datetime:
		wide.Min, wide.Max = cmp.Or(stated, "2000-01-01"), cmp.Or(stated, "2000-12-31")
	case strings.HasPrefix(stated, "-"):
		wide.Min, wide.Max = stated, "0"
	default:
		wide.Min, wide.Max = "0", cmp.Or(stated, "1")
	}
	standIn, err := NewColumn(wide, tableMarks)
	if err := cmp.Or(err, spec.Marks.Check()); err != nil {
		return nil, err
	}
	domain := Domain{Top: math.MaxInt32, Ordered: spec.Type != "" && spec.Type != Category, Nullable: spec.Nullable}
	coding := unsettled{coding: standIn.coding, untyped: spec.Type == "", neverMissing: spec.NullableStated && !spec.Nullable}
	return &Column{Name: spec.Name, Type: spec.Type, Domain: domain, Open: true, NoAnswers: standIn.NoAnswers, coding: coding}, nil
}

// HasDateBound reports whether a stated bound is a date, and not a number.
func (c Spec) HasDateBound() bool {
	_, isDate := spelling.ParseISO([]byte(cmp.Or(c.Min, c.Max)))
	return isDate
}

// unsettled is the coding of an open column. It gives no codes, and says only whether a
// cell could be a value.
type unsettled struct {
	coding
	untyped, neverMissing bool
}

func (u unsettled) encode(cell []byte) (uint64, Reading) {
	if !u.untyped {
		if _, reading := u.coding.encode(cell); reading >= Empty {
			return 0, reading
		}
	} else if u.neverMissing && spelling.IsMissing(spelling.Clean(cell)) {
		return 0, Empty
	}
	return 0, Kept
}

// OpenText returns what is kept of an open column's cell.
func (c *Column) OpenText(cell []byte) []byte {
	if c.isNoAnswer(cell) {
		return nil
	} else if cell = spelling.Clean(cell); len(cell) > MaxTextBytes {
		return []byte(Overlong)
	}
	return cell
}

// Overlong stands for any cell of an open column that is too long to be a value.
var Overlong = strings.Repeat("x", MaxTextBytes+1)
