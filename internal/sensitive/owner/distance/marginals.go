package distance

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/parallel"
)

// A Group is a few columns, with the total variation of their marginal.
type Group struct {
	Columns   []int
	Variation float64
}

// mostGroups bounds the singles, pairs and triples that are measured. Past it, a
// fixed random choice of them stands for all.
var mostGroups = [3]int{math.MaxInt, 5000, 500}

const (
	quantiles = 16
	// tolerance keeps a value that equals a cut on its lower side, despite rounding.
	tolerance = 1e-12
	// Past this many cells a table is kept in a map.
	mostDenseCells = 1 << 22
)

// levels turn columns into small whole numbers. An ordered column is cut at the real
// table's quantiles, and a missing value is a level of its own.
type levels struct {
	cuts  [][]float64
	sizes []int
}

func newLevels(real *Table) levels {
	l := levels{cuts: make([][]float64, len(real.Columns)), sizes: make([]int, len(real.Columns))}
	parallel.Each(len(real.Columns), func(j int) {
		l.sizes[j] = real.Columns[j].Categories + 1
		if l.sizes[j] > 1 {
			return
		}
		present := slices.DeleteFunc(slices.Clone(real.Columns[j].Values), math.IsNaN)
		for q, done := 1, 0; q < quantiles && len(present) > 0; q++ {
			rank := q * (len(present) - 1) / quantiles
			l.cuts[j], done = append(l.cuts[j], nthSmallest(present[done:], rank-done)+tolerance), rank
		}
		l.cuts[j] = slices.Compact(l.cuts[j])
		l.sizes[j] = len(l.cuts[j]) + 2
	})
	return l
}

func (l levels) of(t *Table) [][]int32 {
	coded := make([][]int32, len(t.Columns))
	parallel.Each(len(coded), func(j int) {
		coded[j] = make([]int32, t.Rows())
		for row, value := range t.Columns[j].Values {
			switch {
			case math.IsNaN(value):
				coded[j][row] = int32(l.sizes[j] - 1)
			case t.Columns[j].Categories > 0:
				coded[j][row] = int32(value)
			default:
				level := int32(0)
				for _, cut := range l.cuts[j] {
					level += int32(math.Float64bits(cut-value) >> 63)
				}
				coded[j][row] = level
			}
		}
	})
	return coded
}

func (l levels) compare(ctx context.Context, real, other [][]int32, f *Figures) {
	for way := range f.Marginal {
		groups := chooseGroups(len(real), way+1, mostGroups[way])
		parallel.Each(len(groups), func(i int) {
			if ctx.Err() == nil {
				groups[i].Variation = l.variation(real, other, groups[i].Columns)
			}
		})
		var total float64
		for _, group := range groups {
			total += group.Variation
		}
		f.Marginal[way] = total / float64(len(groups))
		if way == 0 {
			f.Singles = groups
		} else if way == 1 {
			f.Pairs = groups
		}
	}
}

// chooseGroups returns all sets of some columns, or most of them at random.
func chooseGroups(columns, size, most int) (groups []Group) {
	random, seen := rand.New(rand.NewPCG(3, 3)), 0
	var extend func(set []int, from int)
	extend = func(set []int, from int) {
		if len(set) < size {
			for column := from; column < columns; column++ {
				extend(append(set, column), column+1)
			}
			return
		}
		seen++
		if len(groups) < most {
			groups = append(groups, Group{Columns: slices.Clone(set)})
		} else if slot := random.IntN(seen); slot < most {
			copy(groups[slot].Columns, set)
		}
	}
	extend(make([]int, 0, size), 0)
	return groups
}

func (l levels) variation(real, other [][]int32, columns []int) (variation float64) {
	cells := int64(1)
	for _, j := range columns {
		cells *= int64(l.sizes[j])
	}
	dense, sparse := make([]float64, min(cells, mostDenseCells)), map[int64]float64{}
	for side, table := range [2][][]int32{real, other} {
		weight := float64(1-2*side) / float64(len(table[0]))
		for row := range table[0] {
			var cell int64
			for _, j := range columns {
				cell = cell*int64(l.sizes[j]) + int64(table[j][row])
			}
			if cell < mostDenseCells {
				dense[cell] += weight
			} else {
				sparse[cell] += weight
			}
		}
	}
	variation = floats.Norm(dense, 1) / 2
	for _, gap := range sparse {
		variation += math.Abs(gap) / 2
	}
	return variation
}
