package vector

import "slices"

// Project moves values to the nearest that are not negative and add up to mass. It takes
// the same from each, and finds how much by Michelot's iteration.
func Project(values []float64, mass float64) {
	threshold := slices.Max(values) - mass
	for before := len(values) + 1; ; {
		sum, above := 0.0, 0
		for _, value := range values {
			if value > threshold {
				sum, above = sum+value, above+1
			}
		}
		if above == 0 || above >= before {
			break
		}
		threshold, before = (sum-mass)/float64(above), above
	}
	for i, value := range values {
		values[i] = max(0, value-threshold)
	}
}
