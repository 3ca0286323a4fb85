package curator

import "github.com/moraine/moraine/internal/noise"

// Noise is where exact answers become noisy ones. A release always uses
// ExactNoise. The interface lets the privacy tests stand at that point, to record
// what passes, replay it, and plant faults.
type Noise interface {
	// Laplace adds independent discrete Laplace noise to each value, in place.
	Laplace(query Query, values []int64)
}

// A Query describes one batch of values on their way to the noise.
type Query struct {
	Kind   Kind
	Charge int // the index in Spending of the charge that pays for it
	Rate   noise.Rate
}

// A Kind says what a mechanism gets to see of the noisy values.
type Kind uint8

const (
	// Counts are released as they are.
	Counts Kind = iota
	// Splits are released only as above zero or not.
	Splits
)

type exactNoise struct {
	source *noise.Source
}

// ExactNoise returns the real noise, freshly keyed by the operating system.
func ExactNoise() Noise { return exactNoise{noise.NewSource()} }

func (n exactNoise) Laplace(query Query, values []int64) {
	for i, value := range values {
		values[i] = n.source.AddLaplace(value, query.Rate)
	}
}
