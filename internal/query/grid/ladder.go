package grid

import (
	"errors"
	"slices"

	"github.com/moraine/moraine/internal/codec"
)

// Limits on a ladder, which let a bin's number fit in 16 bits.
const (
	maxRungs = 16
	maxBins  = 1 << 12
)

// Rungs describe ever finer bins of one column.
type Rungs struct {
	// Order lists a category's codes, and a code's place in it is its position.
	// In an ordered column it is empty, and a code is its own position.
	Order []uint32 `json:"order,omitempty"`
	// Starts holds, for each rung, the first position of each bin. Rung 0 is one
	// bin, and each rung keeps all the cuts of the one before.
	Starts [][]uint64 `json:"rungs"`
}

// A Ladder is Rungs, checked and ready for use.
type Ladder struct {
	Rungs
	binnings []*Binning
	// firsts[fine][coarse] lists where each coarse bin begins among the fine ones,
	// and then their number.
	firsts [][][]int32
}

var errLadder = errors.New("a column's bins do not fit its codes")

// NewLadder checks rungs against the column that they describe.
func NewLadder(column int, domain codec.Domain, rungs Rungs) (*Ladder, error) {
	if len(rungs.Starts) == 0 || len(rungs.Starts) > maxRungs || len(rungs.Starts[0]) != 1 || !orderFits(rungs.Order, domain) {
		return nil, errLadder
	}
	l := &Ladder{Rungs: rungs}
	for fine, starts := range rungs.Starts {
		if len(starts) == 0 || len(starts) > maxBins || starts[0] != 0 || starts[len(starts)-1] > domain.Last() ||
			!slices.IsSorted(starts) || len(slices.Compact(slices.Clone(starts))) < len(starts) {
			return nil, errLadder
		}
		l.firsts = append(l.firsts, make([][]int32, fine+1))
		for coarse, coarseStarts := range rungs.Starts[:fine+1] {
			for _, start := range coarseStarts {
				first, kept := slices.BinarySearch(starts, start)
				if !kept {
					return nil, errLadder
				}
				l.firsts[fine][coarse] = append(l.firsts[fine][coarse], int32(first))
			}
			l.firsts[fine][coarse] = append(l.firsts[fine][coarse], int32(len(starts)))
		}
		l.binnings = append(l.binnings, rungs.binning(column, starts))
	}
	return l, nil
}

func orderFits(order []uint32, domain codec.Domain) bool {
	if domain.Ordered {
		return len(order) == 0
	}
	for i, code := range slices.Sorted(slices.Values(order)) {
		if code != uint32(i) {
			return false
		}
	}
	return uint64(len(order)) == domain.Last()+1
}

func (r Rungs) binning(column int, starts []uint64) *Binning {
	byPosition := Ranges(column, starts)
	if len(r.Order) == 0 {
		return byPosition
	}
	b := &Binning{Column: column, Size: len(starts), Starts: make([]uint64, len(r.Order)), Bins: make([]int32, len(r.Order))}
	for position, code := range r.Order {
		b.Starts[code], b.Bins[code] = uint64(code), byPosition.Of(uint64(position))
	}
	return b
}

// Top returns the finest rung.
func (l *Ladder) Top() int { return len(l.Starts) - 1 }

// Size returns the number of bins on a rung.
func (l *Ladder) Size(rung int) int { return len(l.Starts[rung]) }

// Binning returns a rung's binning of the codes, always the same pointer.
func (l *Ladder) Binning(rung int) *Binning { return l.binnings[rung] }

// Firsts says that coarse bin b is made of the fine bins from Firsts[b] up to
// Firsts[b+1]. The result must not be changed.
func (l *Ladder) Firsts(fine, coarse int) []int32 { return l.firsts[fine][coarse] }

// Coarsen returns the coarse bin of each fine bin.
func (l *Ladder) Coarsen(fine, coarse int) []int32 {
	bins, firsts := make([]int32, l.Size(fine)), l.Firsts(fine, coarse)
	for bin := range int32(l.Size(coarse)) {
		for i := firsts[bin]; i < firsts[bin+1]; i++ {
			bins[i] = bin
		}
	}
	return bins
}
