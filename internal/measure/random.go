package measure

import "math/bits"

// random is a seeded stream of numbers, by the SplitMix64 method. Sampling needs a
// number or two for every cell, and the standard generators, which are not
// inlined, took a quarter of its time. It must never be used for privacy noise.
type random struct {
	state uint64
}

// newRandom returns one of the many streams of a seed.
func newRandom(seed uint64, block int64, part int) *random {
	r := &random{seed}
	r.state = r.next() ^ uint64(block)
	r.state = r.next() ^ uint64(part)
	r.state = r.next()
	return r
}

func (r *random) next() uint64 {
	r.state += 0x9e3779b97f4a7c15
	x := (r.state ^ r.state>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// below is uniform in [0, n), but for a bias of n/2^64.
func (r *random) below(n uint64) uint64 {
	value, _ := bits.Mul64(r.next(), n)
	return value
}

// fraction is uniform in [0, 1).
func (r *random) fraction() float64 { return float64(int64(r.next()>>11)) / (1 << 53) }

// permute fills order with 0 to len(order)-1, shuffled.
func (r *random) permute(order []uint32) {
	if len(order) > 0 {
		order[0] = 0
	}
	for i := 1; i < len(order); i++ {
		j := r.below(uint64(i + 1))
		order[i], order[j] = order[j], uint32(i)
	}
}

// stratify draws one fraction from each of as many equal parts of [0, 1), shuffled.
func (r *random) stratify(fractions []float64) {
	perStratum := 1 / float64(len(fractions))
	for i := range fractions {
		// One number gives both the place in the shuffle and that in the stratum.
		other, rest := bits.Mul64(r.next(), uint64(i+1))
		fractions[i] = fractions[other]
		fractions[other] = (float64(i) + float64(int64(rest>>11))/(1<<53)) * perStratum
	}
}
