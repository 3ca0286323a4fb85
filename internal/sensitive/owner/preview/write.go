package preview

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/owner/report"
)

// Caution says what a choice that is made by the trials can reveal.
func (t *Trials) Caution() string {
	if t.OfRelease {
		return "These figures come from the release alone, and reveal nothing more. Its rows are simpler than real ones, so expect a real table to do worse."
	}
	return "Not for publication: these figures come from the table without noise. The ε and the columns that you choose by them are published, and the guarantee does not cover that choice. " +
		"If one person could have tipped it, it tells of them. Choose once, among a few round values. A preview of a release, or of a synthetic or public table, reveals nothing."
}

func (t *Trials) sections() []report.Section {
	overall := report.Section{Title: "Error and findings at each ε", Rows: [][]string{{"ε", "Error", "Resample", "Verdict", "Findings"}},
		Note: "The error is the mean share of rows in the wrong cell of a table of two columns, or of the only one. Each figure is from one run, and varies a little."}
	if t.Rows > 0 {
		overall.Title += ", for " + message.Count(t.Rows, "row")
	}
	columns := report.Section{Title: "Each column's error (and findings)", Rows: [][]string{{"Column"}}}
	var worst []report.Section
	for i, b := range t.Budgets {
		if b.MostlyNoise {
			b.Grade = "mostly noise"
		}
		overall.Rows = append(overall.Rows, []string{string(b.Epsilon), message.Percent(b.Error), message.Percent(b.Bootstrap), b.Grade, strconv.Itoa(len(b.Findings))})
		overall.Bars = append(overall.Bars, b.Error)
		columns.Rows[0] = append(columns.Rows[0], "ε = "+string(b.Epsilon))
		for _, column := range b.Columns {
			at := 1 + slices.IndexFunc(columns.Rows[1:], func(row []string) bool { return row[0] == column.Name })
			if at == 0 { // discovery may find it only at a larger ε
				at, columns.Rows = len(columns.Rows), append(columns.Rows, append([]string{column.Name}, slices.Repeat([]string{"left out"}, len(t.Budgets))...))
			}
			columns.Rows[at][1+i] = fmt.Sprintf("%s (%d)", message.Percent(column.Error), column.Findings)
		}
		const mostNamed = 3
		named := report.Section{Title: "The worst findings at ε = " + string(b.Epsilon)}
		for _, finding := range b.Findings[:min(len(b.Findings), mostNamed)] {
			named.Items = append(named.Items, finding.Message)
		}
		if named.Items != nil {
			worst = append(worst, named)
		}
	}
	return slices.Concat([]report.Section{overall, columns}, t.leaving(), worst)
}

func (t *Trials) leaving() []report.Section {
	if t.Leaving == nil {
		return nil
	}
	s := report.Section{Title: "Leaving out the worst columns, at ε = " + string(t.Leaving[0].Epsilon), Rows: [][]string{{"Left out", "Error of the rest", "Their findings"}},
		Note: "Each figure is with those columns in the release, and then without."}
	for _, g := range t.Leaving {
		s.Rows = append(s.Rows, []string{message.Names(g.Columns), message.Percent(g.With) + " → " + message.Percent(g.Without), fmt.Sprintf("%d → %d", g.FindingsWith, g.FindingsWithout)})
	}
	return []report.Section{s}
}

// WriteText writes the trials for a person to read.
func (t *Trials) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range t.sections() {
		fmt.Fprintln(table, s.Title)
		for _, row := range s.Rows {
			fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
		}
		for _, line := range slices.DeleteFunc(append(s.Items, s.Note), func(line string) bool { return line == "" }) {
			fmt.Fprintln(table, "  "+line)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

// WritePage writes them as HTML.
func (t *Trials) WritePage(w io.Writer) error {
	return report.WriteSections(w, "What each ε would give", t.Caution(), t.sections())
}
