package moments

import (
	"math"

	"github.com/moraine/moraine/internal/query/feature"
)

// fitPolynomial serves the kernel ((1 + x·y/d)/2)^p. By the multinomial theorem its
// features are the monomials up to the degree p, whose length is 1 at a corner.
func fitPolynomial(s *study) (match, error) {
	d, degree := s.dimensions(), s.target.Degree
	powers := feature.NewBasis(degree+1, func(values []float64, x float64) {
		for power := range values {
			values[power] = math.Pow(x, float64(power))
		}
	})
	monomials := terms(d, degree+1, func(picks []int, power int) float64 {
		left, square := degree, 1.0
		for _, pick := range picks {
			left -= pick
		}
		for i := range power { // a binomial coefficient, which is zero past the degree
			square *= float64(max(0, left-i)) / float64((i+1)*d)
		}
		if len(picks) == 0 {
			square /= math.Exp2(float64(degree))
		}
		return math.Sqrt(square)
	})
	return s.fitExpansion(expansion{
		basis: powers, left: feature.Factor{Terms: []feature.Term{{Scale: 1}}, Longest: 1},
		right:  feature.Factor{Columns: s.columns, Terms: monomials, Longest: 1},
		weight: func(scale float64) float64 { return scale * scale }, pieces: max(32, 4*degree),
		curvature: float64(degree * degree),
	})
}
