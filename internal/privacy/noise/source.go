// Package noise draws privacy noise exactly, in integer arithmetic, by the
// methods of Canonne, Kamath and Steinke (2020). Floating-point samplers leave
// gaps in their output from which the true value can be read back, so no float
// takes part in a draw.
//
// A Source cannot be seeded. The time that a draw takes depends on its result,
// and is not protected.
package noise

import (
	cryptorand "crypto/rand"
	"math/bits"
	"math/rand/v2"
)

// A Source draws noise from ChaCha8, keyed by the operating system. It is not
// safe for concurrent use.
type Source struct {
	bits *rand.ChaCha8
}

// NewSource returns a freshly keyed Source.
func NewSource() *Source {
	var key [32]byte
	cryptorand.Read(key[:]) // ends the program rather than return an error
	return &Source{rand.NewChaCha8(key)}
}

// below returns a uniform integer in [0, n), by Lemire's multiply-and-reject.
func (s *Source) below(n uint64) uint64 {
	value, remainder := bits.Mul64(s.bits.Uint64(), n)
	if remainder < n {
		for surplus := -n % n; remainder < surplus; {
			value, remainder = bits.Mul64(s.bits.Uint64(), n)
		}
	}
	return value
}

// chance is true with probability num/den.
func (s *Source) chance(num, den uint64) bool {
	return num >= den || s.below(den) < num
}

// expChance is true with probability exp(-x), for x = num/den at most 1.
//
// It runs trials of probability x/1, x/2, ... The first j all succeed with
// probability x^j/j!, so the first failure comes at an odd trial with
// probability 1 - x + x²/2! - ... = exp(-x).
func (s *Source) expChance(num, den uint64) bool {
	trial := uint64(1)
	for s.chance(num, den) && s.chance(1, trial) {
		trial++
	}
	return trial%2 == 1
}

// expChances is true with probability exp(-times·num/den), for num ≤ den.
func (s *Source) expChances(times, num, den uint64) bool {
	for range times {
		if !s.expChance(num, den) {
			return false
		}
	}
	return true
}

// expChanceHalfSquare is true with probability exp(-(num/den)²/2), for
// num ≤ den. Each trial is a product of three, so nothing is ever squared.
func (s *Source) expChanceHalfSquare(num, den uint64) bool {
	trial := uint64(1)
	for s.chance(num, den) && s.chance(1, 2*trial) && s.chance(num, den) {
		trial++
	}
	return trial%2 == 1
}
