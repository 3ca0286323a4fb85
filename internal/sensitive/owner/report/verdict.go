package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/owner/findings"
)

// A Verdict says in plain words how alike the tables are.
type Verdict struct {
	Grade    string // "close", "fair", "rough" or "poor"
	Headline string
	Details  []string
}

// grades go by the severity of the worst finding. The limits are a rule of thumb, not a test of fitness for any use.
var grades = []struct {
	upTo            float64
	grade, headline string
}{
	{findings.Negligible, "close", "The synthetic table is close to the real one"},
	{0.10, "fair", "The synthetic table keeps the broad patterns, but has faults"},
	{0.25, "rough", "The synthetic table is only a rough likeness of the real one"},
	{math.Inf(1), "poor", "The synthetic table is far from the real one"},
}

// Findings are all that a verdict is made from, and what goes with them on a page.
type Findings struct {
	// Ranked has the worst first.
	Ranked  []findings.Finding
	Columns []findings.Column
	Model   *findings.Model
	// Chance is that of the real table, or of the root.
	Chance findings.Chance
}

// Verdict goes by the worst finding, and names it.
func (f *Findings) Verdict() (v Verdict) {
	const mostNamed, blindAbove = 8, 0.1
	worst := findings.Finding{}
	if len(f.Ranked) > 0 {
		worst = f.Ranked[0]
		worst.Message = ": " + worst.Message
	}
	for _, g := range slices.Backward(grades) {
		if worst.Severity <= g.upTo {
			v.Grade, v.Headline = g.grade, g.headline+worst.Message+"."
		}
	}
	// The worst of each kind come first, so that many alike hide no other.
	var named, others []findings.Finding
	for _, finding := range f.Ranked {
		if slices.ContainsFunc(named, func(earlier findings.Finding) bool { return earlier.Kind == finding.Kind }) {
			others = append(others, finding)
		} else {
			named = append(named, finding)
		}
	}
	for _, finding := range append(named, others...)[min(1, len(named)):min(mostNamed, len(f.Ranked))] {
		v.Details = append(v.Details, "Also, "+finding.Message+".")
	}
	if len(f.Ranked) > mostNamed {
		v.Details = append(v.Details, fmt.Sprintf("There are %s in all, which --json lists.", message.Count(len(f.Ranked), "finding")))
	} else if len(f.Ranked) == 0 {
		v.Details = append(v.Details, "No mean, share, relation or rule is further off than chance would put it, by enough to matter.")
	}
	if at := slices.IndexFunc(f.Columns, func(c findings.Column) bool { return c.Doubt != "" }); at >= 0 && len(f.Ranked) == 0 {
		v.Details = append(v.Details, "But "+f.Columns[at].Doubt+". With so few rows, or so wide a spread, chance could explain that.")
	}
	if blind := f.Chance.OfVariation(); blind > blindAbove {
		v.Details = append(v.Details, fmt.Sprintf("There are few rows: a fault that misplaces under %.0f%% of the rows may pass for chance.", 100*min(blind, 1)))
	}
	return v
}

// String gives the verdict in one line.
func (v Verdict) String() string {
	return strings.Join(append([]string{v.Headline}, v.Details...), " ")
}

// manyCopies is the share of copied rows that the owner is told about at the top.
const manyCopies = 0.05

// Verdict adds a word on copied rows.
func (c *Comparison) Verdict() Verdict {
	v := c.Findings.Verdict()
	if c.Figures.Copied > manyCopies {
		v.Details = append(v.Details, fmt.Sprintf("%s of the synthetic rows equal a real row that is unique. "+
			"With few possible rows that happens by chance; otherwise check how the table was made.", message.Percent(c.Figures.Copied)))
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
		{Key: "mean", Meaning: "largest error in a mean, in deviations", Synthetic: f.Mean, Bootstrap: b.Mean},
		{Key: "lost", Meaning: "largest share of a relation that is missed", Synthetic: f.Lost, Bootstrap: b.Lost},
		{Key: "correlation", Meaning: "largest error in a correlation", Synthetic: f.Correlation, Bootstrap: b.Correlation},
		{Key: "broken", Meaning: "rows that break a rule of the schema", Synthetic: c.Rules.Broken[0], Bootstrap: c.Rules.Broken[1]},
		{Key: "copied", Meaning: "rows equal to a unique real row", Synthetic: f.Copied, Bootstrap: b.Copied},
	}...), func(line Line) bool { return math.IsNaN(line.Synthetic) })
}
