package moraine

import (
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
)

// formulaWarnings names the text in a schema that a spreadsheet would run. The schema is
// public, so they may quote it.
func formulaWarnings(s *schema.Schema) (warnings []Warning) {
	for _, column := range s.Spec.Columns {
		texts := slices.DeleteFunc(append([]string{column.Name, column.Other, column.Format}, column.Values...),
			func(text string) bool { return !spelling.IsFormula(text) })
		if slices.Sort(texts); len(texts) > 0 {
			warnings = append(warnings, Warning{"formula",
				fmt.Sprintf("column %.60q: a spreadsheet would take %s in a CSV file for a formula", column.Name, message.Names(slices.Compact(texts))),
				"For readers who use a spreadsheet, write .xlsx, where text stays text."})
		}
	}
	return warnings
}
