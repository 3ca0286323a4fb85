package curator_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

// heap is a Counter of a table whose rows all have the code zero.
type heap struct {
	count.Counter
	rows  int64
	asked int
}

func (h *heap) Nodes(_ context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error) {
	h.asked++
	onPath := map[partition.Node]int64{partition.Root: h.rows}
	for node := partition.Root; !tree.IsLeaf(node); {
		node, _ = tree.Children(node)
		onPath[node] = h.rows
	}
	counts := make([]int64, len(nodes))
	for i, node := range nodes {
		counts[i] = onPath[node]
	}
	return counts, nil
}

func (h *heap) Crowded(ctx context.Context, tree *partition.Tree, nodes []partition.Node, _, _ int64) ([]int64, error) {
	return h.Nodes(ctx, tree, nodes)
}

func epsilon(t *testing.T, text string) privacy.Budget {
	t.Helper()
	e, err := privacy.ParseEpsilon(text)
	if err != nil {
		t.Fatal(err)
	}
	return privacy.Budget{Epsilon: e}
}

var line = partition.OfColumn(0, codec.Domain{Top: math.MaxUint64, Ordered: true})

func TestOverspendingIsRefusedBeforeCounting(t *testing.T) {
	counter := &heap{rows: 5}
	c, tenth := curator.Within(counter, curator.ExactNoise(), epsilon(t, "1")), privacy.Charge{Budget: epsilon(t, "0.1")}
	if _, err := c.Counts(t.Context(), partition.NewTree(line), privacy.Charge{}); err == nil {
		t.Error("counted for free")
	}
	for range 10 {
		if _, err := c.Counts(t.Context(), partition.NewTree(line), tenth); err != nil {
			t.Fatal(err)
		}
	}
	_, countErr := c.Counts(t.Context(), partition.NewTree(line), tenth)
	_, growErr := c.Grow(t.Context(), line, tenth)
	if countErr == nil || growErr == nil || counter.asked != 10 || len(c.Receipt().Spending) != 10 {
		t.Errorf("past the budget: %v, %v, after %d questions", countErr, growErr, counter.asked)
	}
}

// This ties Grow to the formula that the next test maximises. It fails by chance
// with probability at most 1e-9.
func TestGrowSplitsWithTheStatedProbabilities(t *testing.T) {
	const rows, bias, deepest = 9, 2, 9
	budget := epsilon(t, "1.5")
	probabilities, reach := make([]float64, deepest+1), 1.0
	for depth := range deepest {
		split := math.Exp(privacytest.LogChanceOfSplit(0.5, max(-bias, rows-int64(depth)*bias), true))
		probabilities[depth], reach = reach*(1-split), reach*split
	}
	probabilities[deepest] = reach
	for name, noise := range map[string]curator.Noise{"exact": curator.ExactNoise(), "halved": privacytest.HalfNoise{Noise: curator.ExactNoise()}} {
		depths := make([]int, deepest+1)
		for range 20_000 {
			tree, _ := curator.Within(&heap{rows: rows}, noise, budget).Grow(t.Context(), line, privacy.Charge{Budget: budget})
			depth := 0
			for node := partition.Root; !tree.IsLeaf(node); depth++ {
				node, _ = tree.Children(node)
			}
			depths[min(depth, deepest)]++
		}
		if stattest.Fits(depths, probabilities, 1e-9) != (name == "exact") {
			t.Errorf("%s noise: depths %v, expected shares %v", name, depths, probabilities)
		}
	}
}

// worstSplitLoss maximises what one added row can do to the splits on a path of
// any length, over all the counts that the path could have.
func worstSplitLoss(t *testing.T, budget privacy.Budget) float64 {
	rate, err := privacy.LaplaceRate(budget.Epsilon, 3)
	if err != nil {
		t.Fatal(err)
	}
	a, _ := rate.Rat().Float64()
	bias := rate.HalfLife()
	// worst[i] is the most lost from a cell whose score is at most i-bias, downwards.
	worst := make([]float64, 40*bias)
	for i := range int64(len(worst)) {
		worst[i] = privacytest.LogChanceOfSplit(a, i-bias+1, true) - privacytest.LogChanceOfSplit(a, i-bias, true)
		if i >= bias {
			worst[i] += worst[i-bias]
		}
		worst[i] = max(worst[i], worst[max(0, i-1)])
	}
	return worst[len(worst)-1] / budget.Epsilon.Float64()
}

func TestSplitsNeverLoseMoreThanTheirCharge(t *testing.T) {
	for text, want := range map[string]float64{"0.15": 0.8659, "0.5": 0.8186, "1.5": 0.7772} {
		if got := worstSplitLoss(t, epsilon(t, text)); math.Abs(got-want) > 1e-4 {
			t.Errorf("ε=%s: the worst path loses %.4f of it, want %v", text, got, want)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		budget := epsilon(t, "100").Split(1, int(math.Pow(10, 4.5*random.Float64())))[0]
		if got := worstSplitLoss(t, budget); got > 1 {
			t.Errorf("ε=%v: the worst path loses %v times that", budget, got)
		}
	}
}
