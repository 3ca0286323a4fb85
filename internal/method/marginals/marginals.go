// Package marginals fits a model of a wide table to noisy counts of one, two and
// three columns at a time. It sees the table only through a curator.
// docs/marginals.md follows the code, file by file.
package marginals

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/numeric/vector"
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

// Method is the mechanism of this package. A MaxCells of zero is the default cap.
type Method struct{ MaxCells int }

// UsesDelta implements method.Method.
func (Method) UsesDelta() bool { return true }

// Check implements method.Method.
func (Method) Check(*schema.Schema, bool) error { return nil }

// Footprint implements method.Method.
func (method Method) Footprint(s *schema.Schema, epsilon float64) memory.Footprint {
	const perModelCell, perCandidateCell, perSampledCell, mostOrderedBins, mostUnindexedBits = 40, 16, 16, 256, 17
	var index memory.Part
	columns, bins, finest := float64(len(s.Columns)), 0.0, 1.0
	for _, column := range s.Columns {
		own := float64(column.Last()) + 1
		if column.Ordered || column.Open {
			own = min(own, mostOrderedBins)
		}
		bins, finest = bins+own, finest*own
		if fitting.Bits(column) >= mostUnindexedBits {
			index.PerRow = 8
		}
	}
	signal := epsilon / (10 * math.Sqrt(columns)) // about one row over the noise in a cell
	leastCells, mostCells := min(finest, cmp.Or(float64(method.MaxCells), leastDefaultCells)), min(finest, cmp.Or(float64(method.MaxCells), DefaultMaxCells))
	return memory.Footprint{
		index,
		{PerRow: perModelCell * cellsPerSignal * columns * signal, Least: perModelCell * leastCells, Most: perModelCell * mostCells},
		// The candidates are the tables of all pairs, and of some triples.
		{PerRow: perCandidateCell * columns * columns * 8 * signal, Most: perCandidateCell * min(columns*columns*mostCells, bins*bins/2+2e6, 2.5e7)},
		{PerRow: perSampledCell * columns, Least: perSampledCell * columns * 2e4, Most: perSampledCell * columns * 3e5},
		fitting.Writing(s, runtime.GOMAXPROCS(0)+1),
	}
}

// Fit learns each column's distribution, and then, round by round, measures the
// marginals that the model so far gets most wrong.
func (method Method) Fit(ctx context.Context, c *curator.Curator, budget privacy.Budget, _ uint64) (fitting.Result, error) {
	s := c.Schema()
	plan, err := newPlan(s, budget)
	if err != nil {
		return fitting.Result{}, err
	}
	columns, rows, err := measureColumns(ctx, c, s, plan.columns)
	if err != nil {
		return fitting.Result{}, err
	}
	maxCells := plan.capFor(rows, method.MaxCells)
	m, err := newModel(columns, rows, plan, maxCells)
	if err != nil {
		return fitting.Result{}, err
	}
	limit := junction.NewLimit(m.ladders, m.scopes(), maxCells)
	pool := newPool(m, maxCells)
	m.rebuild(limit.Scopes())

	for round, slots := range plan.rounds {
		guesses, err := pool.guess(m, uint64(round))
		if err != nil {
			return fitting.Result{}, err
		}
		ranking, err := c.Rank(ctx, guesses)
		if err != nil {
			return fitting.Result{}, err
		}
		if round%roundsPerCheckpoint == 0 {
			limit.Checkpoint()
		}
		taken := make([]bool, len(s.Columns))
		for _, slot := range slots {
			choice, err := ranking.Pick(openGuesses(guesses, taken), limit, privacy.Charge{Step: "choosing marginals", Budget: slot.choose})
			if err != nil {
				return fitting.Result{}, err
			}
			scope := guesses[choice.Guess].Family.Member(choice.Member)
			table, err := ranking.Measure(choice, chargeFor(s, m.ladders, scope, slot.count))
			if err != nil {
				return fitting.Result{}, err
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
		return fitting.Result{}, err
	}
	return fitting.Result{Measure: network, Rows: rows}, ctx.Err()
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

// scaleTo scales values so that they add up to a total.
func scaleTo(values []float64, total float64) { floats.Scale(total/vector.Sum(values), values) }
