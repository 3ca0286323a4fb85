package release

import (
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// A Focus is what the steward said matters most.
type Focus struct {
	// Outcomes are columns that are counted against every other.
	Outcomes []string `json:"outcomes,omitempty"`
	// Keep lists cross-tables that are counted, each by its columns.
	Keep [][]string `json:"keep,omitempty"`
}

// Names returns all the columns that it names.
func (f Focus) Names() []string { return slices.Concat(f.Outcomes, slices.Concat(f.Keep...)) }

// SpelledAs returns the focus with each name as some columns spell it, if one differs only in case or spacing.
func (f Focus) SpelledAs(columns []string) (spelled Focus) {
	respell := func(names []string) (respelled []string) {
		for _, name := range names {
			alike := slices.IndexFunc(columns, func(column string) bool { return spelling.FoldName(column) == spelling.FoldName(name) })
			if alike >= 0 && !slices.Contains(columns, name) {
				name = columns[alike]
			}
			respelled = append(respelled, name)
		}
		return respelled
	}
	spelled.Outcomes = respell(f.Outcomes)
	for _, names := range f.Keep {
		spelled.Keep = append(spelled.Keep, respell(names))
	}
	return spelled
}

// Within returns as much of the focus as some columns allow, with no repeats.
func (f Focus) Within(columns []string) (within Focus) {
	among := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !slices.Contains(names, column) })
	}
	within.Outcomes = append(within.Outcomes, among(f.Outcomes)...)
	for _, names := range f.Keep {
		table := among(names)
		if len(table) >= 2 && !slices.ContainsFunc(within.Keep, func(earlier []string) bool { return slices.Equal(earlier, table) }) {
			within.Keep = append(within.Keep, table)
		}
	}
	return within
}
