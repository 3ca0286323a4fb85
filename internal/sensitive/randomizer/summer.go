package randomizer

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/moraine/moraine/internal/query/lipschitz"
)

// An int128 is a signed integer of 128 bits. Terms are below 2^46, so no sum can fill it.
type int128 struct {
	high, low uint64
}

func (w *int128) add(n int64) {
	var carry uint64
	w.low, carry = bits.Add64(w.low, uint64(n), 0)
	w.high += uint64(n>>63) + carry
}

// over returns the nearest integer to w/n, which must fit in 63 bits.
func (w int128) over(n uint64) int64 {
	sign := int64(1)
	if int64(w.high) < 0 {
		sign, w = -1, int128{high: ^w.high, low: ^w.low}
		w.add(1)
	}
	w.add(int64(n / 2))
	quotient, _ := bits.Div64(w.high, w.low, n)
	return sign * int64(quotient)
}

func (w int128) addTo(sum *big.Int) {
	var part big.Int
	sum.Add(sum, part.Lsh(part.SetInt64(int64(w.high)), 64))
	sum.Add(sum, part.SetUint64(w.low))
}

// A summer adds up people's means of a query, exactly, on the lattice.
type summer struct {
	query   *lipschitz.Query
	perStep float64
	totals  []int128

	own     []int128 // the current person's sums
	touched []int    // includes every index at which own is not zero
	terms   []lipschitz.Term
}

func (l *Linear) newSummer() *summer {
	return &summer{query: &l.Query, perStep: 1 / l.step, totals: make([]int128, l.Query.Size), own: make([]int128, l.Query.Size)}
}

func (s *summer) add(person Person) {
	for _, item := range person {
		s.terms = s.query.Append(s.terms[:0], item)
		for _, term := range s.terms {
			own := &s.own[term.Index]
			if *own == (int128{}) {
				s.touched = append(s.touched, term.Index)
			}
			own.add(int64(math.RoundToEven(term.Value * s.perStep)))
		}
	}
	for _, i := range s.touched {
		s.totals[i].add(s.own[i].over(uint64(len(person))))
		s.own[i] = int128{}
	}
	s.touched = s.touched[:0]
}
