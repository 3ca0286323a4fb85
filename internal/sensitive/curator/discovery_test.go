package curator_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

func (patterned) Classes(context.Context, int, kind.Rule) ([]int64, error) {
	counts := make([]int64, 1<<12)
	for i := range counts {
		counts[i] = int64(rowsIn(i))
	}
	return counts, nil
}

func TestEveryClassGetsTheNoiseThatWasPaidFor(t *testing.T) {
	budget := concentrated(t, "0.08")
	table, err := curator.Within(patterned{}, curator.ExactNoise(), budget).Classes(t.Context(), 0, kind.Rule{}, privacy.Charge{Budget: budget})
	if err != nil {
		t.Fatal(err)
	}
	checkNoise(t, "classes", table.Counts, func(x float64) float64 { return math.Erfc(-x/2.5/math.Sqrt2) / 2 })
}

// loners is a Counter of many texts, each of which has the same few rows.
type loners struct {
	count.Counter
	rows int64
}

const lonerCount = 40_000

func (l loners) Values(_ context.Context, _, floor int, pick func([]int64) []int) (values []string, _ error) {
	const batch = lonerCount / 4
	for first := 0; first < lonerCount && l.rows > int64(floor); first += batch {
		for _, place := range pick(slices.Repeat([]int64{l.rows}, batch)) {
			values = append(values, fmt.Sprint(first+place))
		}
	}
	return values, nil
}

// loudNoise lifts every count over any threshold.
type loudNoise struct{ curator.Noise }

func (loudNoise) Add(_ curator.Query, values []int64) {
	for i := range values {
		values[i] += 1 << 40
	}
}

// The δ is far above what a release allows, so that passes can be counted. Each of two
// columns may let each of a person's three texts pass with a sixth of it. A text that the person brings into view has up to six rows.
func TestATextThatOnePersonBringsIntoViewPassesNoMoreOftenThanDelta(t *testing.T) {
	var delta privacy.Delta
	delta.UnmarshalJSON([]byte("0.06"))
	for _, budget := range []privacy.Budget{epsilon(t, "0.2"), concentrated(t, "0.1")} {
		passes := func(rows int64, noise curator.Noise) (low, high float64) {
			keeper := curator.Within(loners{rows: rows}, noise, budget)
			keeper.AllowValues(delta, 2, 3)
			values, _, err := keeper.Values(t.Context(), 0, privacy.Charge{Budget: budget})
			if err != nil {
				t.Fatal(err)
			}
			return stattest.Interval(len(values), lonerCount, falseFailure)
		}
		if low, _ := passes(3, loudNoise{}); low > 0 {
			t.Errorf("%v: a text that one person may hold alone passed", budget)
		}
		if _, high := passes(4, loudNoise{}); high < 1 {
			t.Errorf("%v: a text of two people is out of view", budget)
		}
		if low, high := passes(6, curator.ExactNoise()); low > 0.01 || high < 0.007 {
			t.Errorf("%v: a value passes with a probability from %v to %v, and 0.01 is allowed", budget, low, high)
		}
		if low, _ := passes(12, curator.ExactNoise()); low <= 0.01 {
			t.Errorf("%v: a person over the cap was not noticed", budget)
		}
		if _, high := passes(6, privacytest.HalfNoise{Noise: curator.ExactNoise()}); high >= 0.007 {
			t.Errorf("%v: half the noise was not noticed", budget)
		}
	}
}

func TestValuesNeedTheirShareOfDelta(t *testing.T) {
	budget := epsilon(t, "1")
	delta, _ := privacy.ParseDelta("1e-9")
	parts, keeper := budget.Split(1, 1, 1), curator.Within(loners{rows: 1}, curator.ExactNoise(), budget)
	ask := func() error {
		_, _, err := keeper.Values(t.Context(), 0, privacy.Charge{Budget: parts[0]})
		return err
	}
	if ask() == nil {
		t.Error("values were found without a δ")
	}
	if keeper.AllowValues(delta, 1, 1); ask() != nil {
		t.Error("the first call was refused")
	}
	if ask() == nil {
		t.Error("one δ served twice")
	}
}
