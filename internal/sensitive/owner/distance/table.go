// Package distance measures how far apart two tables are. It reads real rows and
// adds no noise, so its results are for their owner alone.
package distance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// A Table is rows as floats, column by column.
type Table struct {
	Columns []Column
	// Weights and People, if set, hold each row's weight and whose it is.
	Weights []float64
	People  []uint32
	// keys holds a hash of each row at the schema's own precision.
	keys []uint64
}

// A Column holds an ordered column scaled to run from 0 to 1, or a category's codes.
// A missing value is NaN.
type Column struct {
	Values []float64
	// Categories is the number of a category's values, and zero in an ordered column.
	Categories int
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return len(t.keys) }

// FromCoded converts the given columns of a table, in that order.
func FromCoded(coded *rows.Table, columns []int) *Table {
	t := &Table{Columns: make([]Column, len(columns)), keys: make([]uint64, coded.Rows())}
	for j, source := range columns {
		column, values := coded.Schema.Columns[source], make([]float64, coded.Rows())
		perCode := 1 / max(float64(column.Top), 1)
		t.Columns[j].Values = values
		if !column.Ordered {
			t.Columns[j].Categories, perCode = int(column.Top)+1, 1
		}
		parallel.Each((len(values)+rows.PageRows-1)/rows.PageRows, func(page int) {
			for row := page * rows.PageRows; row < min((page+1)*rows.PageRows, len(values)); row++ {
				code := coded.Columns[source].At(uint32(row))
				values[row] = float64(code) * perCode
				if code > column.Top {
					values[row] = math.NaN()
				}
				key := (t.keys[row] ^ column.Identity(code)) * 0x9e3779b97f4a7c15
				t.keys[row] = (key ^ key>>32) * 0xbf58476d1ce4e5b9
			}
		})
	}
	return t
}

// pick returns the table of the given rows.
func (t *Table) pick(rows []int) *Table {
	picked := &Table{Columns: make([]Column, len(t.Columns)), keys: gather(t.keys, rows)}
	if t.Weights != nil {
		picked.Weights = gather(t.Weights, rows)
	}
	parallel.Each(len(t.Columns), func(j int) {
		picked.Columns[j] = Column{gather(t.Columns[j].Values, rows), t.Columns[j].Categories}
	})
	return picked
}

func gather[T any](values []T, rows []int) []T {
	gathered := make([]T, len(rows))
	for i, row := range rows {
		gathered[i] = values[row]
	}
	return gathered
}

// atMost returns the table, or if it is larger a random part of that many rows.
func (t *Table) atMost(size int, seed uint64) *Table {
	if t.Rows() <= size {
		return t
	}
	random, rows := rand.New(rand.NewPCG(seed, 2)), make([]int, 0, size)
	for row := 0; len(rows) < size; row++ {
		if random.IntN(t.Rows()-row) < size-len(rows) {
			rows = append(rows, row)
		}
	}
	return t.pick(rows)
}

// points returns the ordered columns, with missing values at zero.
func (t *Table) points() (columns [][]float64) {
	for _, column := range t.Columns {
		if column.Categories > 0 {
			continue
		}
		values := make([]float64, len(column.Values))
		for i, value := range column.Values {
			if !math.IsNaN(value) {
				values[i] = value
			}
		}
		columns = append(columns, values)
	}
	return columns
}

// Present returns a column's values that are not missing, in ascending order.
func (c Column) Present() []float64 {
	present := slices.DeleteFunc(slices.Clone(c.Values), math.IsNaN)
	slices.Sort(present)
	return present
}

// Points returns some ordered columns, which have no missing values.
func (t *Table) Points(columns []int) (points [][]float64) {
	for _, j := range columns {
		points = append(points, t.Columns[j].Values)
	}
	return points
}
