package marginals

import "github.com/moraine/moraine/internal/grid"

// An overlap is two measurements that both say something of the same cells.
type overlap struct {
	sides [2]overlapSide
}

type overlapSide struct {
	*measurement
	onto *grid.Projection
	// parts holds the number of the measurement's cells in each shared cell.
	parts []float64
}

func newOverlap(ladders grid.Ladders, shared grid.Scope, a, b *measurement) (o overlap) {
	for i, measured := range []*measurement{a, b} {
		onto := ladders.Project(measured.scope, shared)
		parts := make([]float64, onto.Size)
		for _, outer := range onto.Outer {
			for _, inner := range onto.Inner {
				parts[outer+inner]++
			}
		}
		o.sides[i] = overlapSide{measured, onto, parts}
	}
	return o
}

// reconcile makes the two targets agree, moving each by how uncertain it is. The
// best model stays the same, but scaling alone would take very long to find it,
// as each table would keep undoing the other's step.
func (o *overlap) reconcile(scratch *[]float64) {
	a, b := &o.sides[0], &o.sides[1]
	*scratch = resize(*scratch, 2*a.onto.Size)
	clear(*scratch)
	gaps, others := (*scratch)[:a.onto.Size], (*scratch)[a.onto.Size:]
	grid.Sum(a.onto, a.target, gaps)
	grid.Sum(b.onto, b.target, others)
	for cell, other := range others {
		gaps[cell] = (gaps[cell] - other) / (a.slack*a.parts[cell] + b.slack*b.parts[cell])
	}
	a.shift(gaps, -a.slack)
	b.shift(gaps, b.slack)
}

func (s *overlapSide) shift(gaps []float64, by float64) {
	inners := s.onto.Inner
	for o, outer := range s.onto.Outer {
		run, from := s.target[o*len(inners):][:len(inners)], gaps[outer:]
		for i, inner := range inners {
			run[i] += by * from[inner]
		}
	}
}
