// Package grid describes tables of counts over a few columns, at several
// resolutions. It holds public shapes and plain arithmetic, and no data.
//
// A table is a flat slice whose last column varies fastest.
package grid

import (
	"math"
	"math/bits"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/view"
)

// A Binning puts each code of a column in exactly one bin.
type Binning struct {
	Column int        // in the table
	Form   *view.Form // if set, its codes are binned instead
	Size   int
	// Piece i is the codes from Starts[i] up to the next start, and is in Bins[i].
	// Starts ascend from zero.
	Starts []uint64
	Bins   []int32
}

// Ranges returns the binning that gives each piece a bin of its own.
func Ranges(column int, starts []uint64) *Binning {
	b := &Binning{Column: column, Size: len(starts), Starts: starts, Bins: make([]int32, len(starts))}
	for i := range b.Bins {
		b.Bins[i] = int32(i)
	}
	return b
}

// Of returns a code's bin.
func (b *Binning) Of(code uint64) int32 { return b.Bins[Piece(b.Starts, code)] }

// Piece returns the index of the last start that is not after the code. The first
// start must not be.
func Piece(starts []uint64, code uint64) (i int) {
	for n := len(starts); n > 1; n -= n / 2 {
		_, before := bits.Sub64(code, starts[i+n/2], 0) // a branch here could not be predicted
		i += n / 2 & (int(before) - 1)
	}
	return i
}

// A Grid has a cell for each combination of its binnings' bins, so every row lies
// in exactly one.
type Grid []*Binning

// Cells returns the number of cells.
func (g Grid) Cells() int {
	cells := 1
	for _, binning := range g {
		cells *= binning.Size
	}
	return cells
}

// IsValid reports whether every row has a cell, and cells can be numbered in 31 bits.
func (g Grid) IsValid(domains []codec.Domain) bool {
	cells := 1.0
	for _, b := range g {
		cells *= float64(b.Size)
		if len(b.Bins) == 0 || len(b.Bins) != len(b.Starts) || slices.Min(b.Bins) < 0 || int(slices.Max(b.Bins)) >= b.Size || b.Form != nil && !b.Form.Fits(domains) {
			return false
		}
	}
	return len(g) > 0 && cells <= math.MaxInt32
}

// Tally adds rows to a table of counts. For each of the grid's binnings, bins gives
// every row's bin.
func Tally[Count int32 | int64](g Grid, counts []Count, bins func(*Binning) []int32) {
	first := bins(g[0])
	switch len(g) {
	case 2:
		second, size := bins(g[1])[:len(first)], int32(g[1].Size)
		for i, bin := range first {
			counts[bin*size+second[i]]++
		}
	case 3:
		second, third := bins(g[1])[:len(first)], bins(g[2])[:len(first)]
		middle, last := int32(g[1].Size), int32(g[2].Size)
		for i, bin := range first {
			counts[(bin*middle+second[i])*last+third[i]]++
		}
	default:
		var others [][]int32
		for _, binning := range g[1:] {
			others = append(others, bins(binning))
		}
		for i, cell := range first {
			for k, other := range others {
				cell = cell*int32(g[k+1].Size) + other[i]
			}
			counts[cell]++
		}
	}
}
