package randomizer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/emd/estimate"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

// channelLoss returns the exact α₀ of a channel.
func channelLoss(s metric.Finite, c estimate.Channel) (worst float64) {
	for a := range s.List().Names {
		for b := range s.List().Names {
			for y := range s.List().Names {
				if a != b {
					worst = max(worst, math.Log(c.At(a, y)/c.At(b, y))/float64(s.Distance(metric.Item(a), metric.Item(b)))*float64(s.Scale().Diameter))
				}
			}
		}
	}
	return worst
}

var (
	pairs  = must(metric.NewClusters([][]string{{"a", "b"}, {"c", "d"}}, 0.25))
	uneven = must(metric.NewClusters([][]string{{"a", "b", "c"}, {"d"}}, 0.25))
	line   = must(metric.NewTable([]string{"0", "0.5", "1"}, [][]float64{{0, 0.5, 1}, {0.5, 0, 0.5}, {1, 0.5, 0}}))
)

func oneItem(s metric.Space, form Form, epsilon string, radius float64, grid metric.Grid) *Itemwise {
	return must(NewItemwise(s, grid, privacy.Pool{Own: 1, Total: 1}, false, targetIn(s, form, epsilon, "", radius)))
}

func lawOf(m *Itemwise) estimate.Channel {
	response := m.Channel.(*Response)
	return estimate.NewChannel(response.Space, response.Decay())
}

func TestChannelVectors(t *testing.T) {
	clustered := lawOf(oneItem(pairs, Bounded, "2", 1, metric.Grid{}))
	unbiased := must(clustered.Invert([]float64{0.4, 0.3, 0.2, 0.1}))
	for name, c := range map[string]struct{ got, want []float64 }{
		"12":            {clustered.RawRowView(0), []float64{0.532708, 0.323104, 0.072094, 0.072094}},
		"13":            {unbiased, []float64{0.629069, 0.151979, 0.348021, -0.129069}},
		"13, projected": {estimate.Project(unbiased), []float64{0.586046, 0.108956, 0.304998, 0}},
		"15":            {[]float64{channelLoss(line, estimate.NewChannel(line, 2/float64(line.Scale().Diameter)))}, []float64{2.287677}},
	} {
		if floats.Distance(c.got, c.want, math.Inf(1)) > 1e-6 {
			t.Errorf("vector %s: got %v, want %v", name, c.got, c.want)
		}
	}
}

// Without the halving, all but the first would fail, as vector 15 shows.
func TestChannelsKeepTheirBudget(t *testing.T) {
	for i, s := range []metric.Finite{pairs, uneven, line} {
		if loss := channelLoss(s, lawOf(oneItem(s, Bounded, "2", 1, metric.Grid{}))); loss > 2+1e-9 || loss < 1 {
			t.Errorf("space %d: α₀ is %v", i, loss)
		}
	}
}

func tallied(t *testing.T, m Mechanism, person Person, times int) []int {
	tally := must(Collect(t.Context(), m, slices.Repeat([]Person{person}, times)))
	counts := make([]int, len(tally.Sums))
	for i, sum := range tally.Sums {
		counts[i] = int(sum)
	}
	return counts
}

func TestResponseSamplesThePersonAndFollowsItsLaw(t *testing.T) {
	for i, s := range []metric.Finite{pairs, line} {
		m := oneItem(s, Unbounded, "20", 1, metric.Grid{})
		counts, shares := tallied(t, m, Person{0, 2, 2, 2}, 40_000), make([]float64, len(s.List().Names))
		shares[0], shares[2] = 0.25, 0.75
		sharper := estimate.NewChannel(s, 1.5*m.Channel.(*Response).Decay())
		if !stattest.Fits(counts, lawOf(m).Blur(shares), falseFailure) {
			t.Errorf("space %d: %v do not fit", i, counts)
		}
		if stattest.Fits(counts, sharper.Blur(shares), falseFailure) || stattest.Fits(counts, lawOf(m).RawRowView(0), falseFailure) {
			t.Errorf("space %d: too little noise, or taking the first item, would pass", i)
		}
	}
}

func TestJitterFollowsItsLaw(t *testing.T) {
	p, grid := square(10), metric.Grid{5, 5}
	counts := tallied(t, oneItem(p, Bounded, "1", 2, grid), Person{p.Snap([2]float64{3, 5})}, 60_000)
	masses := make([]float64, grid.Size())
	masses[1*5+2] = 1
	// Without the √2, a diagonal move would lose too much.
	for scale, want := range map[float64]bool{2 * math.Sqrt2: true, 2: false} {
		if got := stattest.Fits(counts, estimate.Jitter(p, grid, scale/p.Scale().Unit, masses), falseFailure); got != want {
			t.Errorf("at a scale of %v, fits = %v", scale, got)
		}
	}
}

func TestItemsLeaveInNoTellingOrder(t *testing.T) {
	for _, apart := range []bool{false, true} {
		// So large an ε changes no item, but once in e^60 runs.
		m := must(NewItemwise(pairs, metric.Grid{}, privacy.Pool{Own: 3, Total: 6}, apart, targetIn(pairs, Bounded, "800", "", 1)))
		if got := must(m.Pooled(t.Context(), []Person{{3, 0, 2}, {1, 3, 0}})); !slices.Equal(got, Person{0, 0, 1, 2, 3, 3}) {
			t.Errorf("pooled: %v", got)
		}
		reports := m.Randomize(NewSource(), Person{3, 0, 2})
		if !slices.Equal(slices.Concat(reports...), Report{0, 2, 3}) || (len(reports) == 3) != apart {
			t.Errorf("reports: %v", reports)
		}
	}
}

func TestUnary(t *testing.T) {
	const people = 40_000
	u := must(NewUnary(3, func(item metric.Item) int { return int(item) }, must(privacy.ParseEpsilon("1"))))
	counts := tallied(t, u, Person{0, 0, 0, 1}, people)
	for epsilon, want := range map[float64]bool{1: true, 1.3: false} {
		wrong, fits := 1/(1+math.Exp(epsilon)), true
		for bin, share := range []float64{0.75, 0.25, 0} {
			p := share/2 + (1-share)*wrong
			fits = fits && stattest.Fits([]int{counts[bin], people - counts[bin]}, []float64{p, 1 - p}, falseFailure)
		}
		if fits != want {
			t.Errorf("at ε = %v, fits = %v", epsilon, fits)
		}
	}
}
