package report

import (
	"io"
	"slices"
)

// A Section is a table, whose first row is its heading, or else a list of Items. Bars, if set, has a length for each further row.
type Section struct {
	Title, Note string
	Rows        [][]string
	Bars        []float64
	Items       []string
}

// Bar returns a row's length as a percentage of the longest, and zero for the heading.
func (s Section) Bar(row int) float64 {
	if row == 0 {
		return 0
	}
	return 100 * s.Bars[row-1] / max(slices.Max(s.Bars), 1e-9)
}

// WriteSections writes a page of them, in the style of a report.
func WriteSections(w io.Writer, title, caution string, sections []Section) error {
	return page.ExecuteTemplate(w, "sections", map[string]any{"Title": title, "Caution": caution, "Sections": sections})
}
