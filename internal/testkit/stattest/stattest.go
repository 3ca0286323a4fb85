// Package stattest gives statistical tests a proved false-failure rate. It is
// imported by tests only.
package stattest

import (
	"math"

	"github.com/moraine/moraine/internal/numeric/vector"
)

// divergence is the Kullback-Leibler divergence of a coin of bias p from one of
// bias observed.
func divergence(observed, p float64) float64 {
	term := func(a, b float64) float64 {
		if a == 0 {
			return 0
		}
		return a * math.Log(a/b)
	}
	return term(observed, p) + term(1-observed, 1-p)
}

// Interval returns bounds on the probability of an event seen hits times in
// independent trials. By Chernoff's bound each of the two is wrong with
// probability at most failure, at any number of trials.
func Interval(hits, trials int, failure float64) (low, high float64) {
	observed := float64(hits) / float64(trials)
	limit := -math.Log(failure) / float64(trials)
	towards := func(outside float64) float64 {
		inside := observed
		for range 80 {
			if middle := (inside + outside) / 2; divergence(observed, middle) <= limit {
				inside = middle
			} else {
				outside = middle
			}
		}
		return outside
	}
	return towards(0), towards(1)
}

// Fits reports whether counts could have come from independent draws with the
// given probabilities. It tests every outcome and every run of outcomes from
// the first, and rejects a right distribution with probability at most failure.
func Fits(counts []int, probabilities []float64, failure float64) bool {
	trials := vector.Sum(counts)
	plausible := func(hits int, p float64) bool {
		const rounding = 1e-12
		low, high := Interval(hits, trials, failure/float64(4*len(counts)))
		return low-rounding <= p && p <= high+rounding
	}
	hits, mass := 0, 0.0
	for i, count := range counts {
		hits, mass = hits+count, mass+probabilities[i]
		if !plausible(count, probabilities[i]) || !plausible(hits, mass) {
			return false
		}
	}
	return true
}
