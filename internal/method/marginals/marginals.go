// Package marginals fits a model of a wide table to noisy counts of one, two and
// three columns at a time. It sees the table only through a curator.
// docs/marginals.md follows the code, file by file.
package marginals

import (
	"context"
	"math"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/junction"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// The range of a cap on the model's cells. By default the cap follows how much
// detail the noise allows, up to DefaultMaxCells.
const (
	LeastMaxCells   = 1000
	DefaultMaxCells = 2_000_000
	MostMaxCells    = 50_000_000
)

// Rounds are followed by a few sweeps, which is enough to guide the next choice,
// and the last by many.
const (
	sweepsPerRound = 4
	finalSweeps    = 50
)

// fit learns each column's distribution, and then, round by round, measures the
// marginals that the model so far gets most wrong. It also returns an estimate of
// the number of rows. A maxCells of zero is the default cap.
func fit(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget, maxCells int) (measure.Measure, float64, error) {
	plan, err := newPlan(s, budget)
	if err != nil {
		return nil, 0, err
	}
	columns, rows, err := measureColumns(ctx, c, s, plan.columns)
	if err != nil {
		return nil, 0, err
	}
	maxCells = plan.capFor(rows, maxCells)
	m, err := newModel(s, columns, rows, plan, maxCells)
	if err != nil {
		return nil, 0, err
	}
	limit := junction.NewLimit(m.ladders, m.scopes(), maxCells)
	pool := newPool(m, maxCells)
	m.rebuild(limit.Scopes())

	for round, slots := range plan.rounds {
		guesses, err := pool.guess(m, uint64(round))
		if err != nil {
			return nil, 0, err
		}
		ranking, err := c.Rank(ctx, guesses)
		if err != nil {
			return nil, 0, err
		}
		if round%roundsPerCheckpoint == 0 {
			limit.Checkpoint()
		}
		taken := make([]bool, len(s.Columns))
		for _, slot := range slots {
			choice, err := ranking.Pick(openGuesses(guesses, taken), limit, privacy.Charge{Step: "choosing marginals", Budget: slot.choose})
			if err != nil {
				return nil, 0, err
			}
			scope := guesses[choice.Guess].Family.Member(choice.Member)
			table, err := ranking.Measure(choice, chargeFor(s, m.ladders, scope, slot.count))
			if err != nil {
				return nil, 0, err
			}
			m.observe(scope, table)
			limit.Add(scope)
			pool.link(scope)
			for _, axis := range scope {
				taken[axis.Column] = true
			}
		}
		m.rebuild(limit.Scopes())
		m.sweep(ctx, sweepsPerRound)
	}
	if len(plan.rounds) > 0 {
		m.sweep(ctx, finalSweeps)
	}
	network, err := m.network()
	if err != nil {
		return nil, 0, err
	}
	return network, rows, ctx.Err()
}

// A checkpoint lets refusals be remembered, but every scope must be tried at each.
const roundsPerCheckpoint = 2

// openGuesses marks those that share no column with the round's earlier picks: the
// scores do not know of these, and would pick the same error again.
func openGuesses(guesses []curator.Guess, taken []bool) []bool {
	open := make([]bool, len(guesses))
	for i, guess := range guesses {
		open[i] = !guess.Family.Touches(taken)
	}
	return open
}

func chargeFor(s *schema.Schema, ladders grid.Ladders, scope grid.Scope, budget privacy.Budget) privacy.Charge {
	charge := privacy.Charge{Step: "marginals", Budget: budget}
	for _, axis := range scope {
		charge.Columns, charge.Bins = append(charge.Columns, s.Columns[axis.Column].Name), append(charge.Bins, ladders.Size(axis))
	}
	return charge
}

// minDeviation stands in for less noise than this. Thresholds and step sizes are
// multiples of the deviation, and below a third of a row they stop making sense.
const minDeviation = 0.3

func deviationOf(variance float64) float64 { return max(math.Sqrt(variance), minDeviation) }

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func scale(values []float64, factor float64) {
	for i := range values {
		values[i] *= factor
	}
}
