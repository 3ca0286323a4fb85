package noise

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/moraine/moraine/internal/testkit/stattest"
)

// Each comparison below rejects a right sampler with probability at most
// falseFailure, and there are fewer than 100 of them. The planted faults move
// some probability by more than twice the width of its interval, so they are
// missed more rarely still.
const (
	falseFailure = 1e-9
	draws        = 400_000
)

func rateOf(t testing.TB, a float64) Rate {
	t.Helper()
	rate, err := NewRate(new(big.Rat).SetFloat64(a))
	if err != nil {
		t.Fatal(err)
	}
	return rate
}

// follows compares draws with the distribution P(z) ∝ weight(z), in 81 bins
// that reach four scales to either side.
func follows(draw func() int64, weight func(z float64) float64, scale float64) bool {
	const side = 40
	width := math.Ceil(scale / 10)
	bin := func(z float64) int { return side + int(max(-side, min(math.Round(z/width), side))) }

	probabilities, total := make([]float64, 2*side+1), 0.0
	// Bins of many integers are integrated in steps, to an error below 1e-5.
	step, start := 1.0, -math.Ceil(60*scale)
	if width > 1000 {
		step = width / 1000
		start = -600*width + step/2
	}
	for z := start; z <= -start; z += step {
		probabilities[bin(z)] += weight(z)
		total += weight(z)
	}
	for i := range probabilities {
		probabilities[i] /= total
	}
	counts := make([]int, len(probabilities))
	for range draws {
		counts[bin(float64(draw()))]++
	}
	return stattest.Fits(counts, probabilities, falseFailure)
}

func laplaceWeight(a float64) func(float64) float64 {
	return func(z float64) float64 { return math.Exp(-a * math.Abs(z)) }
}

func TestLaplace(t *testing.T) {
	for _, a := range []float64{0x1p-33, 0.003, 0.05, 0.65, 1, 2.5} {
		t.Run(fmt.Sprint(a), func(t *testing.T) {
			t.Parallel()
			source := NewSource()
			for factor, want := range map[float64]bool{1: true, 1.1: false, 0.9: false, 2: false} {
				rate := rateOf(t, a*factor)
				draw := func() int64 { return source.AddLaplace(7, rate) - 7 }
				if got := follows(draw, laplaceWeight(a), 1/a); got != want {
					t.Errorf("at %v times the rate, fits = %v", factor, got)
				}
			}
		})
	}
}

func TestLaplaceTestCatchesFaultsAtZero(t *testing.T) {
	source, rate := NewSource(), rateOf(t, 0.5)
	empty := true
	for name, draw := range map[string]func() int64{
		"an empty cell left without noise, one time in two": func() int64 {
			if empty = !empty; empty {
				return 0
			}
			return source.AddLaplace(0, rate)
		},
		"float noise truncated towards zero": func() int64 {
			uniform := func() float64 { return float64(source.below(1<<53)+1) / (1 << 53) }
			return int64(2 * math.Log(uniform()/uniform()))
		},
	} {
		if follows(draw, laplaceWeight(0.5), 2) {
			t.Errorf("not caught: %s", name)
		}
	}
}

func TestGaussian(t *testing.T) {
	for _, scale := range []uint64{1, 3, 10, 250, 10 << 40} {
		t.Run(fmt.Sprint(scale), func(t *testing.T) {
			t.Parallel()
			source := NewSource()
			sigma, err := NewSigma(scale)
			if err != nil {
				t.Fatal(err)
			}
			draw := func() int64 { return source.AddGaussian(-7, sigma) + 7 }
			for factor, want := range map[float64]bool{1: true, 1.1: false, 2: false} {
				claimed := float64(scale) * factor
				weight := func(z float64) float64 { return math.Exp(-z * z / (2 * claimed * claimed)) }
				if got := follows(draw, weight, claimed); got != want {
					t.Errorf("against %v times the scale, fits = %v", factor, got)
				}
			}
		})
	}
}

