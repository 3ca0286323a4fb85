package marginals

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A full tree refuses pairs, however strong their relation. Mending measures the worst of them,
// coarsely. Those that the tree still cannot hold become tilts.

// tiltRung is the finest that is mended. Finer tables would chase the real rows' own noise.
const tiltRung = 3

// A pairTarget is a table of two columns for the tilts to meet. Its slack is as a measurement's.
type pairTarget struct {
	scope    grid.Scope
	counts   []float64
	slack    float64
	isMended bool // and not held by the tree
}

// hasRoomForAllPairs reports whether the tree would take any one pair, as finely as it could be mended.
func (f *fitter) hasRoomForAllPairs() bool {
	return !slices.ContainsFunc(f.pool.candidates(0, 2), func(pair curator.Guess) bool { return !f.limit.Fits(mendable(pair.Family.Member(0))) })
}

func mendable(scope grid.Scope) (coarse grid.Scope) {
	for _, axis := range scope {
		coarse = append(coarse, grid.Axis{Column: axis.Column, Rung: min(axis.Rung, tiltRung)})
	}
	return coarse
}

// mend runs one round of mending.
func (f *fitter) mend(ctx context.Context, round int, slots []slot) error {
	m, guesses := f.model, f.pool.candidates(0, 2)
	_, sample, err := m.tilt(ctx, f.mended, tiltSweepsPerRound, uint64(round))
	if err != nil {
		return err
	}
	deviation, err := deviationFor(slots[0].count)
	if err != nil {
		return err
	}
	m.guess(guesses, sample, m.mendingPenalty(len(sample[0]), deviation))
	for _, guess := range guesses {
		for member := range guess.Penalties {
			if scope := guess.Family.Member(member); !mendable(scope).Covers(scope) {
				guess.Penalties[member] = math.Inf(1)
			}
		}
	}
	ranking, err := f.curator.Rank(ctx, guesses)
	if err != nil {
		return err
	}
	open, mendedBefore := slices.Repeat([]bool{true}, len(guesses)), len(f.mended)
	for _, slot := range slots {
		choice, table, err := f.pickAndCount(ranking, guesses, open, nil, slot)
		if err != nil {
			return err
		}
		open[choice.Guess] = false
		if !slices.Contains(open, true) { // the plan counted the pairs of maps too
			open = slices.Repeat([]bool{true}, len(guesses))
		}
		scope := guesses[choice.Guess].Family.Member(choice.Member)
		if f.limit.Fits(scope) {
			m.observe(scope, table)
			f.admit(scope)
		} else {
			f.mended = append(f.mended, m.mendedTarget(scope, table))
		}
	}
	if len(f.mended) < mendedBefore+len(slots) {
		f.refit(ctx)
	}
	return nil
}

func (m *model) mendedTarget(scope grid.Scope, table curator.Table) pairTarget {
	return pairTarget{scope: scope, counts: table.Counts, slack: m.slackFor(deviationOf(table.Variance)), isMended: true}
}

// fitted returns the model's table of a scope, from the measurement that knows it best, and that one's
// slack in each cell. The scope must be covered by one.
func (m *model) fitted(scope grid.Scope) pairTarget {
	var best *measurement
	slackOf := func(me *measurement) float64 {
		return me.slack * min(16, float64(len(me.target)/m.ladders.Cells(scope)))
	}
	for _, me := range m.measurements {
		if me.scope.Covers(scope) && (best == nil || slackOf(me) < slackOf(best)) {
			best = me
		}
	}
	return pairTarget{scope: scope, counts: projected(m.ladders, best.target, best.scope, scope), slack: 2 * slackOf(best)}
}

// heldPairs returns the pairs that the tree has measured, which the tilts must leave as they are.
func (m *model) heldPairs() (held []pairTarget) {
	var scopes []grid.Scope
	for _, me := range m.measurements {
		for i, a := range me.scope {
			for _, b := range me.scope[i+1:] {
				pair := mendable(grid.Scope{a, b})
				if !slices.ContainsFunc(scopes, func(s grid.Scope) bool { return s.Covers(pair) }) {
					scopes = append(slices.DeleteFunc(scopes, pair.Covers), pair)
				}
			}
		}
	}
	for _, scope := range scopes {
		held = append(held, m.fitted(scope))
	}
	return held
}

// shifted moves a noisy table, by the least squares, to the model's margins.
func (m *model) shifted(t pairTarget) pairTarget {
	t.counts = slices.Clone(t.counts)
	width := m.ladders.Size(t.scope[1])
	for i := range t.scope {
		margin := t.scope[i : i+1]
		wanted, have := m.fitted(margin).counts, projected(m.ladders, t.counts, t.scope, margin)
		for cell := range t.counts {
			bin := [2]int{cell / width, cell % width}[i]
			t.counts[cell] += (wanted[bin] - have[bin]) / float64(len(t.counts)/len(have))
		}
	}
	return t
}
