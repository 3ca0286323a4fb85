package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/numeric/vector"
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
		// The ends are labelled, so they are not one person's values.
		margin := min(max(int(trimmed*float64(len(present))), fewestShown-1), (len(present)-1)/2)
		a.first, a.last = a.code(present[margin]), a.code(present[len(present)-1-margin])
	}
	return a
}

func (a *axis) rankCategories() {
	counts, codes := make([]int, a.column.Top+1), vector.Indices[uint64](int(a.column.Top)+1)
	for _, value := range a.tables[0] {
		if !math.IsNaN(value) {
			counts[int(value)]++
		}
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
	width := a.binWidth(wanted)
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

func (a *axis) binWidth(wanted int) uint64 { return (a.last-a.first)/uint64(wanted) + 1 }

const histogramBins = 40

// A columnChart is one column of both tables. Each pair is real, then synthetic.
type columnChart struct {
	Name  string
	Error float64
	// An ordered column is two outlines in a box of 100 by 100.
	Outlines  [2]string
	Low, High string
	Bars      []bar // of a category
	// Missing and Outside are the shares of rows that are not drawn.
	Missing, Outside       [2]float64
	HasMissing, HasOutside bool
}

type bar struct {
	Label          string
	Shares, Widths [2]float64
}

func (a *axis) chart(variation float64) columnChart {
	c := columnChart{Name: a.column.Name, Error: variation}
	bins, binOf := a.binning(histogramBins)
	shares := [2][]float64{make([]float64, bins), make([]float64, bins)}
	for side, values := range a.tables {
		for _, value := range values {
			switch bin, share := binOf(value), 1/float64(len(values)); {
			case bin >= 0:
				shares[side][bin] += share
			case math.IsNaN(value):
				c.Missing[side], c.HasMissing = c.Missing[side]+share, true
			default:
				c.Outside[side] += share
			}
		}
	}
	blankFew(shares, len(a.tables[0]))
	c.HasOutside = max(c.Outside[0], c.Outside[1]) > 3*trimmed
	tallest := max(slices.Max(shares[0]), slices.Max(shares[1]), 1e-12)
	for bin, label := range a.labels {
		pair := [2]float64{shares[0][bin], shares[1][bin]}
		c.Bars = append(c.Bars, bar{Label: label, Shares: pair, Widths: [2]float64{100 * pair[0] / tallest, 100 * pair[1] / tallest}})
	}
	if a.column.Ordered {
		c.Outlines, c.Low, c.High = [2]string{outline(shares[0], tallest), outline(shares[1], tallest)}, a.spell(a.first), a.spell(a.last)
	}
	return c
}

// outline returns a histogram as an SVG path.
func outline(shares []float64, tallest float64) string {
	var path strings.Builder
	path.WriteString("M0 100")
	for bin, share := range shares {
		fmt.Fprintf(&path, "V%.1fH%.2f", 100-97*share/tallest, 100*float64(bin+1)/float64(len(shares)))
	}
	return path.String() + "V100"
}