func TestSelect(t *testing.T) {
	t.Parallel()
	// Infeasible candidates lead by far, and one lies among the rest. The priors
	// make up for the scores, so that every size of exponent is seen.
	candidates := []Candidate{
		{math.MaxInt64, 1, 0}, {100_000, 3, 1}, {500, 1, 2}, {400, 7, 3}, {300, 2, 4}, {0, 5, 5}, {-200, 9, 6}, {-2000, 20_000, 7}, {math.MinInt64, math.MaxUint32, 8},
	}
	feasible := func(id int32) bool { return id == 2 || id > 3 }
	const a = 0.004
	probabilities, total := make([]float64, len(candidates)), 0.0
	for i, c := range candidates {
		if feasible(c.ID) {
			probabilities[i] = float64(c.Prior) * math.Exp(a*float64(c.Score))
			total += probabilities[i]
		}
	}
	for i := range probabilities {
		probabilities[i] /= total
	}
	source := NewSource()
	for factor, want := range map[float64]bool{1: true, 1.1: false, 2: false} {
		counts, rate := make([]int, len(candidates)), rateOf(t, a*factor)
		for range draws / 2 {
			pick, _ := source.Select(candidates, rate, feasible)
			counts[pick.ID]++
		}
		if got := stattest.Fits(counts, probabilities, falseFailure); got != want {
			t.Errorf("at %v times the rate, fits = %v", factor, got)
		}
	}
	if _, ok := source.Select(candidates, rateOf(t, a), func(int32) bool { return false }); ok {
		t.Error("picked among no feasible candidates")
	}
}

func TestExpChance(t *testing.T) {
	source := NewSource()
	for _, x := range []float64{0, 0.125, 0.75, 1, 3.5} {
		counts := make([]int, 2)
		for range draws {
			if source.expChanceWide(0, uint64(x*rateUnit)) {
				counts[0]++
			} else {
				counts[1]++
			}
		}
		if p := math.Exp(-x); !stattest.Fits(counts, []float64{p, 1 - p}, falseFailure) {
			t.Errorf("x=%v: true %d times of %d", x, counts[0], draws)
		}
	}
}

// At this bound, a draw without the rejection step would favour every third value.
func TestBelowIsUniform(t *testing.T) {
	source, counts := NewSource(), make([]int, 3)
	for range draws {
		counts[source.below(3<<62)%3]++
	}
	if !stattest.Fits(counts, []float64{1. / 3, 1. / 3, 1. / 3}, falseFailure) {
		t.Errorf("residues %v", counts)
	}
}

func TestSourcesDiffer(t *testing.T) {
	if first := NewSource().below(math.MaxUint64); first == NewSource().below(math.MaxUint64) {
		t.Error("two sources gave the same 64 bits")
	}
}

func TestRate(t *testing.T) {
	third := big.NewRat(1, 3)
	rate, _ := NewRate(third)
	if lost := new(big.Rat).Sub(third, rate.Rat()); lost.Sign() < 0 || lost.Cmp(big.NewRat(1, rateUnit)) >= 0 {
		t.Errorf("rounding lost %v", lost)
	}
	for _, bad := range []*big.Rat{new(big.Rat), big.NewRat(1, 2*rateUnit), big.NewRat(-1, 1), big.NewRat(1<<30, 1)} {
		if _, err := NewRate(bad); err == nil {
			t.Errorf("accepted the rate %v", bad)
		}
	}
	for a, want := range map[float64]int64{0.05: 14, 0.5 / 3: 5, 0.5: 2, 300: 1} {
		if got := rateOf(t, a).HalfLife(); got != want {
			t.Errorf("half-life at rate %v is %d, want %d", a, got, want)
		}
	}
	var mass, moment float64
	for z := -200.0; z <= 200; z++ {
		mass, moment = mass+laplaceWeight(0.5)(z), moment+z*z*laplaceWeight(0.5)(z)
	}
	if got := rateOf(t, 0.5).Variance(); math.Abs(got-moment/mass) > 1e-9 {
		t.Errorf("variance %v, want %v", got, moment/mass)
	}
}

func TestSumsSaturate(t *testing.T) {
	if add(math.MaxInt64, 2*MaxValue) != MaxValue || add(math.MinInt64, -2*MaxValue) != -MaxValue || add(MaxValue, -2*MaxValue) != -MaxValue {
		t.Error("a sum wrapped around")
	}
}

func BenchmarkLaplace(b *testing.B) {
	source, rate := NewSource(), rateOf(b, 0.65)
	for b.Loop() {
		source.AddLaplace(0, rate)
	}
}

func BenchmarkGaussian(b *testing.B) {
	source := NewSource()
	for b.Loop() {
		source.AddGaussian(0, Sigma{1000})
	}
}
