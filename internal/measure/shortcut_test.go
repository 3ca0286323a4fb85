package measure

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec"
)

func TestAShortcutFindsTheSameCodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var pieces Pieces
	for start := uint64(0); start < 3000; start += 1 + random.Uint64N(5) {
		pieces.Starts, pieces.Weights = append(pieces.Starts, start), append(pieces.Weights, math.Exp(-20*random.Float64()))
	}
	profile, _ := NewProfile(pieces, codec.Domain{Top: 3000, Ordered: true})
	quick, whole := profile.shortcutFor(1e6), profile.Whole()
	fractions, got, want := make([]float64, 1000), make([]uint64, 1000), make([]uint64, 1000)
	for range 100 {
		for _, span := range profile.Cut(&whole, 1+random.Uint64N(3000)) {
			newRandom(random.Uint64(), 0, 0).stratify(fractions[2:])
			fractions[1] = 1
			quick.quantiles(profile, &span, fractions, got)
			if profile.quantiles(&span, fractions, want); quick == nil || !slices.Equal(got, want) {
				t.Fatalf("the codes differ in %v", span)
			}
		}
	}
}
