package privacy

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func exactly[Kind any](t *testing.T, text string) amount[Kind] {
	t.Helper()
	value, ok := parse[Kind](text)
	if !ok {
		t.Fatalf("cannot parse %q", text)
	}
	return value
}

func TestTenTenthsAreOne(t *testing.T) {
	var sum Epsilon
	for range 10 {
		sum = sum.Plus(exactly[epsilonKind](t, "0.1"))
	}
	if sum.String() != "1" {
		t.Errorf("got %v", sum)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1": "1", " .5 ": "0.5", "1e3": "1000", "1E-4": "0.0001", "010": "10", "2.50": "2.5", "1.0986122886681098": "1.0986122886681098",
	} {
		if got, err := ParseEpsilon(text); err != nil || got.String() != want {
			t.Errorf("epsilon %q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "0", "-1", "NaN", "Inf", "1e999", "1e999999999", "1000.01", "0.00009", "1/2", "0x1", "1,5", "1_0", "1." + strings.Repeat("1", 200) + "e-3"} {
		if got, err := ParseEpsilon(text); err == nil {
			t.Errorf("epsilon %q was accepted as %v", text, got)
		}
	}
	for text, want := range map[string]string{"": "0", "0": "0", "0.0001": "0.0001", "0.000000001": "1e-9", "25e-7": "2.5e-6"} {
		if got, err := ParseDelta(text); err != nil || got.String() != want {
			t.Errorf("delta %q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"0.00011", "-1e-9", "NaN", "1e-101"} {
		if got, err := ParseDelta(text); err == nil {
			t.Errorf("delta %q was accepted as %v", text, got)
		}
	}
}

func TestSplitsAddUpAndSurviveJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		whole := Epsilon{big.NewRat(1+random.Int64N(1e7), 1e4)}
		weights, total := make([]int, 1+random.IntN(40)), 0
		for i := range weights {
			weights[i] = 1 + random.IntN(1000)
			total += weights[i]
		}
		data, _ := json.Marshal(whole.Split(weights...))
		var parts []Epsilon
		if err := json.Unmarshal(data, &parts); err != nil {
			t.Fatal(err)
		}
		var sum Epsilon
		for i, part := range parts {
			sum = sum.Plus(part)
			if fair := whole.Float64() * float64(weights[i]) / float64(total); math.Abs(part.Float64()/fair-1) > 1e-6 {
				t.Fatalf("part %v, want about %v", part, fair)
			}
		}
		if sum.Cmp(whole) != 0 {
			t.Fatalf("parts of %v add up to %v", whole, sum)
		}
	}
}

// deltaOf evaluates the conversion forwards, on a fine grid of orders.
func deltaOf(rho, epsilon float64) float64 {
	least := math.Inf(1)
	for logExcess := -8.0; logExcess < 20; logExcess += 1e-4 {
		a := 1 + math.Exp(logExcess)
		least = min(least, (a-1)*(a*rho-epsilon)+a*math.Log1p(-1/a)-math.Log(a-1))
	}
	return math.Exp(least)
}

func TestRhoFor(t *testing.T) {
	for delta, want := range map[string]float64{"1e-9": 0.01497306, "1e-6": 0.02435597} {
		if got := RhoFor(exactly[epsilonKind](t, "1"), exactly[deltaKind](t, delta)); math.Abs(got.Float64()-want) > 1e-8 {
			t.Errorf("δ=%s: ρ=%v, want %v", delta, got, want)
		}
	}
	for _, epsilonText := range []string{MinEpsilon, "0.1", "3", MaxEpsilon} {
		for _, deltaText := range []string{MinDelta, "1e-9", MaxDelta} {
			epsilon, delta := exactly[epsilonKind](t, epsilonText), exactly[deltaKind](t, deltaText)
			rho := RhoFor(epsilon, delta).Float64()
			// The grid overstates δ by up to a few parts in a million.
			if ratio := deltaOf(rho, epsilon.Float64()) / delta.Float64(); ratio > 1+1e-5 || ratio < 0.999 {
				t.Errorf("ε=%v δ=%v: ρ=%v gives %v times δ", epsilon, delta, rho, ratio)
			}
		}
	}
}

func TestNoiseScalesRoundTowardsMoreNoise(t *testing.T) {
	for rho, want := range map[string]uint64{"0.5": 10, "0.4999": 11, "0.5001": 10, "5000": 1} {
		if sigma, err := GaussianSigma(exactly[rhoKind](t, rho), 10); err != nil || sigma.Scale() != want {
			t.Errorf("ρ=%s: σ=%v, %v; want %d", rho, sigma, err, want)
		}
	}
	for _, rho := range []string{"0", "1e-30", "1e-90"} {
		if _, err := GaussianSigma(exactly[rhoKind](t, rho), 10); err == nil {
			t.Errorf("ρ=%s was accepted", rho)
		}
	}
	rate, err := LaplaceRate(exactly[epsilonKind](t, "1"), 3)
	if gap, _ := new(big.Rat).Sub(big.NewRat(1, 3), rate.Rat()).Float64(); err != nil || gap < 0 || gap > 1e-12 {
		t.Errorf("rate %v, %v", rate.Rat(), err)
	}
}

func TestBudgetsKeepTheirCurrency(t *testing.T) {
	one := exactly[epsilonKind](t, "1")
	pure, concentrated := BudgetFor(one, Delta{}), BudgetFor(one, exactly[deltaKind](t, "1e-9"))
	if !pure.IsPure() || concentrated.IsPure() || concentrated.Within(pure) || pure.Within(concentrated) {
		t.Errorf("%v and %v pass for each other", pure, concentrated)
	}
	for _, whole := range []Budget{pure, concentrated} {
		if parts := whole.Split(1, 6); !parts[0].Plus(parts[1]).Equals(whole) || parts[0].IsPure() != whole.IsPure() {
			t.Errorf("%v was split into %v", whole, parts)
		}
	}
	for _, text := range []string{"0.125", "0.0149", "3e-19", "700"} {
		rho, eta := exactly[rhoKind](t, text).Rat(), SelectionEpsilon(Budget{Rho: exactly[rhoKind](t, text)}).Rat()
		cost := eta.Mul(eta, eta).Quo(eta, big.NewRat(8, 1))
		if share, _ := new(big.Rat).Quo(cost, rho).Float64(); cost.Cmp(rho) > 0 || share < 0.999999 {
			t.Errorf("selecting with ρ=%s costs %v of it", text, share)
		}
	}
}
