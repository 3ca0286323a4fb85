package marginals

import (
	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/grid"
)

// A table is a clique's expected counts. Fitting alternates between scaling it and
// summing it, so a scaling waits to be done in the same pass as the next sum.
type table struct {
	counts  []float64
	by      *grid.Projection // of the scaling that waits, or nil
	factor  []float64
	spare   []float64
	buffers [2][]float64 // by half
}

// multiply scales each cell by its cell of the factor. The factor must stay as it
// is until the table is next used.
func (t *table) multiply(by *grid.Projection, factor []float64) {
	t.settled()
	t.by, t.factor = by, factor
}

// settled returns the counts, with no scaling left to do.
func (t *table) settled() []float64 {
	if t.by != nil {
		inners := t.by.Inner
		for o, outer := range t.by.Outer {
			run, factor := t.counts[o*len(inners):][:len(inners)], t.factor[outer:]
			for i, inner := range inners {
				run[i] *= factor[inner]
			}
		}
		t.by = nil
	}
	return t.counts
}

// minSplitCells is where a table is worth handing to two cores. It is always two
// halves, so that the sums do not depend on the machine.
const minSplitCells = 1 << 16

// sum overwrites sums with the table's projection.
func (t *table) sum(onto *grid.Projection, sums []float64) {
	if t.by != nil && &t.factor[0] == &sums[0] {
		t.settled()
	}
	clear(sums)
	runs := len(onto.Outer)
	if len(t.counts) < max(minSplitCells, 4*len(sums)) {
		t.sumRuns(0, runs, onto, sums, &t.buffers[0])
	} else {
		t.spare = vector.Resize(t.spare, len(sums))
		clear(t.spare)
		parallel.Each(2, func(half int) {
			t.sumRuns(half*runs/2, (half+1)*runs/2, onto, [2][]float64{sums, t.spare}[half], &t.buffers[half])
		})
		floats.Add(sums, t.spare)
	}
	t.by = nil
}

func (t *table) sumRuns(first, end int, onto *grid.Projection, sums []float64, buffers *[]float64) {
	if t.by == nil {
		onto.SumRuns(first, end, t.counts, sums)
		return
	}
	// A run is scaled and summed as a vector. Where a projection does not keep its cells side
	// by side, they pass through a buffer, which serves for as long as the offset stays the same.
	size, byOuter, ontoOuter := len(onto.Inner), t.by.Outer, onto.Outer
	*buffers = vector.Resize(*buffers, 2*size)
	clear(*buffers)
	spread, gathered, factorInPlace, sumsInPlace := (*buffers)[:size], (*buffers)[size:], t.by.KeepsRuns(), onto.KeepsRuns()
	for o := first; o < end; o++ {
		factor, into := t.factor[byOuter[o]:], sums[ontoOuter[o]:]
		if !factorInPlace {
			if o == first || byOuter[o] != byOuter[o-1] {
				t.by.FillRun(spread, factor)
			}
			factor = spread
		}
		if sumsInPlace {
			vector.ScaleAndAdd(t.counts[o*size:][:size], factor, into)
			continue
		}
		vector.ScaleAndAdd(t.counts[o*size:][:size], factor, gathered)
		if o+1 == end || ontoOuter[o+1] != ontoOuter[o] {
			onto.AddRun(gathered, into)
			clear(gathered)
		}
	}
}
