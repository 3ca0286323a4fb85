package emd

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// An audit cannot see noise that is half what it should be, so each scale is worked out
// here from the words "ε at this radius" alone.
func TestTheNoiseFollowsFromEpsilonAtTheRadius(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		item    Item
		// deviation is for one person, in units of the radius over ε.
		deviation float64
	}{
		"plane, Laplace": {Options{Space: square, Noise: Laplace, Radius: "0.5"}, At(1, 1), 2}, // √2 for the diagonal, and √2 for the law
		"plane, K-norm":  {Options{Space: square, Noise: KNorm, Radius: "0.5"}, At(1, 1), math.Sqrt(3)},
		"globe":          {Options{Space: city, Query: DistanceTo(At(40.7, -74)), Noise: Laplace, Radius: "0.0005km"}, At(41, -74), math.Sqrt2},
		"embeddings":     {Options{Space: words, Noise: KNorm, Radius: "0.5"}, Value("a"), 2},
		"clusters":       {Options{Space: teams, Query: DistanceTo(Value("a")), Noise: Laplace, Radius: "0.5"}, Value("a"), math.Sqrt2},
		"a table":        {Options{Space: stops, Query: DistanceTo(Value("a")), Noise: Laplace, Radius: "0.5"}, Value("a"), math.Sqrt2},
	} {
		c.options.Statistic, c.options.Epsilon = Mean, "0.2"
		want := c.deviation * 0.5 / 0.2
		if got := must(releaseAtAnyLoss(t.Context(), [][]Item{{c.item}}, c.options)).Deviation; got < want*(1-1e-9) || got > want*1.01 {
			t.Errorf("%s: the deviation is %v, not %v", name, got, want)
		}
	}
}

// The exact δ of Gaussian noise (Balle and Wang, 2018) must be within the stated one for a
// move of any length, and near it for some.
func TestGaussianNoiseKeepsItsPromiseAtEveryDistance(t *testing.T) {
	for _, form := range []Form{Unbounded, Discrete, UserLevel} {
		options := Options{Space: square, Statistic: Mean, Noise: Gaussian, Form: form, Epsilon: "1", Delta: "1e-6", Radius: "4"}
		result, largest := must(releaseAtAnyLoss(t.Context(), [][]Item{{At(1, 1)}}, options)), 0.0
		for move := 32 * math.Sqrt2; move > 1e-3; move /= 1.01 {
			loss := number(result.Guarantee.WorstEpsilon)
			if form == Unbounded {
				loss = min(loss, move/4)
			} else if form == Discrete && move <= 4 {
				loss = 1
			}
			shift := move / result.Deviation
			largest = max(largest, distuv.UnitNormal.CDF(shift/2-loss/shift)-math.Exp(loss)*distuv.UnitNormal.CDF(-shift/2-loss/shift))
		}
		if largest > 1e-6 || largest < 1e-8 {
			t.Errorf("%s: the true δ is %v", form, largest)
		}
	}
}
