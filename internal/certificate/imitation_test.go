package certificate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/moraine/moraine/internal/testkit/stattest"
)

// The free certificate holds only if the imitation is distributed as the real noise.
func TestImitationIsDiscreteLaplace(t *testing.T) {
	for _, rate := range []float64{1e-4, 0.05, 0.65, 6} {
		for factor, want := range map[float64]bool{1: true, 1.1: false} {
			const side = 12
			width, q := math.Ceil(0.5/rate), math.Exp(-rate)
			atLeast := func(k float64) float64 {
				if k >= 0 {
					return math.Pow(q, k) / (1 + q)
				}
				return 1 - math.Pow(q, 1-k)/(1+q)
			}
			probabilities, counts := make([]float64, 2*side), make([]int, 2*side)
			for bin := range probabilities {
				probabilities[bin] = atLeast(float64(bin-side)*width) - atLeast(float64(bin-side+1)*width)
			}
			probabilities[0] += 1 - atLeast(-side*width)
			probabilities[2*side-1] += atLeast(side * width)
			m, random := newImitation(rate*factor, 20_000*simulations), rand.NewPCG(1, 1)
			for range 20_000 {
				var draws lanes
				m.fill(&draws, random)
				for _, z := range draws {
					counts[int(max(0, min(math.Floor(z/width)+side, 2*side-1)))]++
				}
			}
			if got := stattest.Fits(counts, probabilities, 1e-9); got != want {
				t.Errorf("at %v times the rate %v, fits = %v", factor, rate, got)
			}
		}
	}
}
