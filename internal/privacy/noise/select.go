package noise

import (
	"math/bits"
	"slices"
)

// A Candidate is one of the choices of a selection.
type Candidate struct {
	Score int64
	Prior uint32 // public and positive
	ID    int32  // for the caller
}

// MaxCandidates keeps the sum of their weights within 64 bits.
const MaxCandidates = 1 << 22

// Select is the exponential mechanism. Given candidates in descending order of
// score, it returns a feasible one with probability ∝ prior·exp(rate·score), or
// false if none is feasible.
//
// Feasible must be a fixed function of public values. It is asked lazily, because
// it may be costly, and what it is asked depends on the scores: that must not show.
//
// Privacy: if one row moves each score by at most Δ, then with η = 2Δ·rate this
// is η-DP and (η²/8)-zCDP.
func (s *Source) Select(candidates []Candidate, rate Rate, feasible func(id int32) bool) (Candidate, bool) {
	first := slices.IndexFunc(candidates, func(c Candidate) bool { return feasible(c.ID) })
	if first < 0 {
		return Candidate{}, false
	}
	candidates = candidates[first:]

	// A candidate must be kept with probability exp(-x), where x is the rate times
	// its distance from the best. Most would be thrown away, so one with ⌊x⌋ ≥ k is
	// instead proposed 2^k times less often, and kept 2^k times more readily.
	maxHalvings := uint64(32 - bits.Len(uint(len(candidates))))
	exponent := func(c Candidate) (high, low, halvings uint64) {
		high, low = bits.Mul64(uint64(candidates[0].Score)-uint64(c.Score), rate.ticks)
		if high > 0 {
			return high, low, maxHalvings
		}
		return high, low, min(low>>rateBits, maxHalvings)
	}
	ends := make([]uint64, len(candidates))
	var total uint64
	for i, c := range candidates {
		_, _, halvings := exponent(c)
		total += uint64(c.Prior) << (maxHalvings - halvings)
		ends[i] = total
	}
	for {
		i, _ := slices.BinarySearch(ends, s.below(total)+1)
		high, low, halvings := exponent(candidates[i])
		low, borrow := bits.Sub64(low, halvings<<rateBits, 0)
		if s.twiceExpChances(halvings) && s.expChanceWide(high-borrow, low) && feasible(candidates[i].ID) {
			return candidates[i], true
		}
	}
}

// twiceExpChances is true with probability (2/e)^times. In expChance(1, 1) the
// first trial always succeeds, and the result can be true only if the second does,
// which has probability one half. Starting at the third doubles the chance.
func (s *Source) twiceExpChances(times uint64) bool {
	for range times {
		trial := uint64(3)
		for s.chance(1, trial) {
			trial++
		}
		if trial%2 == 0 {
			return false
		}
	}
	return true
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
