package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Verdict says in plain words how alike the tables are.
type Verdict struct {
	Grade    string // "close", "fair", "rough" or "poor"
	Headline string
	Details  []string
}

// grades go by the share of rows in the wrong cell, beyond a resample's, or of those that break a rule if it
// is higher. The limits are a rule of thumb, not a test of fitness for any use.
var grades = []struct {
	upTo            float64
	grade, headline string
}{
	{0.03, "close", "The synthetic table is close to the real one."},
	{0.10, "fair", "The synthetic table keeps the broad patterns, and blurs the detail."},
	{0.25, "rough", "The synthetic table is only a rough likeness of the real one."},
	{math.Inf(1), "poor", "The synthetic table is far from the real one."},
}

func gradeOf(wrong float64) (grade, headline string) {
	for _, g := range slices.Backward(grades) {
		if wrong <= g.upTo {
			grade, headline = g.grade, g.headline
		}
	}
	return grade, headline
}

// String gives the verdict in one line.
func (v Verdict) String() string { return v.Headline + " " + strings.Join(v.Details, " ") }

// manyCopies is the share of copied rows that the owner is told about at the top.
const manyCopies = 0.05

// Verdict judges by the pairs of columns, or by the column if there is only one.
func (c *Comparison) Verdict() (v Verdict) {
	way, subject := 1, "In a cross-table of two columns, on average"
	if len(c.Schema.Columns) == 1 {
		way, subject = 0, "In a histogram,"
	}
	wrong, chance := c.Figures.Marginal[way], c.Bootstrap.Marginal[way]
	v.Grade, v.Headline = gradeOf(max(wrong-chance, c.Rules.Impossible))
	v.Details = []string{fmt.Sprintf("%s %s of the rows are in the wrong cell. A resample of the real table has %s.", subject, percent(wrong), percent(chance))}
	if pairs := c.worstPairs(); len(pairs) > 1 {
		name := func(k int) string { return c.Schema.Columns[pairs[0].columns[k]].Name }
		v.Details = append(v.Details, fmt.Sprintf("The worst pair is %q and %q, at %s.", name(0), name(1), percent(pairs[0].Error)))
	}
	v.Details = append(v.Details, c.Rules.details()...)
	if c.Figures.Copied > manyCopies {
		v.Details = append(v.Details, fmt.Sprintf("%s of the synthetic rows equal a real row that is unique. "+
			"With few possible rows that happens by chance; otherwise check how the table was made.", percent(c.Figures.Copied)))
	}
	return v
}

// A Line is one figure, beside the same for a resample of the real table.
type Line struct {
	Key, Meaning         string
	Synthetic, Bootstrap float64
}

// Lines lists the figures that apply.
func (c *Comparison) Lines() []Line {
	f, b := &c.Figures, &c.Bootstrap
	var asked []Line
	if c.Target.Name != "" {
		asked = []Line{{Key: "distance", Meaning: c.Target.String() + ", " + c.Measured[0].How, Synthetic: c.Measured[0].Value, Bootstrap: c.Measured[1].Value}}
	}
	return slices.DeleteFunc(append(asked, []Line{
		{Key: "w1", Meaning: "Wasserstein distance", Synthetic: f.W1, Bootstrap: b.W1},
		{Key: "w1_snapping", Meaning: "how far w1 could be off", Synthetic: f.Snapping, Bootstrap: b.Snapping},
		{Key: "sw1", Meaning: "sliced Wasserstein distance", Synthetic: f.SlicedW1, Bootstrap: b.SlicedW1},
		{Key: "range", Meaning: "relative error of counts in boxes", Synthetic: f.Range, Bootstrap: b.Range},
		{Key: "tv1", Meaning: "rows misplaced in one column", Synthetic: f.Marginal[0], Bootstrap: b.Marginal[0]},
		{Key: "tv2", Meaning: "rows misplaced in two columns", Synthetic: f.Marginal[1], Bootstrap: b.Marginal[1]},
		{Key: "tv3", Meaning: "rows misplaced in three columns", Synthetic: f.Marginal[2], Bootstrap: b.Marginal[2]},
		{Key: "correlation", Meaning: "largest error in a correlation", Synthetic: f.Correlation, Bootstrap: b.Correlation},
		{Key: "broken", Meaning: "rows that break a rule of the schema", Synthetic: c.Rules.Broken[0], Bootstrap: c.Rules.Broken[1]},
		{Key: "copied", Meaning: "rows equal to a unique real row", Synthetic: f.Copied, Bootstrap: b.Copied},
	}...), func(line Line) bool { return math.IsNaN(line.Synthetic) })
}
