package noise

import (
	"math"
	"math/bits"
	"slices"
)

// Select is the exponential mechanism. Among the candidates that are feasible,
// it returns i with probability ∝ prior[i]·exp(rate·scores[i]), or false if
// there is none. Priors must be positive, and feasible may depend on public
// values only. It is asked lazily, because it may be costly; which candidates it
// is asked about depends on the scores, so it must keep no record of them.
//
// Privacy: if one row moves each score by at most Δ, then with η = 2Δ·rate this
// is η-DP and (η²/8)-zCDP.
func (s *Source) Select(scores []int64, prior []uint32, rate Rate, feasible func(i int) bool) (int, bool) {
	if len(scores) == 0 {
		return 0, false
	}
	ends := make([]uint64, len(prior))
	var total uint64
	for i, weight := range prior {
		total += uint64(weight)
		ends[i] = total
	}
	refused := make([]bool, len(scores))
	for left, best := len(scores), slices.Max(scores); left > 0; {
		i, _ := slices.BinarySearch(ends, s.below(total)+1)
		if refused[i] {
			continue
		}
		// Whatever best is, a round accepts each candidate in the right
		// proportion, so best may fall from one round to the next.
		high, low := bits.Mul64(uint64(best)-uint64(scores[i]), rate.ticks)
		if !s.expChanceWide(high, low) {
			continue
		}
		if feasible(i) {
			return i, true
		}
		refused[i] = true
		if left--; scores[i] == best {
			best = math.MinInt64
			for j, score := range scores {
				if !refused[j] {
					best = max(best, score)
				}
			}
		}
	}
	return 0, false
}

// expChanceWide is true with probability exp(-x), for x = (high·2^64 + low)/2^40.
func (s *Source) expChanceWide(high, low uint64) bool {
	for range high {
		if !s.expChances(1<<(64-rateBits), 1, 1) {
			return false
		}
	}
	return s.expChances(low>>rateBits, 1, 1) && s.expChance(low%rateUnit, rateUnit)
}
