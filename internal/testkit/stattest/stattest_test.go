package stattest

import (
	"math"
	"testing"
)

// The chance that an interval misses is summed exactly over the binomial.
func TestIntervalMissesNoMoreOftenThanStated(t *testing.T) {
	const trials, failure = 200, 0.01
	for _, p := range []float64{0.001, 0.1, 0.5, 0.97} {
		var tooHigh, tooLow float64
		mass := math.Pow(1-p, trials)
		for hits := range trials + 1 {
			if low, high := Interval(hits, trials, failure); low > p {
				tooHigh += mass
			} else if high < p {
				tooLow += mass
			}
			mass *= float64(trials-hits) / float64(hits+1) * p / (1 - p)
		}
		if tooHigh > failure || tooLow > failure || tooHigh+tooLow == 0 {
			t.Errorf("p=%v: misses with probability %v and %v", p, tooHigh, tooLow)
		}
	}
}
