//go:build !linux && !darwin && !windows

package memory

func systemLimits(heap) []limit { return nil }
