package curator_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

func (patterned) Sums(_ context.Context, shape feature.Rowwise) ([]feature.Sum, error) {
	sums := make([]feature.Sum, shape.Scale().Size)
	for i := range sums {
		sums[i] = feature.SumOf(int64(rowsIn(i)) * feature.HatUnit)
	}
	return sums, nil
}

func TestEverySumGetsTheNoiseThatWasPaidFor(t *testing.T) {
	const size = 1 << 14
	gaussian := func(x float64) float64 { return math.Erfc(-x/2.5/math.Sqrt2) / 2 }
	ridge, tree := feature.Ridge{Direction: []float64{1}, Low: -1, High: 1, Intervals: size/4 - 1}, partition.NewTree(line)
	one, four := concentrated(t, "0.08"), concentrated(t, "0.32") // four ridges are twice as long as one
	keeper := curator.Within(patterned{}, curator.ExactNoise(), four.Plus(one).Plus(one))

	hats, err := keeper.Sums(t.Context(), feature.NewRidges([]int{0}, []feature.Ridge{ridge, ridge, ridge, ridge}), privacy.Charge{Budget: four})
	if err != nil {
		t.Fatal(err)
	}
	checkNoise(t, "hats", hats.Counts, gaussian)

	cells := grid.Grid{{Size: size}}
	request := []curator.TransformRequest{{Transform: feature.NewTransform([]tensor.Matrix{tensor.Identity(size)}, nil), Charge: privacy.Charge{Budget: one}}}
	levels, err := keeper.Transforms(t.Context(), cells, request)
	if err != nil || math.Abs(levels[0].Variance-6.25) > 0.001 {
		t.Fatal(levels[0].Variance, err)
	}
	checkNoise(t, "a transform", levels[0].Counts, gaussian)

	for range 14 {
		tree.SplitEach(tree.Leaves())
	}
	leaves, err := keeper.TableOf(t.Context(), tree, tree.Leaves(), privacy.Charge{Budget: one})
	if err != nil {
		t.Fatal(err)
	}
	checkNoise(t, "leaves", leaves.Counts, gaussian)

	if _, err := keeper.Transforms(t.Context(), cells, request); err == nil {
		t.Error("measured past the budget")
	}
	request[0].Charge.Budget = epsilon(t, "1")
	if _, err := curator.Within(patterned{}, curator.ExactNoise(), epsilon(t, "1")).Transforms(t.Context(), cells, request); err == nil {
		t.Error("Gaussian noise was paid for in ε")
	}
}

// given is a Counter with fixed sums.
type given struct {
	count.Counter
	sums []int64
}

func (g given) Sums(context.Context, feature.Rowwise) (sums []feature.Sum, _ error) {
	for _, sum := range g.sums {
		sums = append(sums, feature.SumOf(sum))
	}
	return sums, nil
}

func twoRidges(intervals int) *feature.Ridges {
	ridge := feature.Ridge{Direction: []float64{1}, Low: -1, High: 1, Intervals: intervals}
	return feature.NewRidges([]int{0}, []feature.Ridge{ridge, ridge})
}

func TestRampsArePickedWithTheProbabilitiesThatWerePaidFor(t *testing.T) {
	// Three rows lie two intervals from where the first ridge's guess has them, and one row
	// can move a ramp by two: the scores are three sensitivities apart.
	const row = feature.HatUnit
	counter, guess, scales := given{sums: []int64{3 * row, 0, 0, 0, 3 * row, 0}}, []float64{0, 0, 3, 0, 3, 0}, []float64{1, 1, 1, 1, 1, 1}
	budget, odds := concentrated(t, "0.125"), math.Exp(1.5*512/513) // η = 1, and the sensitivity is rounded up
	for name, noise := range map[string]curator.Noise{"exact": curator.ExactNoise(), "keen": privacytest.KeenSelection{Noise: curator.ExactNoise()}} {
		counts := make([]int, 2)
		for range 10_000 {
			ramps, _ := curator.Within(counter, noise, budget).Ramps(t.Context(), twoRidges(2))
			picked, err := ramps.Pick(guess, scales, privacy.Charge{Budget: budget})
			if err != nil {
				t.Fatal(err)
			}
			counts[picked]++
		}
		if stattest.Fits(counts, []float64{odds / (1 + odds), 1 / (1 + odds)}, falseFailure) != (name == "exact") {
			t.Errorf("%s noise: picks %v", name, counts)
		}
	}
}

