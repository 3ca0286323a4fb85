// Package anchors has the metric in which certificates are stated, and cells that each
// have a point to stand for their rows. It holds public shapes, and no data.
//
// An ordered column runs from 0 to 1 between its bounds. Two different categories
// are 1 apart, and so are a missing and a present value. Columns combine as in
// Euclidean space.
package anchors

import (
	"math"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/partition"
)

// A Space is the domains of a table's columns.
type Space []codec.Domain

// Gap returns the distance between two codes of one column.
func (s Space) Gap(column int, a, b uint64) float64 {
	domain, low, high := &s[column], min(a, b), max(a, b)
	switch {
	case a == b:
		return 0
	case !domain.Ordered || high > domain.Top:
		return 1
	}
	return float64(high-low) / float64(domain.Top)
}

// Distance returns the distance between two rows.
func (s Space) Distance(a, b []uint64) float64 {
	var square float64
	for column := range s {
		gap := s.Gap(column, a[column], b[column])
		square += gap * gap
	}
	return math.Sqrt(square)
}

// Varying returns the number of columns that have more than one code.
func (s Space) Varying() (columns int) {
	for _, domain := range s {
		if domain.Last() > 0 {
			columns++
		}
	}
	return columns
}

// Diameter returns the greatest distance between two rows.
func (s Space) Diameter() float64 { return math.Sqrt(float64(s.Varying())) }

// Middle returns the code that stands for a range of a column.
func (s Space) Middle(column int, codes partition.Range) uint64 {
	if domain := &s[column]; domain.Ordered && codes.Low <= domain.Top {
		return codes.Low + (min(codes.High, domain.Top)-codes.Low)/2
	}
	return codes.Low
}

// Reach returns the greatest distance from a code to any in a range that holds it.
func (s Space) Reach(column int, from uint64, codes partition.Range) float64 {
	return max(s.Gap(column, from, codes.Low), s.Gap(column, from, codes.High))
}

// Unit is the number of whole units in a distance of 1, where sums must be exact.
const Unit = 1 << 24

// inUnits rounds a distance up. The half unit added first is far more than any
// error of the floats, so the results still obey the triangle inequality.
func inUnits(distance float64) int64 {
	if distance == 0 {
		return 0
	}
	return int64(math.Ceil(distance*Unit + 0.5))
}
