package page

import (
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/method"
	"github.com/moraine/moraine/internal/release/summary"
)

// A relations entry names the columns that one was Measured with, and those that it was not.
type relations struct {
	Column            string
	Measured, Implied []string
	// IsWhole is set if Implied names them all.
	IsWhole bool
}

// Past so many columns, those that were not measured are too many to name.
const mostImplied = 40

// relationsOf returns nil for a method that measures all columns together.
func relationsOf(s summary.Summary) (list []relations) {
	if s.Method != method.Marginals && s.Method != method.Linked {
		return nil
	}
	names := slices.DeleteFunc(slices.Clone(s.Columns), func(name string) bool { return slices.Contains(s.Computed, name) })
	partners := map[string][]string{}
	for _, charge := range s.Spending {
		if strings.HasPrefix(charge.Step, "looking for") { // which only chooses what to measure
			continue
		}
		for _, name := range charge.Columns {
			partners[name] = append(partners[name], charge.Columns...)
			if s.Tables != nil && !slices.Contains(names, name) { // such as the number of a table's rows
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		entry := relations{Column: name, IsWhole: s.Tables == nil && len(names) <= mostImplied}
		for _, other := range names {
			if other != name && slices.Contains(partners[name], other) {
				entry.Measured = append(entry.Measured, other)
			} else if other != name && entry.IsWhole {
				entry.Implied = append(entry.Implied, other)
			}
		}
		list = append(list, entry)
	}
	return list
}
