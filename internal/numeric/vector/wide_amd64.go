//go:build !purego

package vector

import "golang.org/x/sys/cpu"

var hasFMA, hasAVX2 = cpu.X86.HasAVX && cpu.X86.HasFMA, cpu.X86.HasAVX2

// addWide does as much of AddCombination as fills whole registers.
func addWide(dst, weights, rows []float64, stride int) (done int) {
	done = len(dst) &^ 3
	if !hasFMA || done == 0 {
		return 0
	}
	addFused(&dst[0], done, &weights[0], len(weights), &rows[0], stride)
	return done
}

//go:noescape
func addFused(dst *float64, length int, weights *float64, count int, rows *float64, stride int)

// foldWide does as much of Fold as fills whole registers.
func foldWide(sums, costs, values []float64, ofSize, ofValue float64) (done int) {
	done = len(values) &^ 3
	if !hasFMA || done == 0 {
		return 0
	}
	foldFused(&sums[0], &costs[0], &values[0], done, ofSize, ofValue)
	return done
}

//go:noescape
func foldFused(sums, costs, values *float64, length int, ofSize, ofValue float64)

//go:noescape
func bitsWide(words []uint64, bit uint64) uint64

//go:noescape
func matchesWide(block *[64]byte, a, b byte) uint64

// scaleWide does as much of ScaleAndAdd as fills whole registers.
func scaleWide(values, factors, sums []float64) (done int) {
	done = len(values) &^ 3
	if !hasAVX2 || done == 0 {
		return 0
	}
	scaleFours(&values[0], &factors[0], &sums[0], done)
	return done
}

//go:noescape
func scaleFours(values, factors, sums *float64, length int)
