package privacy

import (
	"math"
	"math/big"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func ratOf(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

var millionth = Delta{big.NewRat(1, 1_000_000)}

// Vectors 1 to 4, 12, 13 and 15 are in the packages below internal/emd.
func TestItemVectors(t *testing.T) {
	perItem := func(own, total int64) float64 {
		return approximately(ForEqualSizes(ratOf(5), millionth, Pool{own, total}).PerItem)
	}
	sampled := ForAnySizes(ratOf(12.214028), Delta{}, Pool{50, 50})
	beta := approximately(sampled.PerItem)
	flipped, kept := repeat(4, response(1, 1)), repeat(4, response(1, 0))
	for name, c := range map[string]struct{ got, want float64 }{
		"5, at 25":     {tailShift(25, 1e-6), 3.554325},
		"5, at 1":      {tailShift(1, 1e-6), 0.186917},
		"6":            {logSlack(0.2, 10_000, 1/math.E), -79.608880},
		"7":            {perItem(20, 20), 0.25},
		"8":            {perItem(1000, 1000), 0.029066},
		"9":            {perItem(20, 20_000), 2.194809},
		"10, worst":    {approximately(sampled.Worst), 10},
		"10, exponent": {50 * math.Log1p(beta*math.Exp(beta)*0.1), 1.206723},
		"11":           {sampledReach(0.05, 200, 1e-6), 0.149028},
		"14":           {excess(flipped, kept, 2), 0.246977},
	} {
		if math.Abs(c.got-c.want) > 1e-6 {
			t.Errorf("vector %s: got %v, want %v", name, c.got, c.want)
		}
	}
	if b := ForEqualSizes(ratOf(5), millionth, Pool{20, 20}); !b.Pure || b.Amplified {
		t.Errorf("vector 7 should need no δ: %+v", b)
	}
}

// response is the chance of a 1 from binary randomised response with the budget α₀, for
// an item that is 1 with the given probability.
func response(perItem, item float64) float64 {
	lie := 1 / (1 + math.Exp(perItem))
	return lie + item*(1-2*lie)
}

// threshold is the chance of a 1 from a channel on [0, 1] that adds Laplace noise and
// compares with a cut.
func threshold(cut float64) func(perItem, item float64) float64 {
	return func(perItem, item float64) float64 { return distuv.Laplace{Mu: cut, Scale: 1 / perItem}.CDF(item) }
}

// repeat returns the law of the number of 1s from n items.
func repeat(n int64, chance float64) []float64 {
	law := make([]float64, n+1)
	for ones := range law {
		law[ones] = distuv.Binomial{N: float64(n), P: chance}.Prob(float64(ones))
	}
	return law
}

func pooled(a, b []float64) []float64 {
	law := make([]float64, len(a)+len(b)-1)
	for i, p := range a {
		for j, q := range b {
			law[i+j] += p * q
		}
	}
	return law
}

// excess is the least δ at which two laws are within ε of each other, both ways.
func excess(p, q []float64, epsilon float64) float64 {
	var there, back float64
	factor := math.Exp(epsilon)
	for i := range p {
		there, back = there+max(0, p[i]-factor*q[i]), back+max(0, q[i]-factor*p[i])
	}
	return max(there, back)
}

// shuffleExcess is the exact worst δ over some moves of one person's items, at a loss of
// α times the move.
func shuffleExcess(alpha, perItem float64, pool Pool) (worst float64) {
	try := func(chance func(perItem, item float64) float64, to float64) {
		for _, others := range []float64{0, 1} {
			for _, moved := range []int64{1, (pool.Own + 1) / 2, pool.Own} {
				rest := repeat(pool.Total-moved, chance(perItem, others))
				before, after := pooled(repeat(moved, chance(perItem, 0)), rest), pooled(repeat(moved, chance(perItem, to)), rest)
				worst = max(worst, excess(before, after, alpha*to*float64(moved)/float64(pool.Own)))
			}
		}
	}
	try(response, 1)
	for _, cut := range []float64{0, 0.5, 1} {
		for _, to := range []float64{0.01, 0.5, 1} {
			try(threshold(cut), to)
		}
	}
	return worst
}

func TestAmplificationAgainstExactDivergences(t *testing.T) {
	for _, c := range []struct {
		alpha float64
		pool  Pool
	}{{0.5, Pool{1, 800}}, {1, Pool{4, 1000}}, {3, Pool{10, 600}}, {5, Pool{300, 300}}} {
		budget := ForEqualSizes(ratOf(c.alpha), millionth, c.pool)
		perItem := approximately(budget.PerItem)
		if !budget.Amplified || budget.Pure || perItem < 1.5*c.alpha/float64(c.pool.Own) {
			t.Errorf("%+v: no gain from the pool: %v", c, perItem)
		}
		if got := shuffleExcess(c.alpha, perItem, c.pool); got > 1e-6 {
			t.Errorf("%+v: the true δ is %v", c, got)
		}
		if got := shuffleExcess(c.alpha, 3*perItem, c.pool); got <= 1e-6 {
			t.Errorf("%+v: three times the budget passed", c)
		}
	}
	// The rule of thumb α = α₀·√m is a broken bound too.
	if shuffleExcess(5, 5/math.Sqrt(300), Pool{300, 300}) <= 1e-6 {
		t.Error("the square-root rule passed")
	}
}

// samplingExcess is the exact worst δ between people whose shares of the item 1 differ by
// a move, when their items are sampled and answered by randomised response.
func samplingExcess(epsilon, move, perItem float64, pool Pool) (worst float64) {
	rest := repeat(pool.Total-pool.Own, response(perItem, 0))
	for _, share := range []float64{0, (1 - move) / 2} {
		before, after := repeat(pool.Own, response(perItem, share)), repeat(pool.Own, response(perItem, share+move))
		worst = max(worst, excess(pooled(before, rest), pooled(after, rest), epsilon))
	}
	return worst
}

// roundoff is what floats leave of a δ that is truly zero.
const roundoff = 1e-13

func TestSamplingAgainstExactDivergences(t *testing.T) {
	for _, c := range []struct {
		alpha float64
		delta Delta
		pool  Pool
	}{{3, Delta{}, Pool{1, 1}}, {10, Delta{}, Pool{5, 5}}, {40, Delta{}, Pool{20, 20}}, {2, millionth, Pool{4, 1000}}} {
		budget := ForAnySizes(ratOf(c.alpha), c.delta, c.pool)
		perItem, allowed := approximately(budget.PerItem), c.delta.Float64()+roundoff
		for _, move := range []float64{0.001, 0.02, 0.3, 1} {
			if got := samplingExcess(min(c.alpha*move, approximately(budget.Worst)), move, perItem, c.pool); got > allowed {
				t.Errorf("%+v, a move of %v: the true δ is %v", c, move, got)
			}
		}
		// Forgetting that sampling costs anything is a broken bound.
		if naive := approximately(ForEqualSizes(ratOf(c.alpha), c.delta, c.pool).PerItem); c.delta.IsZero() && samplingExcess(c.alpha*0.02, 0.02, naive, c.pool) <= allowed {
			t.Errorf("%+v: the bounded budget passed", c)
		}
	}
}

func TestDiscreteSamplingAgainstExactDivergences(t *testing.T) {
	chernoff := 0
	for _, c := range []struct {
		epsilon, radius float64
		delta           Delta
		pool            Pool
	}{{1, 0.01, Delta{}, Pool{1, 1}}, {1, 0.05, millionth, Pool{10, 10}}, {1, 0.05, millionth, Pool{200, 200}},
		{1, 0.05, millionth, Pool{20, 2000}}, {60, 0.1, millionth, Pool{100, 100}}, {1, 2, Delta{}, Pool{3, 3}}} {
		budget := ForRadius(Epsilon{ratOf(c.epsilon)}, ratOf(c.radius), c.delta, c.pool)
		perItem, allowed, move := approximately(budget.PerItem), roundoff, min(c.radius, 1)
		if !budget.Pure {
			allowed += c.delta.Float64()
		}
		if got := max(samplingExcess(c.epsilon, move, perItem, c.pool), samplingExcess(approximately(budget.Worst), 1, perItem, c.pool)); got > allowed {
			t.Errorf("%+v: the true δ is %v", c, got)
		}
		if !budget.Pure && !budget.Amplified {
			chernoff++
		}
		// Taking the samples to be as close as the people is a broken bound.
		if naive := c.epsilon / c.radius / float64(c.pool.Own); c.pool.Total <= 10 && c.radius < 1 && samplingExcess(c.epsilon, move, naive, c.pool) <= 1e-6 {
			t.Errorf("%+v: the naive budget passed", c)
		}
	}
	// With the Chernoff bound alone, whether or not it is the best.
	for _, draws := range []int64{10, 30, 50} {
		perItem := 4 / sampledReach(0.02, draws, 1e-6) / float64(draws)
		if got := samplingExcess(4, 0.02, perItem, Pool{draws, draws}); got > 1e-6 {
			t.Errorf("%d draws: the true δ is %v", draws, got)
		}
		if samplingExcess(4, 0.02, 4/0.02/float64(draws), Pool{draws, draws}) <= 1e-6 {
			t.Errorf("%d draws: a reach equal to the radius passed", draws)
		}
	}
	if chernoff == 0 {
		t.Error("no case chose the Chernoff bound")
	}
}

func TestGaussianShiftScalesDown(t *testing.T) {
	exact := func(shift, epsilon float64) float64 {
		return distuv.UnitNormal.CDF(shift/2-epsilon/shift) - math.Exp(epsilon)*distuv.UnitNormal.CDF(-shift/2-epsilon/shift)
	}
	for _, epsilon := range []float64{1e-6, 0.1, 1, 25, 400} {
		shift := GaussianShift(ratOf(epsilon), millionth)
		for _, share := range []float64{0.001, 0.1, 0.5, 1} {
			if got := exact(share*shift, share*epsilon); !(got <= 1e-6) {
				t.Errorf("ε = %v, a share of %v: the true δ is %v", epsilon, share, got)
			}
		}
		if loss := approximately(GaussianLoss(shift, millionth)); loss < epsilon*(1-1e-6) || exact(shift, loss) > 1e-6 {
			t.Errorf("ε = %v: the loss of its shift is %v", epsilon, loss)
		}
	}
	// The textbook formula does not hold at a large ε.
	if exact(25/math.Sqrt(2*math.Log(1.25e6)), 25) <= 1e-6 {
		t.Error("the textbook formula passed")
	}
}

func TestDirectedArithmetic(t *testing.T) {
	// e, cut after 30 decimals, and then one step up.
	low, _ := new(big.Rat).SetString("2.718281828459045235360287471352")
	high, _ := new(big.Rat).SetString("2.718281828459045235360287471353")
	below, above := expBelow(ratOf(1)), expAbove(ratOf(1))
	if below.Cmp(low) > 0 || above.Cmp(high) < 0 || approximately(new(big.Rat).Sub(above, below)) > 1e-18 {
		t.Errorf("e is not tightly between %v and %v", below.FloatString(30), above.FloatString(30))
	}
	for x, want := range map[*big.Rat]string{big.NewRat(1, 3): "0.334", big.NewRat(1000, 1): "1000", big.NewRat(9991, 10): "1000", big.NewRat(1, 7e6): "1.43e-7", {}: "0"} {
		if got := EpsilonAbove(x, 3).String(); got != want {
			t.Errorf("%v rounds up to %s, want %s", x, got, want)
		}
	}
}
