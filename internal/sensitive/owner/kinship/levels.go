package kinship

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An ordered column is cut at so many quantiles. Of a category, so many of the commonest values count apart.
const quantiles, mostCategories = 8, 256

// levels are a column's values, cut in a few classes. The last is for a missing value.
type levels struct {
	of   []uint16
	size int
}

func (l levels) at(rows []uint32) levels { return levels{of: gather(l.of, rows), size: l.size} }

// quantilesOf returns the values at which the classes of a real column end.
func quantilesOf(real []float64) (cuts []float64) {
	present := slices.DeleteFunc(slices.Clone(real), math.IsNaN)
	slices.Sort(present)
	for k := 1; k < quantiles && len(present) > 0; k++ {
		cuts = append(cuts, present[k*(len(present)-1)/quantiles])
	}
	return slices.Compact(cuts)
}

func categoriesOf(real []float64) []float64 {
	counts := map[float64]int{}
	for _, value := range real {
		if !math.IsNaN(value) {
			counts[value]++
		}
	}
	cuts := slices.SortedFunc(maps.Keys(counts), func(a, b float64) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return slices.Sorted(slices.Values(cuts[:min(len(cuts), mostCategories)]))
}

func cut(values, cuts []float64) levels {
	l := levels{of: make([]uint16, len(values)), size: len(cuts) + 2}
	for i, value := range values {
		level, _ := slices.BinarySearch(cuts, value)
		if math.IsNaN(value) {
			level = len(cuts) + 1
		}
		l.of[i] = uint16(level)
	}
	return l
}

// sizeCuts end the classes 0, 1, … 8, and then classes that are a third wider each.
var sizeCuts = func() []float64 {
	cuts := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8}
	for size := 8 * 4.0 / 3; len(cuts) < 48; size *= 4.0 / 3 {
		cuts = append(cuts, size+0.5)
	}
	return cuts
}()

// counts are a table of one or two columns. The width is the second's number of levels, or 1.
type counts struct {
	cells []float64
	width int
}

func (l levels) counts() counts { return joint(l, levels{of: make([]uint16, len(l.of)), size: 1}) }

func joint(a, b levels) counts {
	c := counts{cells: make([]float64, a.size*b.size), width: b.size}
	for i, level := range a.of {
		c.cells[int(level)*b.size+int(b.of[i])]++
	}
	return c
}

// siblings counts each row's level in one column, with that of a random other row of its parent in another.
func siblings(starts []uint32, a, b levels) counts {
	c, inFamily := counts{cells: make([]float64, a.size*b.size), width: b.size}, make([]float64, b.size)
	var present []uint16
	for parent := range len(starts) - 1 {
		first, end := starts[parent], starts[parent+1]
		if end-first < 2 {
			continue
		}
		share := 1 / float64(end-first-1)
		present = present[:0]
		for _, level := range b.of[first:end] {
			if inFamily[level] == 0 {
				present = append(present, level)
			}
			inFamily[level] += share
		}
		for row := first; row < end; row++ {
			cells := c.cells[int(a.of[row])*b.size:]
			for _, level := range present {
				cells[level] += inFamily[level]
			}
			cells[b.of[row]] -= share
		}
		for _, level := range present {
			inFamily[level] = 0
		}
	}
	return c
}

// variation is the total variation between two tables. An empty table is as far as can be from any but another.
func variation(a, b []float64) (distance float64) {
	const nothing = 1e-9
	totalA, totalB := floats.Sum(a), floats.Sum(b)
	if max(totalA, totalB) < nothing {
		return 0
	} else if min(totalA, totalB) < nothing {
		return 1
	}
	for cell := range a {
		distance += math.Abs(a[cell]/totalA-b[cell]/totalB) / 2
	}
	return distance
}

// dependence returns how far a table is from independent columns.
func (c counts) dependence() float64 {
	across, independent := make([]float64, c.width), make([]float64, 0, len(c.cells))
	for row := range slices.Chunk(c.cells, c.width) {
		floats.Add(across, row)
	}
	for row := range slices.Chunk(c.cells, c.width) {
		independent = append(independent, across...)
		floats.Scale(floats.Sum(row), independent[len(independent)-c.width:])
	}
	return variation(c.cells, independent)
}
