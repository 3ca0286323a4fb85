package marginals

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/measure/linked"
	"github.com/moraine/moraine/internal/query/family"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// Small errors in the changes add up along a walk, and its levels drift from the real ones. So the last picks are of
// levels, and anchors then favour the whole broods that fit the measured tables of levels and values.

// anchorPicks returns how many of the picks are of levels. An order alone is held by its horizon, and gains nothing from them.
func anchorPicks(v *family.View) int {
	if v.Order != nil && len(v.Walks) == 1 {
		return 0
	}
	return len(v.Walks)
}

// Anchors are fitted in so many sweeps, and give way by this part of a table's deviation.
const anchorSweeps, anchorSlack = 20, 0.25

// findHorizon finds where the order's values end. Its bound is public, and so may lie far beyond.
func (f *childFitter) findHorizon(ctx context.Context) error {
	const share, tailDeviations, reach = 0.03, 4, 1.25
	j := f.view.Order.Level
	domain := f.view.Columns[j].Domain
	if domain.Top == 0 {
		return nil
	}
	levels := newRangeLearner(j, domain, f.purse.take(share))
	if _, err := f.teach(ctx, []learner{levels}); err != nil {
		return err
	}
	// The last rows are lost in the noise, so the stretch that the same number before them fill is laid on after.
	h := finishAll([]learner{levels}, f.rows)[0]
	if tail := max(tailDeviations*h.deviation/f.rows, 0.002); tail < 0.25 {
		near, far := h.quantile(1-2*tail), h.quantile(1-tail)
		f.horizon = uint64(min(far+reach*(far-near), float64(domain.Top)))
	}
	return nil
}

// measureLevels picks among the levels, alone and beside each other declared column.
func (f *childFitter) measureLevels(ctx context.Context, slots []slot) error {
	var guesses []curator.Guess
	isLevel := func(j int) bool { return f.view.Columns[j].Role == family.Level }
	declared := slices.DeleteFunc(slices.Sorted(slices.Values(f.view.Declared)), func(j int) bool { return f.model.ladders[j].Top() == 0 })
	for i, a := range declared {
		for _, b := range declared[i:] {
			if a == b && isLevel(b) {
				guesses = append(guesses, curator.Guess{Family: f.pool.family(columnSet{a, -1, -1}, 1)})
			} else if isLevel(b) {
				guesses = append(guesses, curator.Guess{Family: f.pool.family(columnSet{a, b, -1}, 2)})
			}
		}
	}
	if guesses == nil { // no level varies, but the budget is there to be spent
		guesses = f.candidates(0)
	}
	for i, guess := range guesses {
		guesses[i].Prior = uint32(math.MaxUint32 / uint64(len(guesses)*guess.Family.Len()))
	}
	ranking, err := f.rank(ctx, guesses)
	open := make([]bool, len(guesses))
	for i := 0; i < len(slots) && err == nil; i++ {
		if !slices.Contains(open, true) {
			open = slices.Repeat([]bool{true}, len(guesses))
		}
		var choice curator.Choice
		choice, _, err = f.pickAndObserve(ranking, guesses, open, slots[i])
		open[choice.Guess] = false
	}
	return err
}

// An anchoring is one measured table, and what each rival brood would add to it.
type anchoring struct {
	linked.Factor
	*measurement
	logs []float64
	// Brood i has the shares from starts[i] up to the next start, in those cells.
	starts, cells []int32
	shares        []float32
}

// anchor fits the anchors by scaling, as raking does, but with whole broods for particles.
func (f *childFitter) anchor(ctx context.Context) {
	broods := f.stock.Rivals(ctx, f.child, 3*f.particles.Len()/2)
	var tables []*anchoring
	for _, measured := range f.model.measurements {
		if !slices.ContainsFunc(measured.scope, func(axis grid.Axis) bool { return !slices.Contains(f.view.Handed, axis.Column) }) {
			tables = append(tables, f.newAnchoring(measured, broods))
		}
	}
	scores, rowsEach := make([]float64, len(broods)), f.rows*linked.Rivals/float64(len(broods))
	chances := make([]float64, len(broods))
	for sweep := 0; sweep < anchorSweeps && ctx.Err() == nil; sweep++ {
		for _, t := range tables {
			for first := 0; first < len(scores); first += linked.Rivals {
				total := floats.LogSumExp(scores[first:][:linked.Rivals])
				for i := first; i < first+linked.Rivals; i++ {
					chances[i] = rowsEach * math.Exp(scores[i]-total)
				}
			}
			t.nudge(scores, chances, anchorSlack*math.Sqrt(f.model.varianceOf(t.measurement)))
		}
	}
	for _, t := range tables {
		t.Values = narrowed(t.logs)
		f.child.Anchors = append(f.child.Anchors, t.Factor)
	}
}

func (f *childFitter) newAnchoring(measured *measurement, broods [][]uint16) *anchoring {
	t := &anchoring{Factor: f.child.NewAnchor(measured.scope), measurement: measured, logs: make([]float64, len(measured.target)), starts: []int32{0}}
	width, places := len(f.view.Columns), make([]int, len(measured.target))
	for _, bins := range broods {
		start := len(t.cells)
		for row := range slices.Chunk(bins, width) {
			cell := t.CellOf(row)
			if places[cell] <= start {
				t.cells, t.shares = append(t.cells, cell), append(t.shares, 0)
				places[cell] = len(t.cells)
			}
			t.shares[places[cell]-1] += float32(width) / float32(len(bins))
		}
		t.starts = append(t.starts, int32(len(t.cells)))
	}
	return t
}

// nudge moves the anchor towards its target, and the broods' scores with it. It takes the rows that each brood now stands for.
func (t *anchoring) nudge(scores, rows []float64, slack float64) {
	steps := make([]float64, len(t.target))
	for i, weight := range rows {
		for k := t.starts[i]; k < t.starts[i+1]; k++ {
			steps[t.cells[k]] += weight * float64(t.shares[k])
		}
	}
	for cell, count := range steps {
		steps[cell] = clamp((t.target[cell]-slack*t.logs[cell]-count)/(count+slack), -1, 1)
		t.logs[cell] += steps[cell]
	}
	for i := range scores {
		for k := t.starts[i]; k < t.starts[i+1]; k++ {
			scores[i] += steps[t.cells[k]] * float64(t.shares[k])
		}
	}
}
