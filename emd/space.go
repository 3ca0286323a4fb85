package emd

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
)

// An Item is one of a person's records: a point, or a named value. The zero Item stands
// for a record that could not be read.
type Item struct {
	coordinates [2]float64
	name        string
	isPoint     bool
}

// At is a point: x and y on a [Plane], or latitude and longitude on a [Globe]. With a
// coordinate that is not finite, it is the zero Item.
func At(first, second float64) Item {
	if math.IsNaN(first) || math.IsNaN(second) || math.IsInf(first, 0) || math.IsInf(second, 0) {
		return Item{}
	}
	return Item{coordinates: [2]float64{first, second}, isPoint: true}
}

// Value is a word, or another value that a space lists by name.
func Value(name string) Item { return Item{name: name} }

// Coordinates returns what was given to [At].
func (i Item) Coordinates() (first, second float64) { return i.coordinates[0], i.coordinates[1] }

// String returns a value's name, or a point's coordinates with a comma between them.
func (i Item) String() string {
	if i.isPoint {
		return fmt.Sprintf("%v,%v", i.coordinates[0], i.coordinates[1])
	}
	return i.name
}

// A Space is the items that people can have, and the distances between them. It is
// public, so nothing in it may come from the private data. It is immutable.
type Space struct {
	spec   spaceSpec
	metric metric.Space
	// Exactly one of plane and finite is set, and metric is the same value.
	plane  *metric.Plane
	finite metric.Finite
	// standIn is the public item of a person who has no readable one.
	standIn metric.Item
}

// A spaceSpec is a space as a plan stores it.
type spaceSpec struct {
	Kind      string      `json:"kind"`
	Min       [2]float64  `json:"min,omitzero"`
	Max       [2]float64  `json:"max,omitzero"`
	Clusters  [][]string  `json:"clusters,omitempty"`
	Within    float64     `json:"within,omitempty"`
	Values    []string    `json:"values,omitempty"`
	Distances [][]float64 `json:"distances,omitempty"`
	Vectors   [][]float64 `json:"vectors,omitempty"`
}

const (
	planeKind      = "plane"
	globeKind      = "globe"
	clustersKind   = "clusters"
	distancesKind  = "distances"
	embeddingsKind = "embeddings"
)

// UnknownWord stands for every word that [Embeddings] do not list.
const UnknownWord = "<unk>"

// Plane is the points of a rectangle, at their straight-line distance. A point outside
// counts as the nearest one inside.
func Plane(min, max Item) (*Space, error) {
	return newSpace(spaceSpec{Kind: planeKind, Min: min.coordinates, Max: max.coordinates})
}

// Globe is a range of latitude and longitude, in degrees, with distances on the ground.
// It must lie within 80° of its centre. A coordinate out of range is clamped.
func Globe(southWest, northEast Item) (*Space, error) {
	return newSpace(spaceSpec{Kind: globeKind, Min: southWest.coordinates, Max: northEast.coordinates})
}

// Clusters is named values in groups. Two values are 1 apart, or only within, a number
// up to 1, if they are in the same group.
func Clusters(groups [][]string, within float64) (*Space, error) {
	return newSpace(spaceSpec{Kind: clustersKind, Clusters: cloneRows(groups), Within: within})
}

// Distances is up to 1,000 named values with a table of the distances between them. It
// refuses a table that is not a metric.
func Distances(values []string, table [][]float64) (*Space, error) {
	return newSpace(spaceSpec{Kind: distancesKind, Values: slices.Clone(values), Distances: cloneRows(table)})
}

// Embeddings is words at the Euclidean distance of their vectors. [UnknownWord] is added,
// at the origin, unless it is listed.
func Embeddings(words []string, vectors [][]float64) (*Space, error) {
	return newSpace(spaceSpec{Kind: embeddingsKind, Values: slices.Clone(words), Vectors: cloneRows(vectors)})
}

func cloneRows[T any](rows [][]T) [][]T {
	clone := make([][]T, len(rows))
	for i, row := range rows {
		clone[i] = slices.Clone(row)
	}
	return clone
}

