//go:build !amd64 || purego

package vector

func addWide(_, _, _ []float64, _ int) (done int) { return 0 }
