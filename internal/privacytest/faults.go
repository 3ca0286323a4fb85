package privacytest

import (
	"math/big"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/noise"
)

// HalfNoise is a planted fault: noise of half the scale that was paid for.
type HalfNoise struct{ curator.Noise }

// Laplace implements curator.Noise.
func (f HalfNoise) Laplace(query curator.Query, values []int64) {
	query.Rate, _ = noise.NewRate(new(big.Rat).Mul(query.Rate.Rat(), big.NewRat(2, 1)))
	f.Noise.Laplace(query, values)
}

// SkipEmpty is a planted fault: cells without rows get no noise, as when a GROUP BY
// returns only the groups that exist.
type SkipEmpty struct{ curator.Noise }

// Laplace implements curator.Noise.
func (f SkipEmpty) Laplace(query curator.Query, values []int64) {
	skipEmpty(values, func(present []int64) { f.Noise.Laplace(query, present) })
}

func skipEmpty(values []int64, addNoise func([]int64)) {
	var present []int64
	for _, value := range values {
		if value != 0 {
			present = append(present, value)
		}
	}
	addNoise(present)
	for i, value := range values {
		if value != 0 {
			values[i], present = present[0], present[1:]
		}
	}
}
