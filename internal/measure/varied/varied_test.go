package varied

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
)

// bits has even rows of three columns, of which the first two are equal.
type bits struct{}

func (bits) Sample(_ context.Context, rows int64, seed uint64, emit func([]uint64) error) error {
	var codes []uint64
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(int(rows)) {
		codes = append(codes, uint64(i%2), uint64(i%2), uint64(i/2%2))
	}
	return emit(codes)
}

// spreads returns how the first column's mean varies between draws, and its correlation with the last.
func spreads(t *testing.T, s measure.Sampler) (ofMean, ofCorrelation float64) {
	var means, correlations []float64
	for seed := range uint64(60) {
		var first, last []float64
		s.Sample(t.Context(), 2500, seed, func(codes []uint64) error {
			for row := range slices.Chunk(codes, 3) {
				if first, last = append(first, float64(row[0])), append(last, float64(row[2])); row[0] != row[1] {
					t.Fatal("a row was changed")
				}
			}
			return nil
		})
		means, correlations = append(means, stat.Mean(first, nil)), append(correlations, stat.Correlation(first, last, nil))
	}
	return stat.StdDev(means, nil), stat.StdDev(correlations, nil)
}

func TestIndependentRowsVaryAsASampleDoes(t *testing.T) {
	if ofMean, ofCorrelation := spreads(t, Independent{Sampler: bits{}, Columns: 3}); math.Abs(ofMean-0.01) > 0.003 || math.Abs(ofCorrelation-0.02) > 0.006 {
		t.Errorf("the spreads are %v and %v", ofMean, ofCorrelation)
	}
}

func TestShakingMovesRelationsAndNotSingleColumns(t *testing.T) {
	domains := slices.Repeat([]codec.Domain{{Top: 1, Ordered: true}}, 3)
	if ofMean, ofCorrelation := spreads(t, Shaken{Sampler: bits{}, Domains: domains, Strength: 0.1}); ofMean > 0.012 || ofCorrelation < 0.1 || ofCorrelation > 0.3 {
		t.Errorf("the spreads are %v and %v", ofMean, ofCorrelation)
	}
}
