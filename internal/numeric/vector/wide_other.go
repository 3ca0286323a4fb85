//go:build !amd64 || purego

package vector

func addWide(_, _, _ []float64, _ int) (done int) { return 0 }

func foldWide(_, _, _ []float64, _, _ float64) (done int) { return 0 }

const hasAVX2 = false

func bitsWide([]uint64, uint64) uint64 { panic("unreachable") }

func matchesWide(*[64]byte, byte, byte) uint64 { panic("unreachable") }

func scaleWide(_, _, _ []float64) (done int) { return 0 }
