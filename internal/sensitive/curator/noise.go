package curator

import (
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/noise"
)

// Noise is where exact answers become noisy ones. A release always uses
// ExactNoise. The interface lets the privacy tests stand at that point, to record
// what passes, replay it, and plant faults.
type Noise interface {
	// Add adds independent noise to each value, in place.
	Add(query Query, values []int64)
	// Select picks among candidates, as noise.Source.Select does.
	Select(query Query, candidates []noise.Candidate, feasible func(id int32) bool) (noise.Candidate, bool)
}

// A Query describes one batch of values on their way to the noise.
type Query struct {
	Kind   Kind
	Charge int // the index in the Receipt of the charge that pays for it
	// Sensitivity is how far one row moves the values in total. Among Sums it is how far in
	// Euclidean length, and among Scores and Thresholds how far it moves each one.
	Sensitivity privacy.Sensitivity
	Rate        noise.Rate  // of Laplace noise, or of a selection
	Sigma       noise.Sigma // of Gaussian noise
}

// A Kind says what a mechanism gets to see of the noisy values.
type Kind uint8

const (
	// Counts get Laplace noise, and are released as they are.
	Counts Kind = iota
	// GaussianCounts get Gaussian noise, and are released as they are.
	GaussianCounts
	// Splits get Laplace noise, and are released only as above zero or not.
	Splits
	// Scores are released only as the one candidate selected.
	Scores
	// Thresholds get Laplace noise, and are released only as the first of the later
	// values that reaches the first.
	Thresholds
	// Sums get Gaussian noise, and are released as they are.
	Sums
)

// IsGaussian reports whether the noise has a Sigma, and not a Rate.
func (k Kind) IsGaussian() bool { return k == GaussianCounts || k == Sums }

type exactNoise struct {
	source *noise.Source
}

// ExactNoise returns the real noise, freshly keyed by the operating system.
func ExactNoise() Noise { return exactNoise{noise.NewSource()} }

// valuesPerSource is enough draws to be worth a core, and a key of their own.
const valuesPerSource = 1 << 12

func (n exactNoise) Add(query Query, values []int64) {
	parallel.Stretches(len(values), valuesPerSource, func(first, end int) {
		source := n.source
		if first > 0 { // a Source serves one core at a time
			source = noise.NewSource()
		}
		for i := first; i < end; i++ {
			if query.Kind.IsGaussian() {
				values[i] = source.AddGaussian(values[i], query.Sigma)
			} else {
				values[i] = source.AddLaplace(values[i], query.Rate)
			}
		}
	})
}

func (n exactNoise) Select(query Query, candidates []noise.Candidate, feasible func(int32) bool) (noise.Candidate, bool) {
	return n.source.Select(candidates, query.Rate, feasible)
}
