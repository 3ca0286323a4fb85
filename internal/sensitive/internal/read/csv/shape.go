package csv

import (
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A shape is a header's number of fields, with and without the nameless ones at its end.
type shape struct {
	width, named int
	hasUsers     bool
}

func shapeOf(binding *schema.Binding) shape {
	named := binding.Width
	for named > 0 && binding.Header[named-1] == "" {
		named--
	}
	return shape{width: binding.Width, named: named, hasUsers: binding.UserField >= 0}
}

// fit gives a record the header's width, if they differ only in trailing separators.
func (s shape) fit(fields [][]byte) [][]byte {
	isFilled := func(cell []byte) bool { return !spelling.IsBlank(cell) }
	switch {
	case len(fields) < s.named || records.IsSpacer(fields, s.width):
	case len(fields) < s.width:
		return append(fields, make([][]byte, s.width-len(fields))...)
	case !slices.ContainsFunc(fields[s.width:], isFilled):
		return fields[:s.width]
	}
	return fields
}
