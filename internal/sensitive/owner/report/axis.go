package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

const (
	// mostCategories are drawn apart, and the rest together.
	mostCategories = 12
	// This share of the real values is left off each end, so that a few outliers do
	// not squeeze the rest into one bar.
	trimmed = 0.002
)

// An axis is the part of a column that is drawn.
type axis struct {
	column *codec.Column
	tables [2][]float64 // real, then synthetic
	// An ordered column is drawn from one code to another.
	first, last uint64
	// A category is drawn commonest first.
	labels []string
	places []int // by code
}

func newAxis(column *codec.Column, real, synthetic distance.Column) *axis {
	a := &axis{column: column, tables: [2][]float64{real.Values, synthetic.Values}, last: column.Top}
	if !column.Ordered {
		a.rankCategories()
	} else if present := real.Present(); len(present) > 0 {
		margin := int(trimmed * float64(len(present)))
		a.first, a.last = a.code(present[margin]), a.code(present[len(present)-1-margin])
	}
	return a
}

func (a *axis) rankCategories() {
	counts, codes := make([]int, a.column.Top+1), make([]uint64, a.column.Top+1)
	for _, value := range a.tables[0] {
		if !math.IsNaN(value) {
			counts[int(value)]++
		}
	}
	for code := range codes {
		codes[code] = uint64(code)
	}
	slices.SortStableFunc(codes, func(x, y uint64) int { return cmp.Compare(counts[y], counts[x]) })
	a.places = make([]int, len(codes))
	for rank, code := range codes {
		a.places[code] = min(rank, mostCategories)
		if rank < mostCategories {
			a.labels = append(a.labels, a.spell(code))
		} else if rank == mostCategories {
			a.labels = append(a.labels, "(all others)")
		}
	}
}

func (a *axis) code(scaled float64) uint64 {
	if code := math.Round(scaled * float64(a.column.Top)); code < float64(a.column.Top) {
		return uint64(code)
	}
	return a.column.Top
}

func (a *axis) spell(code uint64) string { return string(a.column.Append(nil, code)) }

// binning returns at most about the wanted number of bins, and each value's bin, or -1
// if it is not drawn. Bins hold equally many codes, or they would show as stripes.
func (a *axis) binning(wanted int) (bins int, binOf func(value float64) int) {
	if !a.column.Ordered {
		return len(a.labels), func(value float64) int {
			if math.IsNaN(value) {
				return -1
			}
			return a.places[int(value)]
		}
	}
	width := (a.last-a.first)/uint64(wanted) + 1
	return int((a.last-a.first)/width) + 1, func(value float64) int {
		if math.IsNaN(value) {
			return -1
		}
		code := a.code(value)
		if code < a.first || code > a.last {
			return -1
		}
		return int((code - a.first) / width)
	}
}
