package marginals

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
)

const (
	tiltSweepsPerRound, finalTiltSweeps = 2, 6
	// A balanced sample of these sizes has less error in a coarse pair than the noise has.
	draftPerSignal, leastDraft, mostDraft = 25, 15_000, 40_000
)

// tilt returns the model's steps, tilted to meet the mended pairs, and a sample of them in top bins. It draws
// the sample step by step. Each step that has a mended pair is first fitted to the rows drawn so far.
func (m *model) tilt(ctx context.Context, mended []pairTarget, sweeps int, seed uint64) (steps []measure.Conditional, sample [][]uint16, err error) {
	targets := m.heldPairs()
	for _, target := range mended {
		targets = append(targets, m.shifted(target))
	}
	draft := measure.NewDraft(m.ladders, int(min(clamp(draftPerSignal*m.rows/m.deviation, leastDraft, mostDraft), 20*m.rows+100)), seed)
	for _, step := range m.steps() {
		axis := step.Scope[len(step.Scope)-1]
		coarse := grid.Axis{Column: axis.Column, Rung: min(axis.Rung, tiltRung)}
		parts := []measure.Conditional{step}
		if rakes := m.rakesFor(draft, coarse, targets); len(rakes) > 0 {
			if coarse != axis {
				parts = []measure.Conditional{m.coarsened(step, coarse), step}
			}
			parts[0].Tilts, err = m.rakeStep(ctx, draft, parts[0], rakes, sweeps)
			if err != nil {
				return nil, nil, err
			}
			m.foldTilts(&parts[0])
		}
		for _, part := range parts {
			if err := draft.Take(ctx, part, draft.Reached(axis.Column) < tiltRung); err != nil {
				return nil, nil, err
			}
		}
		steps = append(steps, parts...)
	}
	return steps, draft.TopBins(), nil
}

// coarsened returns the first part of a step, which takes its column only so far.
func (m *model) coarsened(step measure.Conditional, axis grid.Axis) measure.Conditional {
	last := len(step.Scope) - 1
	coarse := measure.Conditional{Scope: append(slices.Clone(step.Scope[:last]), axis)}
	bins, size := m.ladders[axis.Column].Coarsen(step.Scope[last].Rung, axis.Rung), m.ladders.Size(axis)
	coarse.Weights = make([]float32, m.ladders.Cells(coarse.Scope))
	for cell, weight := range step.Weights {
		coarse.Weights[cell/len(bins)*size+int(bins[cell%len(bins)])] += weight
	}
	return coarse
}

// foldTilts moves into a step's weights the tilts by columns that it sees anyway. Rows are then drawn sooner.
func (m *model) foldTilts(step *measure.Conditional) {
	const mostFactor = 1e12 // keeps the weights within a float32
	products := table{counts: slices.Repeat([]float64{1}, len(step.Weights))}
	step.Tilts = slices.DeleteFunc(step.Tilts, func(tilt measure.Tilt) bool {
		scope := grid.Scope{tilt.By, step.Scope[len(step.Scope)-1]}
		if !step.Scope.Covers(scope) {
			return false
		}
		if tilt.By.Rung == 0 {
			scope = scope[1:]
		}
		factors := make([]float64, len(tilt.Factors))
		for cell, factor := range tilt.Factors {
			factors[cell] = float64(factor)
		}
		products.multiply(m.ladders.Project(step.Scope, scope), factors)
		return true
	})
	for cell, product := range products.settled() {
		step.Weights[cell] *= float32(clamp(product, 1/mostFactor, mostFactor))
	}
}

// A rake fits one step to one target, as far as the target's columns have been drawn.
type rake struct {
	by, own grid.Axis
	// These have a cell for each bin of by, and within it of own. They count sampled rows.
	wanted, slacks, logFactors []float64
}

// rakesFor returns those of a step, or none if no mended pair bears on it.
func (m *model) rakesFor(draft *measure.Draft, axis grid.Axis, targets []pairTarget) (rakes []*rake) {
	isNeeded := false
	for _, target := range targets {
		own, by := grid.Axis{Column: axis.Column, Rung: min(axis.Rung, target.scope.Rung(axis.Column))}, target.scope[0]
		if by.Column == axis.Column {
			by = target.scope[1]
		}
		by.Rung = min(by.Rung, draft.Reached(by.Column))
		if own.Rung > draft.Reached(axis.Column) && by.Rung > 0 {
			rakes, isNeeded = append(rakes, m.newRake(target, by, own, draft.Rows())), isNeeded || target.isMended
		}
	}
	if !isNeeded {
		return nil
	}
	// The column's own counts come last, so that they are met best.
	own := m.fitted(grid.Scope{axis})
	own.slack /= 100
	return append(rakes, m.newRake(own, grid.Axis{Column: axis.Column}, axis, draft.Rows()))
}

