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

// mend runs one round of mending.
func (f *fitter) mend(ctx context.Context, round int, slots []slot) error {
	m, guesses := f.model, f.pool.candidates(0, 2)
	_, sample, err := m.tilt(ctx, f.mended, int(tune("rounditer", tiltSweepsPerRound)), uint64(round))
	if err != nil {
		return err
	}
	m.guess(guesses, sample, m.mendingPenalty(len(sample[0])))
	for _, guess := range guesses {
		for member := range guess.Penalties {
			if slices.ContainsFunc(guess.Family.Member(member), func(axis grid.Axis) bool { return axis.Rung > tiltRung }) {
				guess.Penalties[member] = math.Inf(1)
			}
		}
	}
	ranking, err := f.curator.Rank(ctx, guesses)
	if err != nil {
		return err
	}
	open := slices.Repeat([]bool{true}, len(guesses))
	for _, slot := range slots {
		choice, table, err := f.pickAndCount(ranking, guesses, open, nil, slot)
		if err != nil {
			return err
		}
		open[choice.Guess] = false
		scope := guesses[choice.Guess].Family.Member(choice.Member)
		if f.limit.Fits(scope) {
			m.observe(scope, table)
			f.admit(scope)
		} else {
			f.mended = append(f.mended, m.mendedTarget(scope, table))
		}
	}
	f.refit(ctx)
	debugf("mend round %d: %d slots, %d mended", round, len(slots), len(f.mended))
	return nil
}

func (m *model) mendedTarget(scope grid.Scope, table curator.Table) pairTarget {
	return pairTarget{scope: scope, counts: table.Counts, slack: tune("mslack", 2) * m.slackFor(deviationOf(table.Variance)), isMended: true}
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
	return pairTarget{scope: scope, counts: projected(m.ladders, best.target, best.scope, scope), slack: tune("hslack", 1) * slackOf(best)}
}

// heldPairs returns the pairs that the tree has measured, which the tilts must leave as they are.
func (m *model) heldPairs() (held []pairTarget) {
	var scopes []grid.Scope
	for _, me := range m.measurements {
		for i, a := range me.scope {
			for _, b := range me.scope[i+1:] {
				pair := grid.Scope{{Column: a.Column, Rung: min(a.Rung, tiltRung)}, {Column: b.Column, Rung: min(b.Rung, tiltRung)}}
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
