package density

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The two margins are even, so only the boxes can show that the rows lie on a diagonal band.
func TestCountsOfBoxesFindABand(t *testing.T) {
	const side, band, perCell, deviation = 32, 4, 100, 10
	isOnBand := func(cell int) bool { return (cell/side-cell%side+side)%side < band }
	axis := Axis{Lengths: slices.Repeat([]float64{1.0 / side}, side), Masses: slices.Repeat([]float64{band * perCell}, side), Deviation: deviation}
	fit, random := New([2]Axis{axis, axis}), rand.New(rand.NewPCG(1, 2))
	for range 6 {
		boxOf, boxes := fit.Boxes(5*deviation, random)
		counts := make([]float64, boxes)
		for box := range counts {
			counts[box] = deviation * random.NormFloat64()
		}
		for cell, box := range boxOf {
			if isOnBand(cell) {
				counts[box] += perCell
			}
		}
		if err := fit.Observe(t.Context(), boxOf, counts, deviation, 5); err != nil {
			t.Fatal(err)
		}
	}
	var on, off float64
	for cell, mass := range fit.Thinned(deviation / math.Sqrt(6)) {
		if isOnBand(cell) {
			on += mass
		} else {
			off += mass
		}
	}
	if math.Abs(on/(side*band*perCell)-1) > 0.05 || off > 0.03*on {
		t.Errorf("%.0f rows lie on the band, and %.0f off it", on, off)
	}
}
