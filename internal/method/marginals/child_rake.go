package marginals

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/measure/linked"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
)

// A rakedTable is what the measurements say of one step, given some of what is known before it.
type rakedTable struct {
	linked.Factor
	// target gives way by slack rows each time that the factor grows e-fold, as a measurement's does.
	target, slack []float64
	precision     []float64
	cells         []int32 // by particle
	// settled holds the rows that have no choice in the step, and counts those that have.
	settled, counts []float64
}

// A raker keeps its memory from one step to the next.
type raker struct {
	cells   [][]int32
	scratch []float64
}

// rake fits every step's factors, so that the particles nearly match the measured tables, and draws the particles again.
func (f *childFitter) rake(ctx context.Context, sweeps int) {
	for range 3 {
		for i := range f.model.overlaps {
			f.model.overlaps[i].reconcile(&f.raker.scratch)
		}
	}
	rowsEach := f.rows / float64(f.particles.Len())
	f.particles.Redraw(ctx, func(step *linked.Step, chances *linked.Chances) {
		tables := f.tablesOf(step)
		for len(f.raker.cells) < len(tables) {
			f.raker.cells = append(f.raker.cells, nil)
		}
		for k, t := range tables {
			f.raker.cells[k] = chances.Cells(&t.Factor, f.raker.cells[k])
			t.cells = f.raker.cells[k]
			t.prepare(step, chances, rowsEach)
		}
		rakeTables(tables, chances, sweeps, rowsEach)
		step.Factors = nil
		for _, t := range tables {
			step.Factors = append(step.Factors, t.Factor)
		}
	})
}

// tablesOf sums each measurement that bears on a step over the own columns that come after it. Those that then agree are averaged.
func (f *childFitter) tablesOf(step *linked.Step) (tables []*rakedTable) {
	m := f.model
	for _, measured := range m.measurements {
		if measured.scope.Rung(step.Column) < step.Rung {
			continue
		}
		given := slices.DeleteFunc(slices.Clone(measured.scope), func(axis grid.Axis) bool { return step.Column <= axis.Column && axis.Column < f.view.Own })
		onto := append(slices.Clip(given), step.Axis)
		counts, parts := projected(m.ladders, measured.target, measured.scope, onto), projected(m.ladders, slices.Repeat([]float64{1}, len(measured.target)), measured.scope, onto)
		at := slices.IndexFunc(tables, func(t *rakedTable) bool { return slices.Equal(t.Given, given) })
		if at < 0 {
			at, tables = len(tables), append(tables, &rakedTable{Factor: f.child.NewFactor(step, given), target: make([]float64, len(counts)), precision: make([]float64, len(counts))})
		}
		t, variance := tables[at], m.varianceOf(measured)
		for cell, count := range counts {
			precision := 1 / (variance * parts[cell])
			t.precision[cell] += precision
			t.target[cell] += (count - t.target[cell]) * precision / t.precision[cell]
		}
	}
	return tables
}

// prepare shifts the target so that its total in every context is the particles'. The step can change no such total.
// It starts from the factor that the step had.
func (t *rakedTable) prepare(step *linked.Step, chances *linked.Chances, rowsEach float64) {
	size := len(t.target)
	t.Values, t.slack, t.settled, t.counts = slices.Repeat([]float32{1}, size), make([]float64, size), make([]float64, size), make([]float64, size)
	if at := slices.IndexFunc(step.Factors, func(f linked.Factor) bool { return slices.Equal(f.Given, t.Given) }); at >= 0 {
		copy(t.Values, step.Factors[at].Values)
	}
	choosing := len(t.cells) - chances.Settled
	for _, cell := range t.cells[:choosing] {
		t.counts[cell] += rowsEach
	}
	for _, cell := range t.cells[choosing:] {
		t.settled[cell] += rowsEach
	}
	firsts := step.Firsts()
	for start := 0; start < size; start += int(firsts[len(firsts)-1]) {
		for was := range len(firsts) - 1 {
			t.shift(start+int(firsts[was]), start+int(firsts[was+1]))
		}
	}
}

// shift works on the cells that the particles of one context choose between.
func (t *rakedTable) shift(first, end int) {
	const spareDeviations = 0.3
	rows, shares := t.counts[first]+vector.Sum(t.settled[first:end]), 0.0
	gap := rows - vector.Sum(t.target[first:end])
	shareOf := func(cell int) float64 { return max(t.target[cell], 0) + spareDeviations/math.Sqrt(t.precision[cell]) }
	for cell := first; cell < end; cell++ {
		shares += shareOf(cell)
	}
	for cell := first; cell < end; cell++ {
		t.slack[cell] = slackDeviations / math.Sqrt(t.precision[cell])
		t.target[cell] += gap*shareOf(cell)/shares - t.settled[cell] - t.slack[cell]*math.Log(float64(t.Values[cell]))
	}
}

func rakeTables(tables []*rakedTable, chances *linked.Chances, sweeps int, rowsEach float64) {
	var last *rakedTable // whose counts hold the scaling that is still to do
	for _, t := range tables {
		for cell, value := range t.Values {
			t.counts[cell] = float64(value)
		}
		if last != nil {
			scaleAndCount(chances, last, nil)
		}
		last = t
	}
	for range sweeps {
		for _, t := range tables {
			scaleAndCount(chances, last, t)
			t.nudge(rowsEach)
			last = t
		}
	}
}

// scaleAndCount scales the particles' chances by one table's counts, and in the same pass sums them into another's, if there is one.
func scaleAndCount(chances *linked.Chances, by, into *rakedTable) {
	growth, counts, cells := by.counts, make([]float64, len(by.counts)), by.cells
	if into != nil {
		counts, cells = make([]float64, len(into.counts)), into.cells
		into.counts = counts
	}
	values, starts := chances.Values, chances.Starts
	for i, from := range by.cells[:len(starts)-1] {
		own, to := values[starts[i]:starts[i+1]], cells[i]
		if len(own) == 2 { // as in most steps
			a, b := own[0]*growth[from], own[1]*growth[from+1]
			scale := 1 / (a + b)
			own[0], own[1] = a*scale, b*scale
			counts[to] += a * scale
			counts[to+1] += b * scale
			continue
		}
		total := 0.0
		for k := range own {
			own[k] *= growth[int(from)+k]
			total += own[k]
		}
		for k := range own {
			own[k] /= total
			counts[int(to)+k] += own[k]
		}
	}
}

// nudge takes one step towards the target, and overwrites the counts with the factor by which each cell is to be scaled.
func (t *rakedTable) nudge(rowsEach float64) {
	for cell, count := range t.counts {
		count *= rowsEach
		gap, was := (t.target[cell]-count)/(count+t.slack[cell]), float64(t.Values[cell])
		growth := 1 + gap
		if gap < 0 {
			growth = math.Exp(max(gap, -3))
		}
		t.Values[cell] = float32(clamp(was*growth, 1/linked.MostFactor, linked.MostFactor))
		t.counts[cell] = float64(t.Values[cell]) / was
		t.target[cell] -= t.slack[cell] * math.Log(t.counts[cell])
	}
}
