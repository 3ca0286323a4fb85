package curator

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/schema"
)

// Classes releases the number of rows in every class of an open column's cells, empty
// classes too.
//
// Privacy: the classes are public and a cell has one, so this is a table of counts.
func (c *Curator) Classes(ctx context.Context, column int, rule kind.Rule, charge privacy.Charge) (Table, error) {
	query, err := c.payForTable(charge)
	if err != nil {
		return Table{}, err
	}
	counts, err := c.counter().Classes(ctx, column, rule)
	if err != nil {
		return Table{}, err
	}
	return c.release(query, counts), nil
}

// thresholds is what is left of the δ for Values.
type thresholds struct {
	calls, rowsPerUnit int
	// chance is the most with which a text that one person brings into view may pass.
	chance float64
}

// newThresholds shares a δ among some calls of Values, and among the rows of one person.
func newThresholds(delta privacy.Delta, calls, rowsPerUnit int) thresholds {
	return thresholds{calls: calls, rowsPerUnit: rowsPerUnit, chance: delta.Float64() / float64(calls) / float64(rowsPerUnit)}
}

// Settle codes the rows by the schema that was discovered for them. It releases nothing, and so is free.
//
// Privacy: a row gives one row or none, by its own cells and by that schema, which is noisy.
func (c *Curator) Settle(ctx context.Context, discovered *schema.Schema) error {
	if c.Schema().IsComplete() {
		return errors.New("the schema is settled already")
	}
	s := c.secrets()
	recoded, err := s.Recode(ctx, discovered)
	if err == nil {
		s.Coded, s.tables, c.thresholds = recoded, nil, thresholds{}
	}
	return err
}

// Values releases the texts that many rows of an open column hold, sorted, with their noisy counts.
//
// Privacy: a text is in view if it has more rows than one person can have. For those that are in view
// without a person, this is a table of counts. Those that the person brings into view have at most twice
// that many rows, and together pass with probability at most the δ set aside. See docs/design/privacy.md#discovery.
func (c *Curator) Values(ctx context.Context, column int, charge privacy.Charge) (values []string, counts []float64, err error) {
	if c.thresholds.calls < 1 || !(c.thresholds.chance > 0) {
		return nil, nil, errors.New("no δ is set aside for finding values")
	}
	c.thresholds.calls--
	query, err := c.payForTable(charge)
	if err != nil {
		return nil, nil, err
	}
	var passed []float64
	threshold := 2*int64(c.thresholds.rowsPerUnit)*int64(query.Sensitivity) + query.seldomReached(c.thresholds.chance)
	texts, err := c.counter().Values(ctx, column, c.thresholds.rowsPerUnit, func(noisy []int64) (places []int) {
		for place, count := range c.release(query, noisy).Counts {
			if noisy[place] >= threshold {
				places, passed = append(places, place), append(passed, count)
			}
		}
		return places
	})
	if err != nil {
		return nil, nil, err
	}
	// The counter's order may follow the true counts, or the rows.
	values, counts = slices.Sorted(slices.Values(texts)), make([]float64, len(texts))
	for i, text := range texts {
		place, _ := slices.BinarySearch(values, text)
		counts[place] = passed[i]
	}
	return values, counts, nil
}

// seldomReached returns a k ≥ 1 that the noise reaches with at most the given probability.
// Discrete Laplace noise does so with q^k/(1+q), and discrete Gaussian noise with no more than
// the normal law has past k - 1 (Canonne, Kamath and Steinke, 2020).
func (q Query) seldomReached(chance float64) int64 {
	const floatMargin = 1 - 1e-6
	tail := func(k float64) float64 {
		if q.Kind.IsGaussian() {
			return math.Erfc((k-1)/float64(q.Sigma.Scale())/math.Sqrt2) / 2
		}
		return math.Exp(-q.Rate.Float64()*k) / (1 + math.Exp(-q.Rate.Float64()))
	}
	low, high := int64(0), int64(noise.MaxValue)
	for high-low > 1 {
		if middle := low + (high-low)/2; tail(float64(middle)) <= chance*floatMargin {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}