func newSpace(spec spaceSpec) (*Space, error) {
	s := &Space{spec: spec}
	var err error
	switch box := (metric.Box{Min: s.axes(spec.Min), Max: s.axes(spec.Max)}); spec.Kind {
	case planeKind:
		s.plane, err = metric.NewPlane(box)
	case globeKind:
		s.plane, err = metric.NewGlobe(box)
	case clustersKind:
		s.finite, err = metric.NewClusters(spec.Clusters, spec.Within)
	case distancesKind:
		s.finite, err = metric.NewTable(spec.Values, spec.Distances)
	case embeddingsKind:
		if len(spec.Vectors) > 0 && !slices.Contains(spec.Values, UnknownWord) {
			s.spec.Values, s.spec.Vectors = append(spec.Values, UnknownWord), append(spec.Vectors, make([]float64, len(spec.Vectors[0])))
		}
		s.finite, err = metric.NewEmbeddings(s.spec.Values, s.spec.Vectors)
		s.standIn = metric.Item(slices.Index(s.spec.Values, UnknownWord))
	default:
		err = message.WithRemedy(errors.New("the space is of an unknown kind"), "A newer version of Moraine may know it.")
	}
	if err != nil {
		return nil, err
	}
	s.metric = s.finite
	if s.plane != nil {
		s.metric, s.standIn = s.plane, metric.Pack([2]int64{s.plane.Sides[0] / 2, s.plane.Sides[1] / 2})
	}
	return s, nil
}

// IsGlobe reports whether the space's points are latitude and longitude.
func (s *Space) IsGlobe() bool { return s.spec.Kind == globeKind }

// Bounds returns the corners of a space of points, and zero Items for any other.
func (s *Space) Bounds() (min, max Item) {
	if s.plane == nil {
		return Item{}, Item{}
	}
	return At(s.spec.Min[0], s.spec.Min[1]), At(s.spec.Max[0], s.spec.Max[1])
}

// Values returns the names that the space lists, or nil for a space of points.
func (s *Space) Values() []string {
	if s.finite == nil {
		return nil
	}
	return slices.Clone(s.finite.List().Names)
}

// has reports whether an item is a listed value, or a point within the bounds.
func (s *Space) has(item Item) bool {
	if s.plane != nil {
		return item.isPoint && s.plane.Bounds.Contains(s.axes(item.coordinates))
	}
	_, listed := s.finite.List().Find(item.name)
	return listed
}

// axes turns a point's coordinates into the lattice's order, which is east before north,
// or back again.
func (s *Space) axes(coordinates [2]float64) [2]float64 {
	if s.IsGlobe() {
		return [2]float64{coordinates[1], coordinates[0]}
	}
	return coordinates
}

// code returns an item's place in the space. It depends on that item alone.
func (s *Space) code(item Item) (code metric.Item, readable bool) {
	if s.plane != nil {
		return s.plane.Snap(s.axes(item.coordinates)), item.isPoint
	}
	if code, listed := s.finite.List().Find(item.name); listed {
		return code, true
	}
	return s.standIn, s.spec.Kind == embeddingsKind && item.name != ""
}

// person codes one person's items, and never fails: the number of people is published,
// so it must not show whether someone's items could be read. Unreadable items are left
// out, or replaced by the stand-in if the size must be kept or none would be left.
func (s *Space) person(items []Item, keepSize bool) []metric.Item {
	codes := make([]metric.Item, 0, len(items))
	for _, item := range items {
		if code, readable := s.code(item); readable {
			codes = append(codes, code)
		} else if keepSize {
			codes = append(codes, s.standIn)
		}
	}
	if len(codes) == 0 {
		return append(codes, s.standIn)
	}
	return codes
}

// point returns the item at a place that is given in lattice units.
func (s *Space) point(at [2]float64) Item {
	coordinates := s.axes(s.plane.Locate(at))
	return At(coordinates[0], coordinates[1])
}

func (s *Space) item(code metric.Item) Item {
	if s.plane == nil {
		return Value(s.finite.List().Names[code])
	}
	at := code.Point()
	return s.point([2]float64{float64(at[0]), float64(at[1])})
}
