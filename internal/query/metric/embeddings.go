package metric

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/message"
)

const (
	// maxDimensions bounds the length of a vector.
	maxDimensions = 4096
	// embeddingBits keeps a squared distance within 64 bits.
	embeddingBits = 30
)

// Embeddings are words with vectors, at their Euclidean distance rounded up.
type Embeddings struct {
	Dimensions  int
	coordinates []int32
	valueSet
}

// NewEmbeddings snaps each word's vector to a fine lattice.
func NewEmbeddings(words []string, vectors [][]float64) (*Embeddings, error) {
	list, err := newList(words)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(words) || len(vectors[0]) < 1 || len(vectors[0]) > maxDimensions {
		return nil, message.WithRemedy(errors.New("the vectors do not match the words"), "Give each word one vector, of 1 to %d numbers.", maxDimensions)
	}
	e, longest := &Embeddings{Dimensions: len(vectors[0]), valueSet: valueSet{list: list}}, 0.0
	for i, vector := range vectors {
		length := floats.Norm(vector, 2)
		if len(vector) != e.Dimensions || floats.HasNaN(vector) || !(length <= MaxLength) {
			return nil, message.WithRemedy(fmt.Errorf("the vector of %.60q is not %s of finite size", words[i], message.Count(e.Dimensions, "number")), "Correct or remove that word.")
		}
		longest = max(longest, length)
	}
	if longest < MinLength {
		return nil, message.WithRemedy(errors.New("every vector is zero"), "Use embeddings that tell the words apart.")
	}
	// Snapping moves each of two vectors by at most √k/2, and the distance is then rounded up.
	e.scale = Scale{Unit: unitFor(longest, embeddingBits), Slack: rootAbove(uint64(e.Dimensions)) + 1}
	e.coordinates = make([]int32, 0, len(words)*e.Dimensions)
	for _, vector := range vectors {
		var square uint64
		for _, value := range vector {
			units := int64(math.Round(value / e.scale.Unit))
			e.coordinates, square = append(e.coordinates, int32(units)), square+uint64(units*units)
		}
		e.scale.Diameter = max(e.scale.Diameter, 2*rootAbove(square))
	}
	return e, nil
}

// Vector returns a word's coordinates, in units.
func (e *Embeddings) Vector(item Item) []int32 {
	return e.coordinates[int(item)*e.Dimensions:][:e.Dimensions]
}

// Distance returns the distance in units.
func (e *Embeddings) Distance(a, b Item) uint64 {
	var square uint64
	to := e.Vector(b)
	for i, from := range e.Vector(a) {
		gap := int64(from) - int64(to[i])
		square += uint64(gap * gap)
	}
	return rootAbove(square)
}
