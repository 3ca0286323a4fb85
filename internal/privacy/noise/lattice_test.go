package noise

import (
	"math"
	"math/big"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/moraine/moraine/internal/testkit/stattest"
)

// fitsLaw compares draws with a distribution function, in 20 bins of the given width
// from a start on. It rejects a right law with probability at most falseFailure.
func fitsLaw(draws int, draw func() float64, cdf func(float64) float64, start, width float64) bool {
	const bins = 20
	counts, probabilities := make([]int, bins), make([]float64, bins)
	for range draws {
		counts[int(max(0, min((draw()-start)/width, bins-1)))]++
	}
	below := 0.0
	for i := range bins - 1 {
		next := cdf(start + float64(i+1)*width)
		probabilities[i], below = next-below, next
	}
	probabilities[bins-1] = 1 - below
	return stattest.Fits(counts, probabilities, falseFailure)
}

func TestWideLaplace(t *testing.T) {
	source, far := NewSource(), new(big.Int).Lsh(big.NewInt(-1), 100)
	for _, b := range []uint64{10, 1 << 50} {
		q := -1 / float64(b)
		cdf := func(x float64) float64 { // of the integers below x, which is whole
			if x <= 0 {
				return math.Exp(q*(1-x)) / (1 + math.Exp(q))
			}
			return 1 - math.Exp(q*x)/(1+math.Exp(q))
		}
		for drawn, want := range map[uint64]bool{b: true, b / 10 * 9: false} {
			draw := func() float64 {
				value := new(big.Int).Set(far)
				source.AddWideLaplace(value, Scale{drawn})
				return float64(value.Sub(value, far).Int64())
			}
			if got := fitsLaw(draws/2, draw, cdf, -5*float64(b), float64(b/2)); got != want {
				t.Errorf("scale %d for %d: fits = %v", drawn, b, got)
			}
		}
	}
}

func TestScaleRoundsUp(t *testing.T) {
	if scale, err := NewScale(big.NewRat(7, 3)); err != nil || scale.Units() != 3 {
		t.Errorf("7/3 gave %v, %v", scale, err)
	}
	for _, b := range []*big.Rat{new(big.Rat), big.NewRat(1<<60, 1)} {
		if _, err := NewScale(b); err == nil {
			t.Errorf("%v was accepted", b)
		}
	}
}

func TestCoin(t *testing.T) {
	source := NewSource()
	for _, c := range []struct {
		rate     float64
		num, den uint64
	}{{0.7, 1, 1}, {2.5, 1, 3}, {1e6 + 0.5, 1 << 21, 1 << 40}} {
		hits, rate := 0, rateOf(t, c.rate)
		for range draws / 2 {
			if source.Coin(rate, c.num, c.den) {
				hits++
			}
		}
		low, high := stattest.Interval(hits, draws/2, falseFailure)
		for factor, want := range map[float64]bool{1: true, 1.1: false} {
			if p := math.Exp(-factor * c.rate * float64(c.num) / float64(c.den)); (low <= p && p <= high) != want {
				t.Errorf("%+v at %v times the rate: %v in [%v, %v]", c, factor, p, low, high)
			}
		}
	}
	if !source.Coin(rateOf(t, 1000), 0, 1) {
		t.Error("a distance of zero was rejected")
	}
}

func TestKNorm(t *testing.T) {
	const b = 1 << 30
	source := NewSource()
	sample := func(k int, scale uint64) []float64 {
		values, z := make([]big.Int, k), make([]float64, k)
		source.AddKNorm(values, Scale{scale})
		for i := range z {
			z[i] = float64(values[i].Int64())
		}
		return z
	}
	for k, draws := range map[int]int{3: 20_000, 12: 5_000} {
		for scale, want := range map[uint64]bool{b: true, b / 10 * 9: false} {
			length := func() (square float64) {
				for _, z := range sample(k, scale) {
					square += z * z
				}
				return math.Sqrt(square) / b
			}
			if got := fitsLaw(draws, length, distuv.Gamma{Alpha: float64(k), Beta: 1}.CDF, 0, float64(k)/8); got != want {
				t.Errorf("%d dimensions at scale %d: fits = %v", k, scale, got)
			}
		}
	}
	// The direction is uniform. Independent Laplace noise is not: it favours the axes.
	for _, planted := range []bool{false, true} {
		angle := func() float64 {
			z := sample(2, b)
			if planted {
				z = []float64{float64(source.laplace(1, b)), float64(source.laplace(1, b))}
			}
			return math.Atan(min(math.Abs(z[0]/z[1]), math.Abs(z[1]/z[0])))
		}
		if fitsLaw(12_000, angle, distuv.Uniform{Max: math.Pi / 4}.CDF, 0, math.Pi/80) == planted {
			t.Errorf("directions: fits = %v", planted)
		}
	}
	// Each coordinate has a sign of its own.
	quadrant := func() float64 { z := sample(2, b); return math.Atan2(z[0], z[1]) }
	if !fitsLaw(2000, quadrant, distuv.Uniform{Min: -math.Pi, Max: math.Pi}.CDF, -math.Pi, math.Pi/10) {
		t.Error("the signs are not independent")
	}
	// At the least scale, it shows that the real number is rounded to the nearest.
	if !fitsLaw(15_000, func() float64 { return sample(1, 1)[0] }, distuv.Laplace{Scale: 1}.CDF, -10.5, 1) {
		t.Error("the rounding is wrong")
	}
}

func TestKNormDrawsDigitsUntilSettled(t *testing.T) {
	source, one := NewSource(), []halfNormal{{whole: 1, fraction: []uint64{0, 0}}}
	for _, lastWord := range []uint64{1 << 10, 1<<64 - 1<<10} {
		nearHalf := []halfNormal{{fraction: []uint64{1<<63 - 1, lastWord}}}
		if _, settled := source.roundedSizes(nearHalf, one, Scale{1}, 1); settled {
			t.Error("one word settled a number within 2^-64 of ½")
		}
		if sizes, settled := source.roundedSizes(nearHalf, one, Scale{1}, 2); !settled || sizes[0].Sign() != 0 {
			t.Errorf("two words gave %v, %v", sizes, settled)
		}
	}
}
