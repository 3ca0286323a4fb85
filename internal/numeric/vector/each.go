package vector

import "math"

// Fold adds values to sums, and ofSize·|value| + ofValue·value to costs.
func Fold(sums, costs, values []float64, ofSize, ofValue float64) {
	sums, costs = sums[:len(values)], costs[:len(values)] // the assembly checks no bounds
	if done := foldWide(sums, costs, values, ofSize, ofValue); done < len(values) {
		foldPlainly(sums[done:], costs[done:], values[done:], ofSize, ofValue)
	}
}

func foldPlainly(sums, costs, values []float64, ofSize, ofValue float64) {
	for i, value := range values {
		sums[i] += value
		costs[i] += ofSize*math.Abs(value) + ofValue*value
	}
}

// ScaleAndAdd multiplies each value by its factor, and then adds it to its sum.
func ScaleAndAdd(values, factors, sums []float64) {
	factors, sums = factors[:len(values)], sums[:len(values)] // the assembly checks no bounds
	for i := scaleWide(values, factors, sums); i < len(values); i++ {
		values[i] *= factors[i]
		sums[i] += values[i]
	}
}
