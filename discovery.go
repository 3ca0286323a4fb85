package moraine

import (
	"context"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/discovery"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/table"
)

// A Discovery says what it cost to find what the schema left out. [Release.Schema] has the
// result, and the release's warnings name any column whose values were not found.
type Discovery struct {
	// Columns are those of which something was left out.
	Columns []string `json:"columns"`
	// Share is the part of the budget that it took, from 0 to 1.
	Share float64 `json:"share"`
	// Delta is the part of the release's δ that was set aside for finding categories.
	Delta Delta `json:"delta"`
}

func errNeedValues(columns []string) error {
	return message.WithRemedy(fmt.Errorf("without a δ, the values of %s must be listed", message.Names(columns)),
		"Add --delta, such as 1e-9, to find them privately. Or list them as `values` in a schema, which also lets you leave out ids and free text.")
}

// screenHeader stops a run whose column names may be a row. Like screenText it looks at exact
// cells, and so must not run under seal.
func (p plan) screenHeader(rows *table.Table) error {
	if p.Schema == nil && p.HeaderLine == 0 {
		if j, found := rows.NameAmongCells(); found {
			return schema.ErrNoHeader(fmt.Sprintf("name %d is like the values below it", j+1))
		}
	}
	return nil
}

// screenText stops a run that discovery could not serve, before anything is spent.
func (p plan) screenText(ctx context.Context, rows realRows) error {
	if !p.delta.IsZero() {
		return nil
	}
	columns, err := table.MostlyText(rows.schema, func(column int, rule kind.Rule) ([]int64, error) { return rows.counter.Classes(ctx, column, rule) })
	if columns != nil {
		return errNeedValues(columns)
	}
	return err
}

// discover completes the schema, and codes the rows by it.
func (p plan) discover(ctx context.Context, c *curator.Curator, rows realRows, budget privacy.Budget) (realRows, *discovery.Report, error) {
	c.AllowValues(p.forValues, rows.schema.MayNeedValues(), p.rowsPerUnit())
	complete, report, err := discovery.Complete(ctx, c, rows.schema, budget, p.forValues)
	if err != nil {
		return realRows{}, nil, err
	}
	settled, tally, err := rows.settle(ctx, complete)
	if err == nil && !p.Sealed {
		tellOwner(p.Notes, tally.Notes(), "as discovered, ")
	}
	return settled, report, err
}

// spentOnDiscovery says what a failed discovery cost: that it failed is a noisy fact about the rows.
func (p plan) spentOnDiscovery(spent, budget privacy.Budget) string {
	amount := fmt.Sprintf("ε = %.3g", spent.Epsilon.Float64()*float64(p.rowsPerUnit()))
	if !budget.IsPure() {
		rows := float64(p.rowsPerUnit())
		amount = fmt.Sprintf("%.3g%% of the budget: ρ = %.3g", 100*spent.ShareOf(budget), spent.Rho.Float64()*rows*rows)
	}
	if !p.forValues.IsZero() {
		amount += fmt.Sprintf(" and δ = %v", p.forValues)
	}
	return "Finding that out spent " + amount + "."
}

var lossWarnings = map[discovery.Reason]Warning{
	discovery.RareValues: {"column_left_out", "is left out: like an id or free text, it has no value that enough rows share",
		"If it is a category, list its `values` in a schema. If it holds numbers or dates, give its `type` with its marks or `format`."},
	discovery.NeedsDelta: {"column_left_out", "is left out: it holds text, and its values cannot be found without a δ",
		"List its `values` in a schema, or add --delta."},
	discovery.AmbiguousDates: {"column_left_out", "is left out: its dates could have the day first or the month",
		"Give its `format` in a schema, such as DD/MM/YYYY."},
	discovery.MostlyMissing: {"values_not_found", `is mostly missing, and the rest of it is written as "other"`,
		"Give its `type` with its bounds or `values` in a schema."},
}

// describeDiscovery adds a report to a summary that has its spending.
func (s *Summary) describeDiscovery(r *discovery.Report) {
	if r == nil {
		return
	}
	s.Discovery = &Discovery{Columns: slices.Clone(r.Columns), Delta: r.Delta.Text()}
	for _, charge := range s.Spending {
		if charge.Step == discovery.Step {
			s.Discovery.Share += charge.Share
		}
	}
	for _, loss := range r.Lost {
		if warning, known := lossWarnings[loss.Reason]; known {
			warning.Message = fmt.Sprintf("the column %.60q %s", loss.Column, warning.Message)
			s.Warnings = append(s.Warnings, warning)
		}
	}
}
