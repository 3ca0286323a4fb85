package release

import "slices"

// A Focus is what the steward said matters most.
type Focus struct {
	// Outcomes are columns that are counted against every other.
	Outcomes []string `json:"outcomes,omitempty"`
	// Keep lists cross-tables that are counted, each by its columns.
	Keep [][]string `json:"keep,omitempty"`
}

// Names returns all the columns that it names.
func (f Focus) Names() []string { return slices.Concat(f.Outcomes, slices.Concat(f.Keep...)) }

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
