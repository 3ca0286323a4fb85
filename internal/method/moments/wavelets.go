package moments

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/grid"
)

// fitWavelets serves the Matérn kernels. The Laplace kernel is that of ν = ½, and the NTK
// and sliced W1 weigh fine detail as it does.
func fitWavelets(s *study) (match, error) {
	nu := cmp.Or(s.target.Nu, 0.5)
	if nu <= 0.5 || nu < float64(s.dimensions())/2 {
		return s.fitRough(nu)
	}
	return s.fitSmooth(nu)
}

// maxDepth keeps a grid to 2^20 cells, which a search passes over in a few hundredths of
// a second, and a line to 2^16. The zoom finds what is finer.
func maxDepth(dimensions int) int { return min(16, 20/dimensions) }

// codeBits returns the depth at which every bin holds one code.
func (s *study) codeBits() (most int) {
	for j := range s.columns {
		most = max(most, bits.Len64(s.top(j)))
	}
	return max(1, most)
}

func chargesFor(budgets []privacy.Budget) (charges []privacy.Charge) {
	for _, budget := range budgets {
		charges = append(charges, charge("moments", budget))
	}
	return charges
}

// extraDepth goes past the cells that even data could fill, because real tables are
// clustered. Each level costs a few percent more noise. A line is deep enough without.
const extraDepth = 2

// fitRough is for a kernel that sees detail at every scale. It measures every level down to
// cells that would hold less than the noise, and zooms in on those that hold much more.
func (s *study) fitRough(nu float64) (match, error) {
	d, logSignal := s.dimensions(), math.Log2(s.signal())
	depth := min(roundWithin(logSignal/float64(d)+extraDepth*float64(min(d-1, 1)), 2, maxDepth(d)), s.codeBits())
	// Moving a point's mass by h costs h^ν, so ties need cells this many times finer.
	rounds := min(roundWithin(logSignal/(2*nu), 0, 60/d-depth), s.codeBits()-depth)
	forLevels, forZoom := s.budget, privacy.Budget{}
	if rounds > 0 {
		parts := s.budget.Split(3, 1)
		forLevels, forZoom = parts[0], parts[1]
	}
	all := s.newSplines(depth)
	p, op, err := s.measurePyramid(all, chargesFor(split(forLevels, depth, 0)), nil)
	if err != nil {
		return match{}, err
	}
	shares := op.denoised(p.observed)
	report, err := p.solve(s.ctx, shares, fullSearch)
	if err != nil {
		return match{}, err
	}
	z := s.newZoom(all.bins, depth, shares)
	for i := 0; i < rounds && err == nil; i++ {
		err = z.round(split(forZoom, rounds, 0)[i])
	}
	return match{Measure: measure.NewTree(z.tree, z.masses, measure.Uniform(s.schema.Domains()...)), Report: report}, err
}

// fitSmooth is for a kernel that a few coarse levels describe. Their moments must then be
// exact, so the rows are binned, and the measure is fitted, more finely than they are.
func (s *study) fitSmooth(nu float64) (match, error) {
	d := s.dimensions()
	// Cubic splines follow no function more closely than by the fourth power of their spacing.
	order := min(nu+float64(d)/2, 4)
	mostBins := min(16, 22/d)
	levels := roundWithin(math.Log2(s.signal())/order-math.Log2(min(1, s.target.Bandwidth)), 1, maxDepth(d)-1)
	pieces := min(max(levels+1, min(levels+3, 15/d)), mostBins)
	all := s.newSplines(min(pieces+3, mostBins))

	c, spread := make(cells, d), make([]tensor.Matrix, d)
	for j, bins := range all.bins {
		c[j], spread[j] = coarsen(bins, 1<<pieces)
	}
	p, _, err := s.measurePyramid(all, chargesFor(split(s.budget, levels, float64(d)-order)), spread)
	if err != nil {
		return match{}, err
	}
	return s.fitCells(c, p, c.even())
}

// coarsen joins bins into about count pieces, leaving the first and the last alone. It
// also returns the matrix that shares each piece between its bins.
func coarsen(bins axis, count int) (axis, tensor.Matrix) {
	firsts, pieces := evenAxis(uint64(len(bins.starts)-1), count), axis{top: bins.top}
	for _, first := range firsts.starts {
		pieces.starts = append(pieces.starts, bins.starts[first])
	}
	return pieces, tensor.Banded(len(bins.starts), len(pieces.starts), func(bin int) (int, int) {
		piece := grid.Piece(firsts.starts, uint64(bin))
		return piece, piece + 1
	}, func(bin, piece int) float64 { return bins.codes(bin) / pieces.codes(piece) })
}
