package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/release"
)

// An expansion writes a kernel as a sum of products of features, each a product of one
// function of every column. The kernel's distance is then one between moments.
type expansion struct {
	basis       feature.Basis
	left, right feature.Factor
	// weight returns a feature's weight in the kernel, given the scale it is measured at.
	weight func(scale float64) float64
	// pieces is the number along an axis that the kernel needs.
	pieces int
	// curvature bounds the second derivative of the kernel's features, and tail the
	// length of those left out.
	curvature, tail float64
}

// maxProductCells keeps a step of the fit to a few hundredths of a second.
const maxProductCells = 1 << 19

func (s *study) fitExpansion(e expansion) (match, error) {
	shape := feature.NewProducts(e.basis, e.left, e.right)
	sums, err := s.curator.Sums(s.ctx, shape, charge("moments", s.budget))
	if err != nil {
		return match{}, err
	}
	d := float64(s.dimensions())
	c := s.evenCells(min(e.pieces, int(math.Pow(maxProductCells, 1/d))-2))
	var matrices []tensor.Matrix
	for _, a := range c {
		matrices = append(matrices, meansOver(a, e.basis))
	}
	product := tensor.NewProduct(matrices)
	p := &problem{operator: product, observed: make([]float64, product.Out()), variance: make([]float64, product.Out()), weights: make([]float64, product.Out())}
	for i, sum := range sums.Counts {
		left, right, moment := e.left.Terms[i/len(e.right.Terms)], e.right.Terms[i%len(e.right.Terms)], 0
		for _, pick := range slices.Concat(left.Picks, right.Picks) {
			moment = moment*e.basis.Size() + pick
		}
		divisor := left.Scale * right.Scale * s.rows
		p.observed[moment], p.variance[moment], p.weights[moment] = sum/divisor, sums.Variance/(divisor*divisor), e.weight(left.Scale*right.Scale)
	}
	shares := c.even()
	fitted, err := s.fitCells(c, p, shares)
	if err != nil {
		return fitted, err
	}
	// This covers the table of functions, the rounding of coordinates and the means over pieces.
	interpolation := 5e-7 * d * (1 + e.curvature)
	bound := s.momentError(p, shares, 1) + 2*e.tail + shape.Rounding() + interpolation
	fitted.Certificate = certificate.OfDistribution(s.schema.Domains(), release.MMD, bound)
	return fitted, nil
}

// meansOver returns each function's mean over each piece, so that the fitted moments are
// those of the measure that is sampled.
func meansOver(a axis, basis feature.Basis) tensor.Matrix {
	const mostPoints = 256
	means, values := make([][]float64, len(a.starts)), make([]float64, basis.Size())
	for i := range means {
		means[i] = make([]float64, basis.Size())
		points := min(a.codes(i), mostPoints)
		for k := 0.5; k < points; k++ {
			basis.At(values, a.place(i, k/points))
			floats.AddScaled(means[i], 1/points, values)
		}
	}
	return tensor.Dense(basis.Size(), len(means), func(function, piece int) float64 { return means[piece][function] })
}

// terms lists the products over some columns. For each function that a term may take next,
// given those that it has, factor returns what its scale is multiplied by; else zero.
func terms(columns, functions int, factor func(picks []int, next int) float64) []feature.Term {
	list := []feature.Term{{Scale: 1}}
	for range columns {
		var longer []feature.Term
		for _, term := range list {
			for next := range functions {
				if f := factor(term.Picks, next); f != 0 {
					longer = append(longer, feature.Term{Scale: term.Scale * f, Picks: append(slices.Clip(term.Picks), next)})
				}
			}
		}
		list = longer
	}
	return list
}
