//go:build !purego

package vector

import "golang.org/x/sys/cpu"

var hasFMA = cpu.X86.HasAVX && cpu.X86.HasFMA

// addWide does as much of AddCombination as fills whole registers.
func addWide(dst, weights, rows []float64, stride int) (done int) {
	if done = len(dst) &^ 3; !hasFMA || done == 0 {
		return 0
	}
	addFused(&dst[0], done, &weights[0], len(weights), &rows[0], stride)
	return done
}

//go:noescape
func addFused(dst *float64, length int, weights *float64, count int, rows *float64, stride int)
