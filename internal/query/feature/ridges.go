package feature

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/numeric/vector"
)

// A Ridge is evenly spaced knots along a direction. Its features are hats: a row's
// projection is shared between the two knots around it, or goes to the nearest end.
type Ridge struct {
	Direction []float64 // a unit vector
	Low, High float64   // the first and last knots
	Intervals int
}

// Spacing returns the distance between knots.
func (r Ridge) Spacing() float64 { return (r.High - r.Low) / float64(r.Intervals) }

// HatUnit is what a row adds to the two knots of a ridge together.
const HatUnit = 1 << 22

// Ridges are the hats of several ridges, one ridge's after another's.
type Ridges struct {
	columns []int
	ridges  []Ridge // in whole numbers
	size    int
}

// NewRidges rounds ridges over the given columns to whole numbers.
func NewRidges(columns []int, ridges []Ridge) *Ridges {
	// A projection must be exact in floats, or it could depend on the row's place in its batch.
	unit := math.Floor(1 << 53 / One / float64(len(columns)))
	r := &Ridges{columns: slices.Clone(columns)}
	for _, ridge := range ridges {
		rounded := Ridge{Direction: make([]float64, len(columns)), Low: ridge.Low * unit * One, High: ridge.High * unit * One, Intervals: max(1, min(ridge.Intervals, 1<<16))}
		for j := range columns {
			rounded.Direction[j] = float64(whole(ridge.Direction[j]*unit, unit))
		}
		r.ridges, r.size = append(r.ridges, rounded), r.size+rounded.Intervals+1
	}
	return r
}

// Scale implements Rowwise. Two shares of HatUnit are no longer than the whole.
func (r *Ridges) Scale() Scale {
	return Scale{Size: r.size, Unit: HatUnit, Longest: HatUnit * math.Sqrt(float64(len(r.ridges)))}
}

// Columns implements Rowwise.
func (r *Ridges) Columns() []int { return slices.Clone(r.columns) }

// Knots returns each ridge's number of hats.
func (r *Ridges) Knots() (knots []int) {
	for _, ridge := range r.ridges {
		knots = append(knots, ridge.Intervals+1)
	}
	return knots
}

// Add implements Rowwise.
func (r *Ridges) Add(sums []int64, coordinates []float64, rows int) {
	projections := make([]float64, rows)
	for _, ridge := range r.ridges {
		clear(projections)
		vector.AddCombination(projections, ridge.Direction, coordinates, BatchRows)
		perUnit, last := HatUnit/ridge.Spacing(), int64(ridge.Intervals)
		for _, projection := range projections {
			place := max(0, whole((projection-ridge.Low)*perUnit, float64(last*HatUnit)))
			knot := min(place/HatUnit, last-1)
			upper := place - knot*HatUnit
			sums[knot] += HatUnit - upper
			sums[knot+1] += upper
		}
		sums = sums[last+1:]
	}
}
