package report

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
	"github.com/moraine/moraine/internal/sensitive/owner/findings"
	"github.com/moraine/moraine/internal/sensitive/owner/kinship"
)

// Linked is a Comparison of linked tables.
type Linked struct {
	Real, Synthetic kinship.Tables
	// Figures are by table, and Bootstrap holds those of a resample of the real people.
	Figures, Bootstrap []kinship.Figures
	// Orphans are the synthetic rows that have no parent, or whose key repeats.
	Orphans int64
	Rules   Rules
	Findings
}

var linkedMeanings = []Line{
	{Key: kinship.Size, Meaning: "parents misplaced in their number of rows"},
	{Key: kinship.Own, Meaning: "rows misplaced in two columns"},
	{Key: kinship.Parent, Meaning: "rows misplaced beside an ancestor's column"},
	{Key: kinship.Parent + "*", Meaning: "rows misplaced in the strongest ties to ancestors"},
	{Key: kinship.Sibling, Meaning: "rows misplaced beside a sibling's column"},
	{Key: kinship.Sibling + "*", Meaning: "rows misplaced in the strongest ties to siblings"},
	{Key: kinship.Step, Meaning: "rows misplaced beside the next row's column"},
	{Key: kinship.Step + "*", Meaning: "rows misplaced in the strongest ties to the next row"},
	{Key: kinship.Change, Meaning: "changes misplaced from row to row"},
}

func linesOf(figures, bootstrap kinship.Figures) (lines []Line) {
	for _, line := range linkedMeanings {
		if value, applies := figures[line.Key]; applies {
			lines = append(lines, Line{Key: line.Key, Meaning: line.Meaning, Synthetic: value, Bootstrap: bootstrap[line.Key]})
		}
	}
	return lines
}

// Lines lists the means over the tables.
func (c *Linked) Lines() []Line {
	return append(linesOf(kinship.Mean(c.Figures), kinship.Mean(c.Bootstrap)), Line{Key: "orphans", Meaning: "rows without a parent, or with a repeated key", Synthetic: float64(c.Orphans)})
}

// LinkFindings returns the worst figure of a table's links, if chance does not explain it.
func (c *Linked) LinkFindings(table int, chance findings.Chance) (found []findings.Finding) {
	t := c.Real[table]
	var columns []string
	for _, column := range t.Columns {
		columns = append(columns, t.Spec.Name+"."+column.Name)
	}
	for _, line := range linesOf(c.Figures[table], c.Bootstrap[table]) {
		if excess := line.Synthetic - line.Bootstrap; line.Key != kinship.Own && excess > chance.OfVariation() && (found == nil || excess > found[0].Severity) {
			found = []findings.Finding{{Kind: "links", Columns: append([]string{}, columns...), Severity: excess,
				Message: fmt.Sprintf("%s has %s of %s, against %s in a resample", t.Spec.Name, message.Percent(line.Synthetic), line.Meaning, message.Percent(line.Bootstrap))}}
		}
	}
	return found
}

// A tableSection is one linked table's part of the page.
type tableSection struct {
	Name                    string
	RealRows, SyntheticRows int
	Columns                 []columnChart
	Tracks                  *trackMap
	Lines                   []Line
}

// Write writes the page.
func (c *Linked) Write(w io.Writer) error {
	var sections []tableSection
	for i, real := range c.Real {
		synthetic := c.Synthetic[i]
		section := tableSection{Name: real.Spec.Name, RealRows: len(real.Parents), SyntheticRows: len(synthetic.Parents), Lines: linesOf(c.Figures[i], c.Bootstrap[i])}
		var axes []*axis
		for j, column := range real.Columns {
			axes = append(axes, axisOfCodes(column, 0, real.Values[j], synthetic.Values[j]))
		}
		if real.Parent != nil {
			axes = append(axes, sizeAxis(real, real.Sizes(), synthetic.Sizes()))
		}
		for _, walk := range real.View.Walks {
			j := slices.Index(real.View.Declared, walk.Level)
			axes = append(axes, axisOfCodes(inUnits(real.Viewed.Columns[walk.Change], real.Columns[j]), float64(walk.Still), real.Changes(j), synthetic.Changes(j)))
		}
		for _, a := range axes {
			section.Columns = append(section.Columns, a.chart(0))
		}
		if real.View.IsSequence() && len(real.Parents) > 0 {
			section.Tracks = c.newTrackMap(i, axes)
		}
		sections = append(sections, section)
	}
	return page.Execute(w, map[string]any{"Verdict": c.Verdict(), "ColumnRows": c.ColumnRows(), "Lines": c.Lines(), "RealRows": sections[0].RealRows, "SyntheticRows": sections[0].SyntheticRows, "Tables": sections})
}

func sizeAxis(t *kinship.Table, real, synthetic []float64) *axis {
	return axisOfCodes(t.Parent.Viewed.Columns[t.View.Size], -float64(t.View.Fewest), real, synthetic)
}

// inUnits returns the column of a change, with a name that says what it counts.
func inUnits(change, level *codec.Column) *codec.Column {
	named := *change
	if level.IsTime() {
		named.Name += fmt.Sprintf(", in units of %v", level.Storage().Unit)
	} else if level.Step() != 1 {
		named.Name += fmt.Sprintf(", in units of %g", level.Step())
	}
	return &named
}

// axisOfCodes takes real and synthetic values that are the column's codes, once a shift is added.
func axisOfCodes(column *codec.Column, shift float64, real, synthetic []float64) *axis {
	scaled := func(codes []float64) distance.Column {
		values := slices.Clone(codes)
		for i := 0; i < len(values) && column.Ordered; i++ {
			values[i] = math.Max(0, values[i]+shift) / max(float64(column.Top), 1)
		}
		return distance.Column{Values: values}
	}
	return newAxis(column, scaled(real), scaled(synthetic))
}
