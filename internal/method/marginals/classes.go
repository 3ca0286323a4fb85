package marginals

import (
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/region"
)

// The schema's rules divide a column's codes in classes, and its ladder cuts between those early.

// classesOf returns a function that gives two codes of a column the same number if no part or list tells them apart.
func classesOf(broken region.Region, column int) func(code uint64) uint64 {
	scramble := func(x uint64) uint64 { return rand.NewPCG(x, x).Uint64() }
	var sets []region.Set
	partners := map[uint64]uint64{}
	for t, term := range broken {
		if codes, ok := term.CodesOf(column); ok {
			sets = append(sets, codes)
		}
		for _, list := range term.Lists {
			if k := slices.Index(list.Columns, column); k >= 0 {
				for _, key := range list.Keys {
					code := list.CodeIn(key, k)
					partners[code] += scramble(scramble(uint64(key-int64(code)*list.Strides[k])) + uint64(t))
				}
			}
		}
	}
	return func(code uint64) uint64 {
		class := partners[code]
		for i, codes := range sets {
			if codes.Has(code) {
				class += scramble(uint64(i))
			}
		}
		return class
	}
}

// edgesOf returns the codes at which a column's class changes, but for that of a missing value.
func edgesOf(broken region.Region, column int, domain codec.Domain) (edges []uint64) {
	for _, term := range broken {
		codes, _ := term.CodesOf(column)
		for _, r := range codes {
			edges = append(edges, r.Low, r.High+1)
		}
		for _, list := range term.Lists {
			if k := slices.Index(list.Columns, column); k >= 0 {
				for _, tuple := range list.Tuples {
					edges = append(edges, tuple[k], tuple[k]+1)
				}
			}
		}
	}
	slices.Sort(edges)
	classOf := classesOf(broken, column)
	return slices.DeleteFunc(slices.Compact(edges), func(code uint64) bool { return code == 0 || code > domain.Top || classOf(code) == classOf(code-1) })
}
