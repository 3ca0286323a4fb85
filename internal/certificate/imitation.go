package certificate

import (
	"math"
	"math/rand/v2"
	"slices"
)

// An imitation draws from the distribution of discrete Laplace noise, by inverting
// it in floats. It hides nothing, so it may be seeded, and it must be far faster
// than the exact sampler: a large tree needs tens of millions of draws.
type imitation struct {
	rate, norm float64
	// byBucket holds the draw for each of the equal parts of [0, 1) that give only
	// one, and NaN for the rest.
	byBucket *[1 << bucketBits]float32
}

const bucketBits = 12

var noBuckets = [1 << bucketBits]float32(slices.Repeat([]float32{float32(math.NaN())}, 1<<bucketBits))

func newImitation(rate float64, draws int) *imitation {
	m := &imitation{rate: rate, norm: 1 + math.Exp(-rate), byBucket: &noBuckets}
	if draws <= len(m.byBucket) { // the table would cost more than it saves
		return m
	}
	m.byBucket = new(noBuckets)
	below := math.NaN()
	for bucket := range m.byBucket {
		above := m.quantile(float64(bucket+1) / (1 << bucketBits))
		if below == above && float64(float32(above)) == above {
			m.byBucket[bucket] = float32(above)
		}
		below = above
	}
	return m
}

// quantile inverts P(z ≥ k) = P(z ≤ -k) = q^k/(1+q).
func (m *imitation) quantile(u float64) float64 {
	size := math.Floor(-math.Log(max(min(u, 1-u), 0x1p-70)*m.norm) / m.rate)
	return math.Copysign(size, u-0.5)
}

// fill takes five draws from each random word.
func (m *imitation) fill(draws *lanes, random *rand.PCG) {
	const buckets = 1 << bucketBits
	for first := 0; first < len(draws); first += 5 {
		bits, five := random.Uint64(), (*[5]float64)(draws[first:])
		draw := func(i int) float64 { return float64(m.byBucket[bits>>(i*bucketBits)%buckets]) }
		five[0], five[1], five[2], five[3], five[4] = draw(0), draw(1), draw(2), draw(3), draw(4)
		if !math.IsNaN(five[0] + five[1] + five[2] + five[3] + five[4]) {
			continue
		}
		for i, draw := range five {
			if math.IsNaN(draw) {
				five[i] = m.quantile((float64(bits>>(i*bucketBits)%buckets) + float64(random.Uint64()>>11)/(1<<53)) / buckets)
			}
		}
	}
}
