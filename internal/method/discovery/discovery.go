// Package discovery finds, from noisy counts, what a schema leaves out. See docs/design/discovery.md.
package discovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

const (
	// If every column is open, discovery takes one part in this many of the budget.
	budgetParts = 4
	// kindPercent of a column's share finds its type, and the rest its bounds or values.
	kindPercent = 15
)

// A columnSearch is the discovery of one column.
type columnSearch struct {
	ctx     context.Context
	curator *curator.Curator
	schema  *schema.Schema
	column  int
	spec    codec.Spec // as far as it is known
	// rows and those filled are noisy, and zero unless the type was to be found.
	rows, filled float64
	// signal is those filled, in deviations of their noise.
	signal float64
	// unfilled pools the counts of cells without a value.
	unfilled fitting.Total
	// mostlyMissing is set if the column may be kept without its values.
	mostlyMissing bool
	// mostlyZero is set if few of its numbers are not zero, and mayHaveTens at a sign of any from 10 up, or with two decimals.
	mostlyZero, mayHaveTens bool
	// allowed is what this column and the open ones before it may spend together.
	allowed privacy.Budget
	listing
}

var errTooFewRows = errors.New("too few rows")

// Complete returns the schema with nothing left open. It spends up to a quarter of the budget,
// in equal shares for the columns, and nothing on what is stated. Delta is what the curator
// has set aside.
func Complete(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget, delta privacy.Delta) (*schema.Schema, *release.Discovery, error) {
	share := budget.Split(1, budgetParts*len(s.Columns)-1)[0]
	shares := share.Split(kindPercent, 100-kindPercent)
	spec, report := schema.Spec{Marks: s.Spec.Marks}, &release.Discovery{Delta: delta}
	var unfound []string
	var kept []*columnSearch
	forKind, allowed := shares[0], privacy.Budget{}
	for j, column := range s.Columns {
		if !column.Open {
			kept = append(kept, &columnSearch{spec: s.Spec.Columns[j]})
			continue
		}
		report.Columns, allowed = append(report.Columns, column.Name), allowed.Plus(share)
		search := &columnSearch{ctx: ctx, curator: c, schema: s, column: j, spec: s.Spec.Columns[j], allowed: allowed}
		reason, err := search.run(forKind, shares[1], !delta.IsZero())
		if search.signal > ampleSignal { // so later columns of this table need less
			forKind = shares[0].Split(1, 2)[0]
		}
		if search.mostlyMissing && (reason == release.RareValues || err == errTooFewRows) {
			search.spec = codec.Spec{Name: column.Name, Type: codec.Category, Values: []string{"other"}, Other: "other", Nullable: true, About: search.spec.About}
			reason, err = release.MostlyMissing, nil
		}
		if reason != "" {
			report.Lost = append(report.Lost, release.Loss{Column: column.Name, Reason: reason})
		}
		switch {
		case err == errTooFewRows:
			unfound = append(unfound, column.Name)
		case err != nil:
			return nil, nil, err
		case reason == "" || reason == release.MostlyMissing:
			kept = append(kept, search)
		}
	}
	if unfound != nil {
		return nil, nil, message.WithRemedy(fmt.Errorf("at this ε there are too few rows to find the type or bounds of %s", message.Names(unfound)),
			"State `type`, `min` and `max` in a schema, or for a category `values`. Generous bounds cost little.")
	}
	if err := findMoreValues(kept, allowed.Minus(c.Spent())); err != nil {
		return nil, nil, err
	}
	for _, search := range kept {
		if search.cells > 0 {
			search.closeList()
		}
		spec.Columns = append(spec.Columns, search.spec)
	}
	if spec.Columns == nil {
		return nil, nil, message.WithRemedy(fmt.Errorf("no column is left to release: no values were found for %s", message.Names(report.Columns)),
			"State `values` in a schema, or for numbers and dates `type`, `min` and `max`.")
	}
	var lost []string
	for _, loss := range report.Lost {
		lost = append(lost, loss.Column)
	}
	complete, err := s.Discovered(spec.Columns, lost)
	return complete, report, err
}

func (s *columnSearch) charge(budget privacy.Budget) privacy.Charge {
	return privacy.Charge{Step: release.DiscoveryStep, Columns: []string{s.spec.Name}, Budget: budget}
}

func (s *columnSearch) run(forKind, forRest privacy.Budget, hasDelta bool) (release.Reason, error) {
	if s.spec.Type == "" {
		if reason, err := s.findKind(forKind, hasDelta); reason != "" || err != nil {
			return reason, err
		}
	}
	switch {
	case s.spec.Values != nil:
	case s.spec.Type == codec.Category && !hasDelta:
		return release.NeedsDelta, nil
	case s.spec.Type == codec.Category:
		return s.findValues(forRest)
	case s.spec.Min == "" || s.spec.Max == "":
		if err := s.findBounds(forRest); err != nil {
			return "", err
		}
	}
	s.fitPrecision()
	return "", nil
}

// check returns what is wrong with the column as far as it is known.
func (s *columnSearch) check() error {
	_, err := schema.New(schema.Spec{Marks: s.schema.Spec.Marks, Columns: []codec.Spec{s.spec}})
	return err
}

// fitPrecision gives up a precision that was discovered, if the bounds leave no room for it.
func (s *columnSearch) fitPrecision() {
	if s.schema.Columns[s.column].Type == "" && (s.spec.Type == codec.Integer || s.spec.Type == codec.Number) && s.check() != nil {
		s.spec.Type, s.spec.Decimals = codec.Number, nil
	}
}