func (m *model) newRake(target pairTarget, by, own grid.Axis, sampleSize int) *rake {
	scope, perRow := grid.Scope{by, own}, float64(sampleSize)/m.rows
	if by.Rung == 0 {
		scope = scope[1:]
	}
	r := &rake{by: by, own: own, wanted: projected(m.ladders, target.counts, target.scope, scope), logFactors: make([]float64, m.ladders.Cells(scope))}
	r.slacks = projected(m.ladders, slices.Repeat([]float64{target.slack}, len(target.counts)), target.scope, scope)
	for cell := range r.wanted {
		r.wanted[cell], r.slacks[cell] = r.wanted[cell]*perRow, max(r.slacks[cell]*perRow, 0.1)
	}
	return r
}

// rakeStep sweeps over the rakes, and returns their factors as tilts.
func (m *model) rakeStep(ctx context.Context, draft *measure.Draft, step measure.Conditional, rakes []*rake, sweeps int) (tilts []measure.Tilt, err error) {
	axis := step.Scope[len(step.Scope)-1]
	ladder, known := m.ladders[axis.Column], draft.Reached(axis.Column)
	chances, err := draft.Chances(step)
	if err != nil {
		return nil, err
	}
	var growths []float32
	for sweep := 0; sweep < sweeps && ctx.Err() == nil; sweep++ {
		for _, r := range rakes {
			coarse := ladder.Coarsen(axis.Rung, r.own.Rung)
			steps := r.advance(chances.Expect(r.by, r.own), ladder.Firsts(r.own.Rung, known))
			growths = factorsOf(growths[:0], steps, coarse)
			chances.Tilt(measure.Tilt{By: r.by, Factors: growths})
		}
	}
	for _, r := range rakes {
		tilts = append(tilts, measure.Tilt{By: r.by, Factors: factorsOf(nil, r.logFactors, ladder.Coarsen(axis.Rung, r.own.Rung))})
	}
	return tilts, nil
}

// factorsOf appends a factor for each of the step's bins, from the logarithm for its coarse bin.
func factorsOf(factors []float32, logs []float64, coarse []int32) []float32 {
	for row := range slices.Chunk(logs, int(coarse[len(coarse)-1])+1) {
		for _, bin := range coarse {
			factors = append(factors, float32(math.Exp(row[bin])))
		}
	}
	return factors
}

// advance takes a damped Newton step on the logarithms of the factors, and returns it. A row can only
// move among the bins from one of the firsts to the next, so each such group keeps its total.
func (r *rake) advance(now measure.Expectation, firsts []int32) []float64 {
	const longestStep, largestLog = 1.5, 9 // within measure.MaxTilt
	steps := make([]float64, len(r.wanted))
	for start := 0; start < len(steps); start += int(firsts[len(firsts)-1]) {
		for group := range len(firsts) - 1 {
			first, end := start+int(firsts[group]), start+int(firsts[group+1])
			rows := vector.Sum(now.Counts[first:end])
			if end-first < 2 || rows < 1 {
				continue
			}
			for cell := first; cell < end; cell++ {
				steps[cell] = r.wanted[cell] - r.slacks[cell]*r.logFactors[cell] - now.Counts[cell]
			}
			excess := vector.Sum(steps[first:end])
			for cell := first; cell < end; cell++ {
				// The other bins step too, so the curvature is that of a share against the rest.
				share := now.Counts[cell] / rows
				curvature := min(now.Counts[cell], 1.5*now.Variances[cell]/max(1-share, 1e-9))
				step := clamp((steps[cell]-excess*share)/(max(curvature, 0)+r.slacks[cell]), -longestStep, longestStep)
				steps[cell] = clamp(r.logFactors[cell]+step, -largestLog, largestLog) - r.logFactors[cell]
				r.logFactors[cell] += steps[cell]
			}
		}
	}
	return steps
}
