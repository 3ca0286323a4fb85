package curator_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/junction"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

// These tests follow the real noise all the way through the curator, which the
// replay tests cannot. Each comparison fails by chance with probability at most
// 1e-10, and there are fewer than 500.
const falseFailure = 1e-10

// patterned is a Counter whose cell i holds rowsIn(i) rows, whatever is asked.
type patterned struct{ count.Counter }

func rowsIn(cell int) int32 { return int32(cell % 2 * cell % 1000) }

func (patterned) Nodes(_ context.Context, _ *partition.Tree, nodes []partition.Node) ([]int64, error) {
	counts := make([]int64, len(nodes))
	for i := range counts {
		counts[i] = int64(rowsIn(i))
	}
	return counts, nil
}

func (patterned) Tables(_ context.Context, grids []grid.Grid) (tables [][]int64, _ error) {
	for _, g := range grids {
		counts := make([]int64, g.Cells())
		for i := range counts {
			counts[i] = int64(rowsIn(i))
		}
		tables = append(tables, counts)
	}
	return tables, nil
}

// halvings returns ladders whose rungs halve the codes 0 to 2^rungs-1.
func halvings(t *testing.T, columns, rungs int) (ladders grid.Ladders) {
	var shape grid.Rungs
	for rung := range rungs + 1 {
		var starts []uint64
		for bin := range uint64(1) << rung {
			starts = append(starts, bin<<(rungs-rung))
		}
		shape.Starts = append(shape.Starts, starts)
	}
	for column := range columns {
		ladder, err := grid.NewLadder(column, codec.Domain{Top: 1<<rungs - 1, Ordered: true}, shape)
		if err != nil {
			t.Fatal(err)
		}
		ladders = append(ladders, ladder)
	}
	return ladders
}

func concentrated(t *testing.T, rho string) (budget privacy.Budget) {
	if err := budget.Rho.UnmarshalJSON([]byte(rho)); err != nil {
		t.Fatal(err)
	}
	return budget
}

// checkNoise tests the whole batch, and each stretch of it, against P(z ≤ x).
func checkNoise(t *testing.T, name string, noisy []float64, atMost func(x float64) float64) {
	edges := []float64{-4.5, -2.5, -0.5, 0.5, 2.5, 4.5, math.Inf(1)}
	probabilities := []float64{atMost(edges[0])}
	for i := 1; i < len(edges); i++ {
		probabilities = append(probabilities, atMost(edges[i])-atMost(edges[i-1]))
	}
	for _, size := range []int{len(noisy), 1 << 10} {
		for first := 0; first < len(noisy); first += size {
			counts := make([]int, len(edges))
			for i := first; i < first+size; i++ {
				bin, _ := slices.BinarySearch(edges, noisy[i]-float64(rowsIn(i)))
				counts[bin]++
			}
			if !stattest.Fits(counts, probabilities, falseFailure) {
				t.Fatalf("%s: the noise in %d cells from %d falls as %v, not as %v", name, size, first, counts, probabilities)
			}
		}
	}
}

func TestEveryCellGetsTheNoiseThatWasPaidFor(t *testing.T) {
	laplace := func(x float64) float64 {
		q := math.Exp(-0.5)
		if x < 0 {
			return math.Pow(q, math.Ceil(-x)) / (1 + q)
		}
		return 1 - math.Pow(q, math.Ceil(x))/(1+q)
	}
	gaussian := func(x float64) float64 { return math.Erfc(-x/2.5/math.Sqrt2) / 2 }
	pure := epsilon(t, "0.5")

	tree := partition.NewTree(line)
	for range 16 {
		tree.SplitEach(tree.Leaves())
	}
	leaves, err := curator.Within(patterned{}, curator.ExactNoise(), pure).Counts(t.Context(), tree, privacy.Charge{Budget: pure})
	if err != nil {
		t.Fatal(err)
	}
	var noisy []float64
	for _, count := range leaves.Counts {
		noisy = append(noisy, float64(count))
	}
	checkNoise(t, "leaves", noisy, laplace)

	family := halvings(t, 2, 8).Family(grid.Scope{{Column: 0, Rung: 8}, {Column: 1, Rung: 8}})
	for _, c := range []struct {
		budget privacy.Budget
		atMost func(float64) float64
	}{{pure, laplace}, {concentrated(t, "0.08"), gaussian}} {
		keeper, charge := curator.Within(patterned{}, curator.ExactNoise(), c.budget.Plus(c.budget)), privacy.Charge{Budget: c.budget}
		tables, err := keeper.Tables(t.Context(), []curator.TableRequest{{Grid: family.Grid(), Charge: charge}})
		if err != nil {
			t.Fatal(err)
		}
		checkNoise(t, "a table at "+c.budget.String(), tables[0].Counts, c.atMost)

		ranking, _ := keeper.Rank(t.Context(), []curator.Guess{{Family: family, Sample: make([]int32, 1<<16), Penalties: make([]float64, 64)}})
		table, err := ranking.Measure(curator.Choice{}, charge)
		if err != nil {
			t.Fatal(err)
		}
		checkNoise(t, "a ranked table at "+c.budget.String(), table.Counts, c.atMost)
		if _, err := ranking.Measure(curator.Choice{}, charge); err == nil {
			t.Errorf("%v: measured past the budget", c.budget)
		}
	}
}

