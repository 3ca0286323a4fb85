package certificate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/anchors"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

const (
	quantiles = 16
	// allCells bounds the memory of the pairs' tables together.
	allCells = 1 << 24
)

// misplaced returns the number of real rows times their mean 2-way error.
func misplaced(ctx context.Context, c *curator.Curator, s anchors.Space, sample Sample, preview [][]uint64, charge privacy.Charge) (curator.Estimate, error) {
	binnings, pooled := make([]*grid.Binning, len(s)), make([]int, len(s))
	for column, domain := range s {
		pooled[column] = -1
		if domain.Ordered {
			binnings[column] = quantileBins(column, domain, preview)
		} else {
			binnings[column], pooled[column] = categoryBins(column, domain, preview, mostBins(s))
		}
	}
	var tables []curator.SampleTable
	add := func(cells ...*grid.Binning) {
		table := curator.SampleTable{Grid: cells, Pooled: []bool{false}}
		for _, binning := range cells {
			table.Pooled = tensor.Extend(table.Pooled, binning.Size, func(already bool, bin int) bool { return already || bin == pooled[binning.Column] })
		}
		table.Counts = make([]int32, len(table.Pooled))
		tables = append(tables, table)
	}
	for i, first := range binnings {
		for _, second := range binnings[i+1:] {
			add(first, second)
		}
	}
	if len(s) == 1 {
		add(binnings[0])
	}

	bins := make([][]int32, len(s))
	err := sample.Measure.Sample(ctx, sample.Rows, sample.Seed, func(codes []uint64) error {
		parallel.Each(len(s), func(column int) {
			bins[column] = bins[column][:0]
			for i := column; i < len(codes); i += len(s) {
				bins[column] = append(bins[column], binnings[column].Of(codes[i]))
			}
		})
		parallel.Each(len(tables), func(i int) {
			grid.Tally(tables[i].Grid, tables[i].Counts, func(b *grid.Binning) []int32 { return bins[b.Column] })
		})
		return nil
	})
	if err != nil {
		return curator.Estimate{}, err
	}
	return c.Misplaced(ctx, tables, charge)
}

// mostBins returns the most bins that a category may have for all the tables to fit.
func mostBins(s anchors.Space) int {
	fits := func(most int) bool {
		var cells, earlier float64
		for _, domain := range s {
			bins := float64(quantiles + 1)
			if !domain.Ordered {
				bins = math.Min(float64(domain.Last()+1), float64(most))
			}
			cells, earlier = cells+earlier*bins, earlier+bins
		}
		return cells <= allCells
	}
	most := 2 * codec.MaxValues
	for most > quantiles && !fits(most) {
		most -= most / 8
	}
	return most
}

// quantileBins cuts an ordered column just after each of the rows' quantiles.
func quantileBins(column int, domain codec.Domain, rows [][]uint64) *grid.Binning {
	var present []uint64
	for _, row := range rows {
		if row[column] <= domain.Top {
			present = append(present, row[column])
		}
	}
	slices.Sort(present)
	starts := []uint64{0}
	for q := 1; q < quantiles && len(present) > 0; q++ {
		if code := present[q*(len(present)-1)/quantiles]; code < domain.Top {
			starts = append(starts, code+1)
		}
	}
	if domain.Nullable {
		starts = append(starts, domain.Missing())
	}
	return grid.Ranges(column, slices.Compact(starts))
}

// categoryBins gives each value a bin, or if they are too many pools the rows'
// rarest. It returns the pool's bin, or -1.
func categoryBins(column int, domain codec.Domain, rows [][]uint64, most int) (*grid.Binning, int) {
	binning := grid.Ranges(column, domain.Codes())
	if binning.Size <= most {
		return binning, -1
	}
	codes, counts := slices.Clone(binning.Starts), make([]int, binning.Size)
	for _, row := range rows {
		counts[row[column]]++
	}
	slices.SortStableFunc(codes, func(a, b uint64) int { return cmp.Compare(counts[b], counts[a]) })
	for rank, code := range codes {
		binning.Bins[code] = int32(min(rank, most-1))
	}
	binning.Size = most
	return binning, most - 1
}
