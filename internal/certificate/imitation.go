package certificate

import (
	"math"
	"math/rand/v2"
)

// An imitation draws from the distribution of discrete Laplace noise, by inverting
// it in floats. It hides nothing, so it may be seeded, and it must be far faster
// than the exact sampler: a large tree needs tens of millions of draws.
type imitation struct {
	rate   float64
	random *rand.Rand
	// byBucket holds the draw for each of the equal parts of [0, 1) that give only
	// one, and NaN for the rest.
	byBucket [1 << bucketBits]float64
}

const bucketBits = 12

func newImitation(rate float64, seed uint64, draws int) *imitation {
	m := &imitation{rate: rate, random: rand.New(rand.NewPCG(seed, 1))}
	below := math.NaN()
	for bucket := range m.byBucket {
		above := math.NaN()
		if draws > len(m.byBucket) { // or the table would cost more than it saves
			above = m.quantile(float64(bucket+1) / (1 << bucketBits))
		}
		if m.byBucket[bucket] = below; below != above {
			m.byBucket[bucket] = math.NaN()
		}
		below = above
	}
	return m
}

// quantile inverts P(z ≥ k) = P(z ≤ -k) = q^k/(1+q).
func (m *imitation) quantile(u float64) float64 {
	size := math.Floor(-math.Log(max(min(u, 1-u), 0x1p-70)*(1+math.Exp(-m.rate))) / m.rate)
	return math.Copysign(size, u-0.5)
}

func (m *imitation) fill(draws *lanes) {
	var bits uint64
	for i := range draws {
		if i%(64/bucketBits) == 0 {
			bits = m.random.Uint64()
		}
		bucket := bits % (1 << bucketBits)
		if bits, draws[i] = bits>>bucketBits, m.byBucket[bucket]; math.IsNaN(draws[i]) {
			draws[i] = m.quantile((float64(bucket) + m.random.Float64()) / (1 << bucketBits))
		}
	}
}
