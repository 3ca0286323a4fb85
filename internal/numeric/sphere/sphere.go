// Package sphere spreads directions over the unit sphere. A direction and its opposite
// count as one.
package sphere

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// Even returns about as evenly spread directions as are easily had: equal angles in a
// plane, a Fibonacci spiral in space, and beyond that orthogonal sets.
func Even(dimensions, count int) (units [][]float64) {
	if dimensions != 2 && dimensions != 3 {
		return Orthogonal(dimensions, count)
	}
	for k := range count {
		if dimensions == 2 {
			sin, cos := math.Sincos(math.Pi * float64(k) / float64(count))
			units = append(units, []float64{cos, sin})
			continue
		}
		height := (float64(k) + 0.5) / float64(count)
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / math.Phi)
		radius := math.Sqrt(1 - height*height)
		units = append(units, []float64{radius * cos, radius * sin, height})
	}
	return units
}

// Orthogonal returns fixed random directions in orthogonal sets, whose mean is steadier
// than that of independent ones. On a line, one is enough.
func Orthogonal(dimensions, count int) (units [][]float64) {
	random := rand.New(rand.NewPCG(4, 4))
	for k := 0; k < count && (dimensions > 1 || k == 0); k++ {
		unit := make([]float64, dimensions)
		for j := range unit {
			unit[j] = random.NormFloat64()
		}
		for _, earlier := range units[k-k%dimensions:] {
			floats.AddScaled(unit, -floats.Dot(unit, earlier), earlier)
		}
		floats.Scale(1/floats.Norm(unit, 2), unit)
		units = append(units, unit)
	}
	return units
}
