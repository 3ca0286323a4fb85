package emd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
)

// A Query is what [Mean] averages: first over each person's items, and then over people.
// The zero Query is the item itself: a point's position, or a word's vector.
//
// A query must be Lipschitz: a small move may change it only a little. Moraine works out
// by how much, so there is no constant to get wrong.
type Query struct {
	spec querySpec
}

// A querySpec is a query as a plan stores it.
type querySpec struct {
	Kind   string             `json:"kind,omitempty"`
	Point  *[2]float64        `json:"point,omitempty"`
	Value  string             `json:"value,omitempty"`
	Within Distance           `json:"within,omitempty"`
	Fade   Distance           `json:"fade,omitempty"`
	Scores map[string]float64 `json:"scores,omitempty"`
}

const (
	distanceKind = "distance"
	nearKind     = "near"
	scoresKind   = "scores"
)

// DistanceTo is an item's distance to a place in the space. On a [Globe] it is in metres.
func DistanceTo(place Item) Query {
	spec := querySpec{Kind: distanceKind, Value: place.name}
	if place.isPoint {
		spec.Point = &place.coordinates
	}
	return Query{spec}
}

// Near is 1 within a distance of a place, and falls evenly to 0 over the further distance
// fade. Its mean is the share of items near the place. Without a fade it would not be
// Lipschitz, and is refused.
func Near(place Item, within, fade Distance) Query {
	q := DistanceTo(place)
	q.spec.Kind, q.spec.Within, q.spec.Fade = nearKind, within, fade
	return q
}

// Scores gives a number to values of a space that lists up to 2,048. Those left out score 0.
func Scores(scores map[string]float64) Query {
	return Query{querySpec{Kind: scoresKind, Scores: maps.Clone(scores)}}
}

// A meanQuery is a Query in a space.
type meanQuery struct {
	lipschitz.Query
	// unit is the size to the user of one of the query's units.
	unit float64
	// spell turns noisy means into the user's terms.
	spell func(means []float64) []float64
}

func (q querySpec) in(s *Space, norm lipschitz.Norm) (meanQuery, error) {
	switch q.Kind {
	case "":
		return itself(s, norm)
	case distanceKind, nearKind:
		return q.aboutPlace(s, norm)
	case scoresKind:
		return q.scored(s, norm)
	}
	return meanQuery{}, message.BadOption(fmt.Errorf("%.40q is not a kind of query", q.Kind), "A newer version of Moraine may know it.")
}

func itself(s *Space, norm lipschitz.Norm) (meanQuery, error) {
	unit := s.metric.Scale().Unit
	switch space := s.metric.(type) {
	case *metric.Plane:
		return meanQuery{lipschitz.Position(space, norm), unit, func(means []float64) []float64 {
			point := s.point([2]float64(means))
			return point.coordinates[:]
		}}, nil
	case *metric.Embeddings:
		return meanQuery{lipschitz.Embedding(space, norm), unit, func(means []float64) []float64 {
			return floats.ScaleTo(make([]float64, len(means)), unit, means)
		}}, nil
	}
	return meanQuery{}, message.BadOption(errors.New("only points and embeddings have a mean of their own"), "Ask for the mean distance to a value with --to, or for frequencies.")
}

// scalar spells a mean within the range that its query has.
func scalar(q lipschitz.Query, unit, offset float64) meanQuery {
	return meanQuery{q, unit, func(means []float64) []float64 { return []float64{offset + unit*max(0, min(means[0], q.Largest))} }}
}

func (q querySpec) aboutPlace(s *Space, norm lipschitz.Norm) (meanQuery, error) {
	item := Value(q.Value)
	if q.Point != nil {
		item = At(q.Point[0], q.Point[1])
	}
	if !s.has(item) {
		return meanQuery{}, message.BadOption(fmt.Errorf("the place %.60q is not in the space", item), "Give a point within the bounds, or a listed value.")
	}
	place, _ := s.code(item)
	if q.Kind == distanceKind {
		return scalar(lipschitz.DistanceTo(s.metric, place, norm), s.metric.Scale().Unit, 0), nil
	}
	var lengths [2]float64
	for i, distance := range []Distance{q.Within, q.Fade} {
		if distance == "" || distance == "0" { // zero needs no unit
			continue
		}
		length, err := distance.in(s, "distance")
		if err != nil {
			return meanQuery{}, err
		}
		lengths[i] = nearest(length)
	}
	near, err := lipschitz.Near(s.metric, place, lengths[0], lengths[1], norm)
	return scalar(near, 1, 0), err
}

func (q querySpec) scored(s *Space, norm lipschitz.Norm) (meanQuery, error) {
	if s.finite == nil {
		return meanQuery{}, message.BadOption(errors.New("scores need a space of listed values"), "For points, ask for a distance or for nearness.")
	}
	scores := make([]float64, len(s.finite.List().Names))
	for _, name := range slices.Sorted(maps.Keys(q.Scores)) {
		item, listed := s.finite.List().Find(name)
		if size := math.Abs(cmp.Or(q.Scores[name], 1)); !listed || !(metric.MinLength <= size && size <= metric.MaxLength) {
			return meanQuery{}, message.BadOption(fmt.Errorf("%.60q is not a listed value, or its score is out of range", name), "Give scores of 0, or of a size from 1e-30 to 1e30, to listed values.")
		}
		scores[item] = q.Scores[name]
	}
	scored, err := lipschitz.Scores(s.finite, scores, norm)
	return scalar(scored, 1, slices.Min(scores)), err
}
