package emd

import (
	"fmt"
	"math"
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
