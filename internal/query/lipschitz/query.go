// Package lipschitz holds Lipschitz functions from items to vectors, with proved bounds on
// how far they move. A randomiser scales its noise by those bounds, so a bound that is
// too low is a leak.
package lipschitz

import (
	"errors"
	"math"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
)

// Norm is the way in which a query's moves are measured.
type Norm int

// Laplace noise needs L1. K-norm and Gaussian noise need L2.
const (
	L1 Norm = iota + 1
	L2
)

// A Term is one coordinate of a vector. Coordinates without a term are zero.
type Term struct {
	Index int
	Value float64
}

// A Query is a public function of an item.
type Query struct {
	Size int
	Norm Norm
	// Lipschitz bounds the move of the exact function for a move of one unit.
	Lipschitz float64
	// Spread bounds its move between any two items.
	Spread float64
	// Largest bounds the size of any coordinate.
	Largest float64
	// Append appends an item's terms, each within Largest·2^-46 of its exact value.
	Append func(dst []Term, item metric.Item) []Term
}

// above lifts a bound clear of the rounding error of the few thousand float operations
// behind it, each of which is correct to 2^-53.
func above(bound float64) float64 { return bound * (1 + 0x1p-37) }

// inNorm turns Euclidean bounds into bounds in the given norm.
func (q Query) inNorm(norm Norm) Query {
	q.Norm = norm
	if norm == L1 {
		stretch := math.Sqrt(float64(q.Size))
		q.Lipschitz, q.Spread = above(q.Lipschitz*stretch), above(q.Spread*stretch)
	}
	return q
}

// Position is a point's two coordinates, in units.
func Position(p *metric.Plane, norm Norm) Query {
	return Query{Size: 2, Lipschitz: 1, Spread: float64(p.Scale().Diameter), Largest: float64(max(p.Sides[0], p.Sides[1])),
		Append: func(dst []Term, item metric.Item) []Term {
			at := item.Point()
			return append(dst, Term{0, float64(at[0])}, Term{1, float64(at[1])})
		}}.inNorm(norm)
}

// Embedding is a word's vector, in units.
func Embedding(e *metric.Embeddings, norm Norm) Query {
	diameter := float64(e.Scale().Diameter)
	return Query{Size: e.Dimensions, Lipschitz: 1, Spread: diameter, Largest: diameter / 2,
		Append: func(dst []Term, item metric.Item) []Term {
			for i, value := range e.Vector(item) {
				dst = append(dst, Term{i, float64(value)})
			}
			return dst
		}}.inNorm(norm)
}

// scalar is a query of one coordinate that runs from 0 to most. Both norms agree on it.
func scalar(norm Norm, lipschitz, most float64, of func(metric.Item) float64) Query {
	return Query{Size: 1, Norm: norm, Lipschitz: lipschitz, Spread: most, Largest: most,
		Append: func(dst []Term, item metric.Item) []Term { return append(dst, Term{0, of(item)}) }}
}

// DistanceTo is the distance to a place, in units. The triangle inequality makes it
// 1-Lipschitz.
func DistanceTo(s metric.Space, place metric.Item, norm Norm) Query {
	furthest := uint64(1)
	switch s := s.(type) {
	case *metric.Plane:
		for _, corner := range [][2]int64{{}, {s.Sides[0], 0}, {0, s.Sides[1]}, s.Sides} {
			furthest = max(furthest, s.Distance(place, metric.Pack(corner)))
		}
	case metric.Finite:
		for item := range s.List().Names {
			furthest = max(furthest, s.Distance(place, metric.Item(item)))
		}
	}
	return scalar(norm, 1, float64(furthest), func(item metric.Item) float64 { return float64(s.Distance(place, item)) })
}

// ErrNotLipschitz marks a query that can jump on an arbitrarily small move.
var ErrNotLipschitz = errors.New("the query is not Lipschitz")

// Near is 1 within a distance of a place, and falls evenly to 0 over a further distance.
// Both are in units.
func Near(s metric.Space, place metric.Item, within, fade float64, norm Norm) (Query, error) {
	if fade < 1 {
		return Query{}, message.WithRemedy(message.Mark(errors.New("a region with a sharp edge is not a Lipschitz query: the least move across it changes the answer in full"), ErrNotLipschitz),
			"Let the edge fade with --fade, over about the radius or more.")
	}
	// Whole numbers below 2^53 keep the subtraction exact.
	within, fade = math.Round(min(within, 0x1p50)), math.Round(min(fade, 0x1p50))
	return scalar(norm, above(1/fade), 1, func(item metric.Item) float64 {
		return max(0, min((within+fade-float64(s.Distance(place, item)))/fade, 1))
	}), nil
}
