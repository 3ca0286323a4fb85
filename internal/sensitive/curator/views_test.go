package curator_test

import (
	"context"
	"math"
	"testing"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
)

func (patterned) Scatter(_ context.Context, scatter *view.Scatter) ([]int64, error) {
	sums := make([]int64, scatter.Size())
	for i := range sums {
		sums[i] = int64(rowsIn(i)) * int64(view.Units(0, 0))
	}
	return sums, nil
}

func TestViewsGetTheNoiseThatWasPaidFor(t *testing.T) {
	const lines, size = 181, 1 << 14
	gaussian := func(x float64) float64 { return math.Erfc(-x/2.5/math.Sqrt2) / 2 }
	laplace := func(x float64) float64 { // one row moves the sums by 1 + 180/√2 in all
		return 0.5 + math.Copysign(0.5-math.Exp(-math.Abs(x)*64/(1+(lines-1)/math.Sqrt2))/2, x)
	}
	for _, c := range []struct {
		budget privacy.Budget
		atMost func(float64) float64
	}{{epsilon(t, "64"), laplace}, {concentrated(t, "0.08"), gaussian}} {
		keeper, scatter := curator.Within(patterned{}, curator.ExactNoise(), c.budget), &view.Scatter{Lines: make([]view.Line, lines)}
		sums, err := keeper.Scatter(t.Context(), scatter, privacy.Charge{Budget: c.budget})
		if err != nil {
			t.Fatal(err)
		}
		checkNoise(t, "a scatter at "+c.budget.String(), sums.Counts[:size], c.atMost)
		if _, err := keeper.Scatter(t.Context(), scatter, privacy.Charge{Budget: c.budget}); err == nil {
			t.Error("measured past the budget")
		}
	}

	charge, groups := privacy.Charge{Budget: concentrated(t, "0.08")}, make([]int32, size)
	for cell := range groups {
		groups[cell] = int32(cell)
	}
	census, _ := curator.Within(patterned{}, curator.ExactNoise(), charge.Budget).Census(t.Context(), grid.Grid{{Size: size}})
	if _, err := census.Groups(groups[1:], charge); err == nil {
		t.Error("a cell without a group was accepted")
	}
	table, err := census.Groups(groups, charge)
	if err != nil {
		t.Fatal(err)
	}
	checkNoise(t, "groups", table.Counts, gaussian)
	if _, err := census.Groups(groups, charge); err == nil {
		t.Error("measured past the budget")
	}
}

// oneCell is a Counter whose rows are all in the first of two cells.
type oneCell struct {
	count.Counter
	rows int64
}

func (c oneCell) Tables(context.Context, []grid.Grid) ([][]int64, error) {
	return [][]int64{{c.rows, 0}}, nil
}

// scoreKeeper notes the score of each selection's first candidate.
type scoreKeeper struct {
	curator.Noise
	scores *[]int64
}

func (k scoreKeeper) Select(_ curator.Query, candidates []noise.Candidate, _ func(int32) bool) (noise.Candidate, bool) {
	*k.scores = append(*k.scores, candidates[0].Score)
	return candidates[0], true
}

func TestNoDiscountLetsARowMoveAScoreTooFar(t *testing.T) {
	family, budget := halvings(t, 1, 1).Family(grid.Scope{{Rung: 1}}), epsilon(t, "1")
	for discount := range 256 {
		guess := curator.Guess{Family: family, Sample: []int32{1, 0}, RowsPerSample: 3 + float64(discount*37%256)/256, Penalties: []float64{1.3}, Discount: uint8(discount)}
		var scores []int64
		for rows := range int64(9) {
			ranking, _ := curator.Within(oneCell{rows: rows}, scoreKeeper{scores: &scores}, budget).Rank(t.Context(), []curator.Guess{guess})
			ranking.Pick([]bool{true}, nil, privacy.Charge{Budget: budget})
		}
		for i := range 8 {
			if change := scores[i+1] - scores[i]; max(change, -change) > 256 || scores[8]-scores[7] != int64(256-discount) {
				t.Fatalf("with the discount %d, the scores are %v", discount, scores)
			}
		}
	}
}
