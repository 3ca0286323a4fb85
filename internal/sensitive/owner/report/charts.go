package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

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
	c.HasOutside = max(c.Outside[0], c.Outside[1]) > 3*trimmed
	tallest := max(slices.Max(shares[0]), slices.Max(shares[1]), 1e-12)
	for bin, label := range a.labels {
		pair := [2]float64{shares[0][bin], shares[1][bin]}
		c.Bars = append(c.Bars, bar{label, pair, [2]float64{100 * pair[0] / tallest, 100 * pair[1] / tallest}})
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