// scoreSpy notes the scores of a selection.
type scoreSpy struct {
	curator.Noise
	query  curator.Query
	scores [2]int64
}

func (s *scoreSpy) Select(query curator.Query, candidates []noise.Candidate, _ func(int32) bool) (noise.Candidate, bool) {
	s.query, s.scores[candidates[0].ID], s.scores[candidates[1].ID] = query, candidates[0].Score, candidates[1].Score
	return candidates[0], true
}

func TestNoGuessLetsARowMoveARampsScoreTooFar(t *testing.T) {
	const knots = 65
	random, budget := rand.New(rand.NewPCG(1, 1)), concentrated(t, "1")
	values := []float64{0, 0.01, 0.3, 1, 50, 1e9, 1e30, -1, math.NaN(), math.Inf(1)}
	for range 2000 {
		sums, guess, scales := make([]int64, 2*knots), make([]float64, 2*knots), make([]float64, 2*knots)
		few := 1 + random.IntN(len(values))
		for i := range guess {
			guess[i], scales[i] = values[random.IntN(few)], values[random.IntN(few)]
		}
		var spies [2]scoreSpy
		for i, rows := range []int64{random.Int64N(1 << random.IntN(32)), 1} {
			for first := 0; first < len(sums); first += knots {
				knot, upper := []int{0, knots - 2, random.IntN(knots - 1)}[random.IntN(3)], random.Int64N(3)*feature.HatUnit/2
				sums[first+knot], sums[first+knot+1] = sums[first+knot]+rows*(feature.HatUnit-upper), sums[first+knot+1]+rows*upper
			}
			ramps, _ := curator.Within(given{sums: sums}, &spies[i], budget).Ramps(t.Context(), twoRidges(knots-1))
			if _, err := ramps.Pick(guess, scales, privacy.Charge{Budget: budget}); err != nil {
				t.Fatal(err)
			}
		}
		for ridge, score := range spies[0].scores {
			if moved := spies[1].scores[ridge] - score; max(moved, -moved) > int64(spies[0].query.Sensitivity) || spies[0].query != spies[1].query {
				t.Fatalf("a score moved by %d, and the sensitivity is %d", moved, spies[0].query.Sensitivity)
			}
		}
	}
}

// valueSpy notes a batch of values, and adds no noise.
type valueSpy struct {
	curator.Noise
	query  curator.Query
	values []int64
}

func (s *valueSpy) Add(query curator.Query, values []int64) {
	s.query, s.values = query, slices.Clone(values)
}

// Every sum lies just below a step of the rounding, and the row adds just over a whole number
// of steps to each. So rounding adds almost 1 to every change.
func TestRoundingIsInTheSensitivity(t *testing.T) {
	const ridges, step = 1 << 14, 1 << 6 // their length is 2^29
	shape := feature.NewRidges([]int{0}, slices.Repeat([]feature.Ridge{{Direction: []float64{1}, Low: -1, High: 1, Intervals: 1}}, ridges))
	budget := concentrated(t, "1")
	var spies [2]valueSpy
	for i, hats := range [][]int64{{step - 1, step - 1}, {step - 1 + feature.HatUnit - 1, step - 1 + 1}} {
		curator.Within(given{sums: slices.Repeat(hats, ridges)}, &spies[i], budget).Sums(t.Context(), shape, privacy.Charge{Budget: budget})
	}
	var square float64
	for i, before := range spies[0].values {
		square += math.Pow(float64(spies[1].values[i]-before), 2)
	}
	const unrounded = 1 << 23
	if stated := float64(spies[0].query.Sensitivity); math.Sqrt(square) <= unrounded || stated < unrounded+math.Sqrt(2*ridges) || stated < math.Sqrt(square) {
		t.Errorf("the sums moved by %v, and the sensitivity is %v", math.Sqrt(square), stated)
	}
}
