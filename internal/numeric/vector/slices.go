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

// Sum adds in order. floats.Sum adds in an order that depends on the slice's address.
func Sum[T int | int64 | float64](values []T) (total T) {
	for _, value := range values {
		total += value
	}
	return total
}

// Indices returns the numbers from 0 to n-1.
func Indices[T int | uint32 | uint64](n int) []T {
	indices := make([]T, n)
	for i := range indices {
		indices[i] = T(i)
	}
	return indices
}

// Resize returns a slice of the given size, in the buffer's memory if that is enough. Its
// values are not cleared.
func Resize[T any](buffer []T, size int) []T { return slices.Grow(buffer[:0], size)[:size] }
