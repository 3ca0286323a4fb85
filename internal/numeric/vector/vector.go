// Package vector holds the inner loops that are worth a version in assembly. Each has one in Go
// too. AddCombination is where projections, transforms and the search for weights spend their time.
package vector

import "math"

// AddCombination adds a weighted sum of rows to dst. Row j starts at rows[j*stride].
//
// Which products are fused with their sums depends on the processor, and on the place in
// dst. So the result is repeatable only where it is exact: for whole numbers below 2^53.
func AddCombination(dst, weights, rows []float64, stride int) {
	if len(weights) == 0 || len(dst) == 0 {
		return
	}
	_, _ = rows[(len(weights)-1)*stride+len(dst)-1], rows[(len(weights)-1)*stride] // the assembly checks no bounds
	if done := addWide(dst, weights, rows, stride); done < len(dst) {
		addPlainly(dst[done:], weights, rows[done:], stride)
	}
}

func addPlainly(dst, weights, rows []float64, stride int) {
	for ; len(weights) > 1; weights, rows = weights[2:], rows[min(2*stride, len(rows)):] {
		a, b, first, second := weights[0], weights[1], rows[:len(dst)], rows[stride:][:len(dst)]
		for i := range dst {
			dst[i] += a*first[i] + b*second[i]
		}
	}
	for _, weight := range weights {
		for i, value := range rows[:len(dst)] {
			dst[i] += weight * value
		}
	}
}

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
