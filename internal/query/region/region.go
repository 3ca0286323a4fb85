// Package region describes sets of rows, by their codes: those that break a rule, or that meet
// a condition. It holds public shapes, and no data.
package region

import (
	"slices"

	"github.com/moraine/moraine/internal/codec"
)

// A Region is the rows that are in any of its terms.
type Region []Term

// A Term is the rows that meet all of its parts, gaps and lists. Its parts keep missing
// values out of the columns of its gaps and lists.
type Term struct {
	Parts []Part // each of another column
	Gaps  []Gap
	Lists []List
}

// A Part is met by the rows that have one of some codes in a column.
type Part struct {
	Column int
	Codes  Set
}

// A Gap compares two ordered columns. It is met if PerA·a − PerB·b ≤ Most, for their codes a and b.
type Gap struct {
	A, B             int
	PerA, PerB, Most int64
}

// MaxProduct bounds each product in a gap, and the keys of a list. So no sum overflows, here or in an engine.
const MaxProduct = 1 << 61

// Excess returns by how much two codes miss the gap, which is zero or less if they meet it.
func (g Gap) Excess(a, b uint64) int64 { return g.PerA*int64(a) - g.PerB*int64(b) - g.Most }

// A List is met by the rows that have one of its combinations, or if it Excludes by all the others.
type List struct {
	*Combinations
	Excludes bool
}

// Combinations are tuples of the codes of some columns.
type Combinations struct {
	Columns []int
	Tuples  [][]uint64
	// A tuple's key is the sum of its codes times the Strides. Keys ascend.
	Strides, Keys []int64
	// partners holds, for each column, the codes that complete a key in which that column has zero.
	partners []map[int64][]uint64
}

// NewCombinations reports false if the columns have too many codes between them.
func NewCombinations(columns []int, domains []codec.Domain, tuples [][]uint64) (_ *Combinations, ok bool) {
	c, stride := &Combinations{Columns: columns, Tuples: tuples}, int64(1)
	for _, j := range columns {
		if domains[j].Last() >= uint64(MaxProduct/stride) {
			return nil, false
		}
		c.Strides, c.partners = append(c.Strides, stride), append(c.partners, map[int64][]uint64{})
		stride *= int64(domains[j].Last() + 1)
	}
	for _, tuple := range tuples {
		var key int64
		for k, code := range tuple {
			key += int64(code) * c.Strides[k]
		}
		for k, code := range tuple {
			rest := key - int64(code)*c.Strides[k]
			c.partners[k][rest] = append(c.partners[k][rest], code)
		}
		c.Keys = append(c.Keys, key)
	}
	slices.Sort(c.Keys)
	c.Keys = slices.Compact(c.Keys)
	return c, true
}

// CodeIn returns the code that a key has for one of the columns.
func (c *Combinations) CodeIn(key int64, k int) uint64 {
	if k+1 < len(c.Strides) {
		key %= c.Strides[k+1]
	}
	return uint64(key / c.Strides[k])
}

func (c *Combinations) keyOf(row []uint64) (key int64) {
	for k, j := range c.Columns {
		key += int64(row[j]) * c.Strides[k]
	}
	return key
}

func (l List) isMetBy(row []uint64) bool {
	_, listed := slices.BinarySearch(l.Keys, l.keyOf(row))
	return listed != l.Excludes
}

// Has reports whether a row is in the term. It looks at that row alone, and cannot fail.
func (t *Term) Has(row []uint64) bool {
	for _, part := range t.Parts {
		if !part.Codes.Has(row[part.Column]) {
			return false
		}
	}
	for _, gap := range t.Gaps {
		if gap.Excess(row[gap.A], row[gap.B]) > 0 {
			return false
		}
	}
	for _, list := range t.Lists {
		if !list.isMetBy(row) {
			return false
		}
	}
	return true
}

// First returns the place of the first term that has a row, or -1.
func (r Region) First(row []uint64) int {
	for i := range r {
		if r[i].Has(row) {
			return i
		}
	}
	return -1
}

// Has reports whether a row is in the region.
func (r Region) Has(row []uint64) bool { return r.First(row) >= 0 }

// Columns returns those that the term looks at, in order.
func (t *Term) Columns() (columns []int) {
	for _, part := range t.Parts {
		columns = append(columns, part.Column)
	}
	for _, gap := range t.Gaps {
		columns = append(columns, gap.A, gap.B)
	}
	for _, list := range t.Lists {
		columns = append(columns, list.Columns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
