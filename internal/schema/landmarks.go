package schema

import (
	"slices"

	"github.com/moraine/moraine/internal/spelling"
)

// Landmarks returns, in order, about limit codes at most where an ordered column's
// values are apt to pile up: round values such as 0 and 50,000, and the neighbours
// of the rounder ones, such as 99,999 and 500,001. If there are no more codes than
// that, it returns them all.
func (c *Column) Landmarks(limit int) (codes []uint64) {
	var s scale
	step := int64(1)
	switch codec := c.codec.(type) {
	case *numbers:
		s = codec.scale
	case *times:
		if s = codec.scale; c.Top >= uint64(limit) {
			step = int64(spelling.Day / codec.unit)
		}
	}
	for c.Top/uint64(step) >= uint64(limit) {
		step *= 10
	}
	add := func(units int64) {
		if code, reading := s.code(units, spelling.Exact); reading == Kept {
			codes = append(codes, code)
		}
	}
	for multiple, left := s.low/step, s.high/step-s.low/step; left >= 0; multiple, left = multiple+1, left-1 {
		if add(multiple * step); multiple%10 == 0 {
			add(multiple*step - 1)
			add(multiple*step + 1)
		}
	}
	add(s.low)
	slices.Sort(codes)
	return slices.Compact(codes)
}
