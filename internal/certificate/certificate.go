// Package certificate bounds how far a release's own rows are from the real table,
// in a way that may be published. See docs/certificates.md.
package certificate

import (
	"math"

	"github.com/moraine/moraine/internal/query/anchors"
)

// The distances that a certificate may bound.
const (
	W1 = "w1"
	// The mean total variation of the 2-way marginals, or of a lone column.
	TV2, TV1 = "tv2", "tv1"
	// The maximum mean discrepancy in the kernel that moments were matched for.
	MMD = "mmd"
)

// Confidence is the probability, over the noise, that a bound holds.
const Confidence = 0.95

// A Certificate says that a distance is at most a bound.
type Certificate struct {
	Distance   string  `json:"distance"`
	Bound      float64 `json:"bound"`
	Confidence float64 `json:"confidence"`
	// Paid is set if part of the budget went to it.
	Paid bool `json:"paid"`
	// OfDistribution is set if it is about the fitted measure, and not the release's rows.
	OfDistribution bool `json:"of_distribution,omitempty"`
}

// Diameter returns the largest that the distance can be, between any two tables.
func (c Certificate) Diameter(s anchors.Space) float64 {
	switch c.Distance {
	case W1:
		return s.Diameter()
	case MMD: // the kernels lie from 0 to 1
		return math.Sqrt2
	}
	return 1
}

// IsValid reports whether a stored certificate makes sense.
func (c Certificate) IsValid(s anchors.Space) bool {
	return (c.Distance == W1 || c.Distance == TV2 || c.Distance == TV1 || c.Distance == MMD && c.OfDistribution) &&
		c.Bound >= 0 && c.Bound <= c.Diameter(s) && c.Confidence > 0 && c.Confidence < 1
}

// bounding returns the certificate for fixed + total/rows, where total is bounded
// above and rows below. The bound is rounded up, by far more than the floats' error.
func bounding(s anchors.Space, distance string, paid bool, fixed, total, rows float64) *Certificate {
	c := &Certificate{Distance: distance, Confidence: Confidence, Paid: paid}
	if c.Bound = c.Diameter(s); rows > 0 {
		bound := (fixed + max(total, 0)/rows) * (1 + 1e-7)
		if bound > 0 {
			digits := math.Pow10(2 - int(math.Floor(math.Log10(bound))))
			bound = math.Ceil(bound*digits) / digits
		}
		c.Bound = min(c.Bound, bound)
	}
	return c
}

// OfDistribution returns the free certificate that a fitted measure is within a bound.
func OfDistribution(s anchors.Space, distance string, bound float64) *Certificate {
	c := bounding(s, distance, false, bound, 0, 1)
	c.OfDistribution = true
	return c
}
