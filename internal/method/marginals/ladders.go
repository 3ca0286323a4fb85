package marginals

import (
	"cmp"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
)

// A bin lighter than this many deviations of a marginal's noise is not split.
const splitDeviations = 8

// maxCategoryBins bounds a category's top rung. Rarer values share its last bin.
const maxCategoryBins = 256

// orderedRungs halves every heavy bin at its median, rung after rung. A missing
// value is a bin of its own from the first.
func orderedRungs(h *histogram, rungs int, deviation float64) grid.Rungs {
	ladder := grid.Rungs{Starts: [][]uint64{{0}}}
	edges := []int{0, len(h.values())} // of the bins, in atoms
	for rung := 1; rung <= rungs; rung++ {
		finer := []int{0}
		for bin := range len(edges) - 1 {
			atoms := h.masses[edges[bin]:edges[bin+1]]
			if len(atoms) > 1 && (rung == 1 || vector.Sum(atoms) > splitDeviations*deviation) {
				finer = append(finer, edges[bin]+medianCut(atoms))
			}
			finer = append(finer, edges[bin+1])
		}
		var starts []uint64
		for _, atom := range finer {
			if atom < len(h.starts) {
				starts = append(starts, h.starts[atom])
			}
		}
		if len(starts) == len(ladder.Starts[rung-1]) {
			break
		}
		edges, ladder.Starts = finer, append(ladder.Starts, starts)
	}
	return ladder
}

// medianCut returns the number of atoms, at least one and not all, that hold
// nearest to half of the mass.
func medianCut(masses []float64) (cut int) {
	half, below, nearest := vector.Sum(masses)/2, 0.0, math.Inf(1)
	for i, mass := range masses[:len(masses)-1] {
		below += mass
		if math.Abs(below-half) < nearest {
			cut, nearest = i+1, math.Abs(below-half)
		}
	}
	return cut
}

// categoryRungs gives ever more of the commonest values a bin of their own, and
// pools the rest. A missing value that is clearly there has its own from the first, since
// it often follows from other columns. The histogram is sorted to match.
func categoryRungs(h *histogram, deviation float64) grid.Rungs {
	ladder := grid.Rungs{Starts: [][]uint64{{0}}}
	for code := range h.masses {
		ladder.Order = append(ladder.Order, uint32(code))
	}
	byCode := slices.Clone(h.masses)
	slices.SortStableFunc(ladder.Order, func(a, b uint32) int { return cmp.Compare(byCode[b], byCode[a]) })
	apart := 0
	if h.domain.Nullable && byCode[h.domain.Missing()] > 3*deviation {
		missing := uint32(h.domain.Missing())
		ladder.Order, apart = slices.Insert(slices.DeleteFunc(ladder.Order, func(code uint32) bool { return code == missing }), 0, missing), 1
	}
	for position, code := range ladder.Order {
		h.masses[position] = byCode[code]
	}
	for _, bins := range categoryBins(len(h.masses), apart) {
		ladder.Starts = append(ladder.Starts, h.starts[:bins])
	}
	return ladder
}

// categoryBins returns the number of bins on each rung from 1. Some codes are apart on all of them.
func categoryBins(codes, apart int) (sizes []int) {
	for rest, bins, most := 2, 1, min(codes, maxCategoryBins); bins < most; rest *= 2 {
		bins = apart + rest
		if bins+rest/4 >= most { // a rung for the last few is not worth having
			bins = most
		}
		sizes = append(sizes, bins)
	}
	return sizes
}

// newLadder builds a column's ladder, with no more bins than a limit unless it has a single rung.
func newLadder(column int, h *histogram, orderedTop, mostBins int, deviation float64) (*grid.Ladder, error) {
	var rungs grid.Rungs
	switch {
	case !h.domain.Ordered:
		rungs = categoryRungs(h, deviation)
	case h.cuts != nil:
		rungs = orderedRungs(h.pooled(h.cuts), planeRungs, deviation)
	default:
		rungs = orderedRungs(h, orderedTop, deviation)
	}
	for len(rungs.Starts) > 2 && len(rungs.Starts[len(rungs.Starts)-1]) > mostBins {
		rungs.Starts = rungs.Starts[:len(rungs.Starts)-1]
	}
	ladder, err := grid.NewLadder(column, h.domain, rungs)
	if err != nil {
		return nil, err
	}
	for rung := range rungs.Starts {
		ladder.Binning(rung).Form = h.form
	}
	return ladder, nil
}
