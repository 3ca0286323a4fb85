package memory

import (
	"cmp"
	"math"
)

// A Footprint foresees the memory that some work takes, by the number of rows. It is data, and no
// function, so that whoever states it is never handed the true number.
//
// The figures in one are measured peaks, rounded up: too low a one risks a crash, and too high a
// one refuses a table that would fit.
type Footprint []Part

// A Part takes so many bytes for each row, within bounds. A zero Most is no bound.
type Part struct{ PerRow, Least, Most float64 }

// Bytes returns what the work takes for so many rows.
func (f Footprint) Bytes(rows float64) (bytes float64) {
	for _, part := range f {
		bytes += min(max(part.PerRow*rows, part.Least), cmp.Or(part.Most, math.Inf(1)))
	}
	return bytes
}
