package release

import (
	"math"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/anchors"
	"github.com/moraine/moraine/internal/query/target"
)

// The types here are part of the file's format. All that they hold is public or noisy.

// A Method names a way to model a table.
type Method string

// The distances that a certificate may bound.
const (
	W1 = "w1"
	// The mean total variation of the 2-way marginals, or of a lone column.
	TV2, TV1 = "tv2", "tv1"
	// The maximum mean discrepancy in the kernel that moments were matched for.
	MMD = "mmd"
)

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

// isValid reports whether a stored certificate makes sense.
func (c Certificate) isValid(s anchors.Space) bool {
	return (c.Distance == W1 || c.Distance == TV2 || c.Distance == TV1 || c.Distance == MMD && c.OfDistribution) &&
		c.Bound >= 0 && c.Bound <= c.Diameter(s) && c.Confidence > 0 && c.Confidence < 1
}

// A Discovery says what was discovered. All of it is public or noisy.
type Discovery struct {
	// Columns are those that the schema left open.
	Columns []string `json:"columns"`
	// Delta is the part of the release's δ that was set aside for finding values.
	Delta privacy.Delta `json:"delta"`
	// Lost lists the columns whose values could not be found.
	Lost []Loss `json:"lost,omitempty"`
}

// A Loss is a column that was left out, or kept as little more than missing or not.
type Loss struct {
	Column string `json:"column"`
	Reason Reason `json:"reason"`
}

// A Reason is why a column's values could not be found.
type Reason string

// Only with MostlyMissing is the column kept.
const (
	RareValues     Reason = "rare_values"
	NeedsDelta     Reason = "needs_delta"
	AmbiguousDates Reason = "ambiguous_dates"
	AmbiguousMarks Reason = "ambiguous_marks"
	MostlyMissing  Reason = "mostly_missing"
)

// DiscoveryStep names discovery's charges.
const DiscoveryStep = "discovery"

// A MomentFit says how well moments were matched.
type MomentFit struct {
	// Target has all its parameters filled in.
	Target   target.Target `json:"target"`
	Adaptive bool          `json:"adaptive,omitempty"`
	// Family names the kind of moments, for a person to read, and Count is their number.
	Family string `json:"family"`
	Count  int    `json:"count"`
	// Residual is the distance from the fitted moments to the noisy ones, in the family's
	// own norm. Noise is what the true moments' is expected to be.
	Residual float64 `json:"residual"`
	Noise    float64 `json:"noise"`
	// Gap bounds how much lower a longer search could have brought the Residual.
	Gap float64 `json:"gap"`
}
