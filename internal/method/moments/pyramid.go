package moments

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// splineFilter halves a line of cubic B-spline coefficients. Each coefficient's shares
// add up to 1, so every level is a blurred histogram. The wavelet coefficients are
// linear in two levels.
func splineFilter(length int) tensor.Matrix {
	taps := [...]float64{1, 4, 6, 4, 1}
	return tensor.Banded((length+4)/2, length, func(r int) (int, int) { return 2*r - 3, 2*r + 2 },
		func(r, c int) float64 { return taps[c-2*r+3] / 8 })
}

// splines describes the levels of a pyramid. Each list of matrices has one for every column.
type splines struct {
	bins cells // the finest level's cells that hold a code
	// levels[j] takes the bins' counts to the coefficients of level j+1. At the finest,
	// those are the counts themselves.
	levels [][]tensor.Matrix
	// filters[j] takes the coefficients of level j+2 to those of level j+1.
	filters [][]tensor.Matrix
}

// newSplines bins each column as a partition does, so that a tree can go on from the bins.
func (s *study) newSplines(depth int) splines {
	all := splines{levels: make([][]tensor.Matrix, depth), filters: make([][]tensor.Matrix, depth-1)}
	for j, column := range s.columns {
		alone := partition.OfColumn(column, s.schema.Columns[column].Domain).Axis(0)
		numbers, starts := alone.Cells(depth)
		all.bins = append(all.bins, axis{s.top(j), starts})
		all.levels[depth-1] = append(all.levels[depth-1], tensor.Identity(len(starts)))
		placed := tensor.Banded(len(starts), 1<<depth, func(i int) (int, int) { return numbers[i], numbers[i] + 1 }, func(int, int) float64 { return 1 }).Transposed()
		filter := splineFilter(1 << depth).Times(placed)
		for level := depth - 2; level >= 0; level-- {
			all.filters[level] = append(all.filters[level], filter)
			all.levels[level] = append(all.levels[level], filter.Times(all.levels[level+1][j]))
			filter = splineFilter(len(filter.Rows))
		}
	}
	return all
}

// A pyramid is the operator that gives every level's coefficients, the finest first.
type pyramid struct {
	first   *tensor.Product // nil if the finest level is the shares themselves
	filters []*tensor.Product
	sizes   []int
	sums    [][]float64
}

// measurePyramid buys one level for each charge, from level 1 up, in one pass. If the cells
// to fit are not the bins, spread says for each column how a piece is shared between bins.
func (s *study) measurePyramid(all splines, charges []privacy.Charge, spread []tensor.Matrix) (*problem, *pyramid, error) {
	var requests []curator.TransformRequest
	op := &pyramid{}
	for level, price := range slices.Backward(charges) {
		matrices := slices.Clone(all.levels[level])
		requests = append(requests, curator.TransformRequest{Transform: feature.NewTransform(matrices, nil), Charge: price})
		size := requests[len(requests)-1].Transform.Scale().Size
		op.sizes = append(op.sizes, size)
		if level < len(charges)-1 {
			op.filters = append(op.filters, tensor.NewProduct(all.filters[level]))
		} else if spread != nil {
			for j := range matrices {
				matrices[j] = matrices[j].Times(spread[j])
			}
			op.first = tensor.NewProduct(matrices)
		} else {
			size = 0 // its sums go straight to the shares
		}
		op.sums = append(op.sums, make([]float64, size))
	}
	levels, err := s.curator.Transforms(s.ctx, s.grid(all.bins), requests)
	if err != nil {
		return nil, nil, err
	}
	p := &problem{operator: op}
	for _, level := range levels {
		p.observe(level, s.rows)
	}
	if op.first == nil {
		p.identity = p.weights[0]
	}
	return p, op, nil
}

// levels cuts a vector of moments up.
func (p *pyramid) levels(moments []float64) (levels [][]float64) {
	for _, size := range p.sizes {
		levels, moments = append(levels, moments[:size]), moments[size:]
	}
	return levels
}

// Apply implements operator.
func (p *pyramid) Apply(moments, shares []float64) {
	levels := p.levels(moments)
	if p.first == nil {
		copy(levels[0], shares)
	} else {
		p.first.Apply(levels[0], shares)
	}
	for i, filter := range p.filters {
		filter.Apply(levels[i+1], levels[i])
	}
}

// Adjoint implements operator.
func (p *pyramid) Adjoint(shares, moments []float64) {
	levels, last := p.levels(moments), len(p.filters)
	if p.first == nil {
		p.sums[0] = shares
	}
	copy(p.sums[last], levels[last])
	for i, filter := range slices.Backward(p.filters) {
		filter.Adjoint(p.sums[i], p.sums[i+1])
		floats.Add(p.sums[i], levels[i])
	}
	if p.first != nil {
		p.first.Adjoint(shares, p.sums[0])
	}
}

// denoised returns shares to start from. Each level is projected onto the simplex, which
// for these features is the l1 denoising: it empties what is only noise. From the coarsest
// down, a level is then averaged with the one above. The finest level must be the shares.
func (p *pyramid) denoised(observed []float64) []float64 {
	const evenPart = 1e-4 // so that no cell is ruled out
	levels := p.levels(slices.Clone(observed))
	for _, level := range levels {
		vector.Project(level, 1)
	}
	for i, filter := range slices.Backward(p.filters) {
		above := make([]float64, filter.In())
		filter.Adjoint(above, levels[i+1])
		if sum := floats.Sum(above); sum > 0 {
			floats.AddScaled(levels[i], 1/sum, above)
			floats.Scale(0.5, levels[i])
		}
	}
	floats.AddConst(evenPart/float64(len(levels[0])), levels[0])
	return levels[0]
}
