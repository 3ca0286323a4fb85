package randomizer

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/moraine/moraine/internal/query/lipschitz"
)

// A wide is a signed integer of 128 bits. Terms are below 2^46, so no sum can fill it.
type wide struct {
	high, low uint64
}

func (w *wide) add(n int64) {
	var carry uint64
	w.low, carry = bits.Add64(w.low, uint64(n), 0)
	w.high += uint64(n>>63) + carry
}

// over returns the nearest integer to w/n, which must fit in 63 bits.
func (w wide) over(n uint64) int64 {
	sign := int64(1)
	if int64(w.high) < 0 {
		sign, w = -1, wide{^w.high, ^w.low}
		w.add(1)
	}
	w.add(int64(n / 2))
	quotient, _ := bits.Div64(w.high, w.low, n)
	return sign * int64(quotient)
}

func (w wide) addTo(sum *big.Int) {
	var part big.Int
	sum.Add(sum, part.Lsh(part.SetInt64(int64(w.high)), 64))
	sum.Add(sum, part.SetUint64(w.low))
}

// A summer adds up people's means of a query, exactly, on the lattice.
type summer struct {
	query   *lipschitz.Query
	perStep float64
	totals  []wide

	own     []wide // the current person's sums
	touched []int  // includes every index at which own is not zero
	terms   []lipschitz.Term
}

func (l *Linear) newSummer() *summer {
	return &summer{query: &l.Query, perStep: 1 / l.step, totals: make([]wide, l.Query.Size), own: make([]wide, l.Query.Size)}
}

func (s *summer) add(person Person) {
	for _, item := range person {
		s.terms = s.query.Append(s.terms[:0], item)
		for _, term := range s.terms {
			own := &s.own[term.Index]
			if *own == (wide{}) {
				s.touched = append(s.touched, term.Index)
			}
			own.add(int64(math.RoundToEven(term.Value * s.perStep)))
		}
	}
	for _, i := range s.touched {
		s.totals[i].add(s.own[i].over(uint64(len(person))))
		s.own[i] = wide{}
	}
	s.touched = s.touched[:0]
}
