package region

import (
	"cmp"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/partition"
)

// A Set is some of a column's codes, as ascending ranges that do not touch.
type Set []partition.Range

// Between returns the codes from low to high, both included.
func Between(low, high uint64) Set {
	if low > high {
		return nil
	}
	return Set{{Low: low, High: high}}
}

// Only returns the set of one code.
func Only(code uint64) Set { return Between(code, code) }

// Has reports whether a code is in the set.
func (s Set) Has(code uint64) bool {
	for len(s) > 1 {
		if half := len(s) / 2; code < s[half].Low {
			s = s[:half]
		} else {
			s = s[half:]
		}
	}
	return len(s) == 1 && s[0].Low <= code && code <= s[0].High
}

// Or returns the codes in either set.
func (s Set) Or(other Set) (union Set) {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b partition.Range) int { return cmp.Compare(a.Low, b.Low) })
	for _, r := range all {
		if last := len(union) - 1; last >= 0 && (r.Low <= union[last].High || r.Low-1 == union[last].High) {
			union[last].High = max(union[last].High, r.High)
		} else {
			union = append(union, r)
		}
	}
	return union
}

// And returns the codes in both sets.
func (s Set) And(other Set) (both Set) {
	for len(s) > 0 && len(other) > 0 {
		both = append(both, Between(max(s[0].Low, other[0].Low), min(s[0].High, other[0].High))...)
		if s[0].High < other[0].High {
			s = s[1:]
		} else {
			other = other[1:]
		}
	}
	return both
}

// Without returns the codes that are not in another set.
func (s Set) Without(other Set) Set {
	var outside Set
	next := uint64(0)
	for _, r := range other {
		if r.Low > 0 {
			outside = append(outside, Between(next, r.Low-1)...)
		}
		next = r.High + 1
	}
	if len(other) == 0 || other[len(other)-1].High < math.MaxUint64 {
		outside = append(outside, Between(next, math.MaxUint64)...)
	}
	return s.And(outside)
}

// Meets reports whether the set has any code of a range.
func (s Set) Meets(codes partition.Range) bool {
	first, _ := slices.BinarySearchFunc(s, codes.Low, func(r partition.Range, low uint64) int { return cmp.Compare(r.High, low) })
	return first < len(s) && s[first].Low <= codes.High
}

// IsWithin reports whether another set has all of its codes.
func (s Set) IsWithin(other Set) bool { return slices.Equal(s.And(other), s) }

// Nearest returns the set's code that is nearest to any code. The set must not be empty.
func (s Set) Nearest(code uint64) (nearest, distance uint64) {
	distance = math.MaxUint64
	for _, r := range s {
		inside := max(r.Low, min(code, r.High))
		if apart := max(inside, code) - min(inside, code); apart <= distance {
			nearest, distance = inside, apart
		}
	}
	return nearest, distance
}
