package marginals

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A histogram is one column's fitted distribution. Atom i spreads masses[i] rows
// evenly from starts[i] up to the next start.
type histogram struct {
	domain    codec.Domain
	starts    []uint64
	masses    []float64
	deviation float64 // of the noise in an atom's mass
}

// codes returns those that an atom covers.
func (h *histogram) codes(atom int) partition.Range {
	return partition.RangeFrom(h.starts, atom, h.domain.Last())
}

// A learner finds one column's histogram in a few passes over the table.
type learner interface {
	// ask returns the binnings to count in a pass, with their budgets.
	ask(pass int) []question
	learn(answers []curator.Table)
	finish(rows float64) *histogram
}

type question struct {
	step    string
	binning *grid.Binning
	budget  privacy.Budget
}

// isFlat reports whether a column is best counted code by code.
func isFlat(domain codec.Domain) bool { return !domain.Ordered || domain.Top < 128 }

// measureColumns learns all columns in the same few passes. The number of rows is
// the mean of all the tables' totals, each weighted by its precision.
func measureColumns(ctx context.Context, c *curator.Curator, s *schema.Schema, budgets []privacy.Budget) ([]*histogram, float64, error) {
	learners := make([]learner, len(s.Columns))
	for j, column := range s.Columns {
		if isFlat(column.Domain) {
			learners[j] = &flatLearner{binning: grid.ByCode(j, column.Domain), domain: column.Domain, budget: budgets[j]}
		} else {
			learners[j] = newRangeLearner(j, column, budgets[j])
		}
	}
	var total fitting.Total
	for pass := range rangePasses {
		var requests []curator.TableRequest
		firsts := []int{0}
		for j, l := range learners {
			for _, q := range l.ask(pass) {
				charge := privacy.Charge{Step: q.step, Columns: []string{s.Columns[j].Name}, Budget: q.budget}
				requests = append(requests, curator.TableRequest{Grid: grid.Grid{q.binning}, Charge: charge})
			}
			firsts = append(firsts, len(requests))
		}
		answers, err := c.Tables(ctx, requests)
		if err != nil {
			return nil, 0, err
		}
		for _, answer := range answers {
			total.Add(vector.Sum(answer.Counts), len(answer.Counts), answer.Variance)
		}
		parallel.Each(len(learners), func(j int) {
			if own := answers[firsts[j]:firsts[j+1]]; len(own) > 0 {
				learners[j].learn(own)
			}
		})
	}
	rows, histograms := max(total.Rows(), 1), make([]*histogram, len(learners))
	parallel.Each(len(learners), func(j int) {
		histograms[j] = learners[j].finish(rows)
		scaleTo(histograms[j].masses, rows)
	})
	return histograms, rows, nil
}

// A flatLearner counts every code once.
type flatLearner struct {
	binning *grid.Binning
	domain  codec.Domain
	budget  privacy.Budget
	counts  curator.Table
}

func (f *flatLearner) ask(pass int) []question {
	if pass > 0 || f.budget.Equals(privacy.Budget{}) {
		return nil
	}
	return []question{{"value counts", f.binning, f.budget}}
}

func (f *flatLearner) learn(answers []curator.Table) { f.counts = answers[0] }

func (f *flatLearner) finish(rows float64) *histogram {
	h := &histogram{domain: f.domain, starts: f.binning.Starts, masses: []float64{rows}, deviation: deviationOf(f.counts.Variance)}
	if len(h.starts) == 1 {
		return h
	}
	// No value is ruled out by noise, but the floors may not add up to much.
	floor := min(0.05*h.deviation, 0.01*rows/float64(len(h.starts)))
	h.masses = slices.Clone(f.counts.Counts)
	vector.Project(h.masses, rows)
	for i, mass := range h.masses {
		h.masses[i] = max(mass, floor)
	}
	return h
}
