package marginals

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
)

// An overlap is two measurements that both say something of the same cells.
type overlap [2]overlapSide

type overlapSide struct {
	*measurement
	onto *grid.Projection
	// parts holds the number of the measurement's cells in each shared cell, less those that a rule forbids.
	parts []float64
}

func newOverlap(ladders grid.Ladders, shared grid.Scope, a, b *measurement) (o overlap) {
	for i, measured := range []*measurement{a, b} {
		onto := ladders.Project(measured.scope, shared)
		parts := make([]float64, onto.Size)
		cells := measured.mask
		if cells == nil {
			cells = slices.Repeat([]float64{1}, len(measured.target))
		}
		grid.Sum(onto, cells, parts)
		o[i] = overlapSide{measured, onto, parts}
	}
	return o
}

// reconcile makes the two targets agree, moving each by how uncertain it is. The
// best model stays the same, but scaling alone would take very long to find it,
// as each table would keep undoing the other's step.
func (o *overlap) reconcile(scratch *[]float64) {
	a, b := &o[0], &o[1]
	*scratch = vector.Resize(*scratch, 2*a.onto.Size+max(len(a.onto.Inner), len(b.onto.Inner)))
	clear(*scratch)
	gaps, others, run := (*scratch)[:a.onto.Size], (*scratch)[a.onto.Size:2*a.onto.Size], (*scratch)[2*a.onto.Size:]
	a.onto.SumFloats(a.target, gaps)
	b.onto.SumFloats(b.target, others)
	for cell, other := range others {
		gaps[cell] = (gaps[cell] - other) / max(a.slack*a.parts[cell]+b.slack*b.parts[cell], tiny)
	}
	a.shift(gaps, -a.slack, run)
	b.shift(gaps, b.slack, run)
}

func (s *overlapSide) shift(gaps []float64, by float64, run []float64) {
	run = run[:len(s.onto.Inner)]
	for o, outer := range s.onto.Outer {
		if o == 0 || outer != s.onto.Outer[o-1] {
			s.onto.FillRun(run, gaps[outer:])
		}
		vector.AddCombination(s.target[o*len(run):][:len(run)], []float64{by}, run, 0)
	}
	if s.mask != nil {
		floats.Mul(s.target, s.mask)
	}
}
