package moments

import (
	"math"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// fitChebyshev serves W1 and smooth queries. A Chebyshev polynomial of x is a cosine of
// the angle arccos x, so rows are binned by angle and the counts get a cosine transform.
// A function with k derivatives has coefficients that fall as the k-th power of the
// frequency, and the fit weighs the moments' errors by that.
func fitChebyshev(s *study) (match, error) {
	order, d := float64(max(1, s.target.Order)), s.dimensions()
	side := chebyshevSide(s.signal(), order, d)
	c, transform, shape := s.chebyshevMoments(side, order)
	frequencies := transform.frequencies()
	sums, err := s.curator.Transforms(s.ctx, s.grid(c), []curator.TransformRequest{{Transform: shape, Charge: charge("moments", s.budget)}})
	if err != nil {
		return match{}, err
	}
	p := &problem{operator: transform}
	p.observe(sums[0], s.rows)
	for i := range p.observed {
		p.observed[i] /= shape.Weight(i)
		p.variance[i] /= shape.Weight(i) * shape.Weight(i)
	}
	weigh := func(order float64) {
		p.weights[0] = 0 // the constant's moment is always 1
		for i, frequency := range frequencies[1:] {
			p.weights[i+1] = math.Pow(frequency, -2*order)
		}
	}
	weigh(order)
	shares := c.even()
	fitted, err := s.fitCells(c, p, shares)
	if err != nil {
		return fitted, err
	}

	weigh(1)
	longest, total := transform.longest(p.weights)
	bound := s.momentError(p, shares, longest) + shape.Rounding()*total + angleError(c, side)
	fitted.Certificate = certificate.OfDistribution(s.schema.Domains(), release.W1, bound/2) // from [-1, 1] to [0, 1]
	return fitted, nil
}

// chebyshevMoments returns the cells, the transform of their shares, and that of their counts.
func (s *study) chebyshevMoments(side int, order float64) (cells, *cosines, *feature.Transform) {
	d := s.dimensions()
	c, angles, matrices := make(cells, d), make([][]int, d), make([]tensor.Matrix, d)
	for j := range c {
		c[j], angles[j] = angleAxis(s.top(j), side)
	}
	transform := newCosines(side, angles)
	for j := range c {
		matrices[j] = tensor.Dense(side, len(angles[j]), func(degree, i int) float64 { return transform.at(degree, angles[j][i]) })
	}
	// Scaling each moment by the fourth root of its weight in the fit gives the least error.
	frequencies := transform.frequencies()
	scales := make([]float64, len(frequencies))
	for i, frequency := range frequencies[1:] {
		scales[i+1] = math.Pow(frequency/frequencies[1], -order/2)
	}
	return c, transform, feature.NewTransform(matrices, scales)
}

// chebyshevSide returns the number of cells along an axis. Binning a smooth density costs
// the square of the cells' width at any order, so no order above 2 makes them wider.
func chebyshevSide(signal, order float64, d int) int {
	side := 2 * math.Pow(signal, 1/float64(max(d, 2)))
	if order == 1 && d == 1 {
		side = signal / 2
	} else if order == 1 {
		side *= 0.75
	}
	return quickSize(roundWithin(math.Floor(side), 4, min(1<<11, int(math.Exp2(18/float64(d))))))
}

// angleAxis cuts a column at equal steps of arccos(-x). It also returns which of those
// cells each piece is, because some may hold no code.
func angleAxis(top uint64, side int) (a axis, angles []int) {
	a.top = top
	for i := range side {
		edge := (1 - math.Cos(math.Pi*float64(i)/float64(side))) / 2
		start := codeAt(edge, top)
		if float64(start) < edge*float64(top) {
			start++
		}
		if last := len(angles) - 1; last >= 0 && start == a.starts[last] {
			angles[last] = i
		} else {
			a.starts, angles = append(a.starts, start), append(angles, i)
		}
	}
	return a, angles
}

// angleError bounds what the cells add to W1. The moments speak of cells that are even in
// angle. Real rows lie anywhere in theirs, and the measure is even in codes.
func angleError(c cells, side int) float64 {
	width, square := math.Pi/float64(side), 0.0
	anywhere := width / math.Sqrt(3)
	for _, a := range c {
		shift := min(anywhere, 2/float64(a.top)+width*width/8)
		square += shift * shift
	}
	return anywhere*math.Sqrt(float64(len(c))) + math.Sqrt(square)
}
