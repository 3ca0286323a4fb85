package schema

import (
	"cmp"
	"fmt"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
)

// Describe says in a few words how a column's cells are read.
func (s *Schema) Describe(j int) string {
	column, spec := s.Columns[j], s.Spec.Columns[j]
	text := string(column.Type)
	switch {
	case column.Type == "":
		return "a type that synth will discover"
	case column.Open && column.Type == codec.Category:
		text += " of values that synth will discover"
	case column.Open:
		text += " within bounds that synth will discover"
	case column.Type == codec.Category:
		text += " of " + message.Count(int64(column.Top)+1, "value")
	default:
		text += fmt.Sprintf(" from %s to %s", spec.Min, spec.Max)
	}
	switch marks := spec.NumberMarks(s.Spec.Marks); column.Type {
	case codec.Date, codec.Datetime:
		text += ", as " + cmp.Or(spec.Format, codec.DefaultFormats[column.Type])
	case codec.Number, codec.Integer:
		if marks.Thousands != 0 {
			text += fmt.Sprintf(", as 1%c234%c5", marks.Thousands, marks.Decimal)
		} else if marks.Decimal == ',' {
			text += ", with decimal commas"
		}
	}
	if column.Nullable {
		text += ", or missing"
	}
	return text
}