func TestPickHasTheProbabilitiesThatWerePaidFor(t *testing.T) {
	ladders := halvings(t, 2, 2)
	scopes := []grid.Scope{{{Column: 0, Rung: 2}}, {{Column: 1, Rung: 2}}}
	// The true tables are 0 1 0 3, and 1 3 on the rung below.
	guesses := []curator.Guess{
		{Family: ladders.Family(scopes[0]), Sample: []int32{2, 0, 6, 0}, RowsPerSample: 0.5, Penalties: []float64{1.5, 0}, Prior: 1},
		{Family: ladders.Family(scopes[1]), Sample: []int32{0, 0, 0, 0}, Penalties: []float64{0, math.NaN()}, Prior: 3},
		{Family: ladders.Family(scopes[1]), Sample: []int32{9, 9, 9, 9}, RowsPerSample: 1, Penalties: []float64{0, 0}, Prior: 1},
	}
	weights := []float64{math.Exp(6.5 / 2), math.Exp(0), 3 * math.Exp(4.0/2), 3 * math.Exp(4.0/2), 0, 0}
	total := weights[0] + weights[1] + weights[2] + weights[3]
	for i := range weights {
		weights[i] /= total
	}
	for _, budget := range []privacy.Budget{epsilon(t, "1"), concentrated(t, "0.125")} { // η = 1
		counts := make([]int, len(weights))
		for range 20_000 {
			ranking, _ := curator.Within(patterned{}, curator.ExactNoise(), budget).Rank(t.Context(), guesses)
			choice, err := ranking.Pick([]bool{true, true, false}, junction.NewLimit(ladders, scopes, 100), privacy.Charge{Budget: budget})
			if err != nil {
				t.Fatal(err)
			}
			counts[2*choice.Guess+choice.Member]++
		}
		if !stattest.Fits(counts, weights, falseFailure) {
			t.Errorf("%v: picks %v, expected shares %v", budget, counts, weights)
		}
	}
}

// steady is a Counter whose occupancy is 0, 5 and 10 rows after one, two and three steps.
type steady struct{ count.Counter }

func (steady) Occupancy(context.Context, *partition.Partition, int64, int) ([]int64, error) {
	return []int64{0, 5, 10}, nil
}

func TestDepthHasTheProbabilitiesThatWerePaidFor(t *testing.T) {
	budget, q := epsilon(t, "0.6"), math.Exp(-0.3)
	probabilities := make([]float64, 4)
	for z := int64(-150); z <= 150; z++ {
		going := math.Pow(q, math.Abs(float64(z))) * (1 - q) / (1 + q)
		for depth, total := range []int64{0, 5} { // it stops if total + noise > 6 + z - 1
			stops := going * math.Exp(privacytest.LogChanceOfSplit(0.3, total-5-z, true))
			probabilities[depth+1], going = probabilities[depth+1]+stops, going-stops
		}
		probabilities[3] += going
	}
	for name, noise := range map[string]curator.Noise{"exact": curator.ExactNoise(), "halved": privacytest.HalfNoise{Noise: curator.ExactNoise()}} {
		counts := make([]int, 4)
		for range 30_000 {
			depth, _ := curator.Within(steady{}, noise, budget).Depth(t.Context(), line, 1, 6, 3, privacy.Charge{Budget: budget})
			counts[depth]++
		}
		if stattest.Fits(counts, probabilities, falseFailure) != (name == "exact") {
			t.Errorf("%s noise: depths %v, expected shares %v", name, counts, probabilities)
		}
	}
}

func TestOnlyDistinctLeavesAreCounted(t *testing.T) {
	tree, budget := partition.NewTree(line), epsilon(t, "1")
	tree.SplitEach(tree.Leaves())
	for _, nodes := range [][]partition.Node{{0, 1}, {1, 1}} {
		if _, err := curator.Within(patterned{}, curator.ExactNoise(), budget).CountsOf(t.Context(), tree, nodes, privacy.Charge{Budget: budget}); err == nil {
			t.Errorf("counted %v, which overlap", nodes)
		}
	}
}

// A long batch is shared among cores. At this scale, two draws are equal or one is zero
// less than once in five million runs.
func TestNoPartOfALongBatchIsSkippedOrRepeated(t *testing.T) {
	sigma, _ := noise.NewSigma(1 << 48)
	values := make([]int64, 13_000)
	curator.ExactNoise().Add(curator.Query{Kind: curator.GaussianCounts, Sigma: sigma}, values)
	if slices.Sort(values); slices.Contains(values, 0) || len(slices.Compact(values)) != 13_000 {
		t.Error("some values got no noise, or the same")
	}
}
