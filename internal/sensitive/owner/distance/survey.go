package distance

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
)

// FromColumns is the table of some columns, which have so many rows. It has no keys for copied rows.
func FromColumns(columns []Column, rows int) *Table {
	return &Table{Columns: columns, keys: make([]uint64, rows)}
}

// Weight returns a row's, which without weights is 1.
func (t *Table) Weight(row int) float64 {
	if t.Weights == nil {
		return 1
	}
	return t.Weights[row]
}

// Units returns the rows of each person, or each row alone.
func (t *Table) Units() (units [][]int) {
	if t.People == nil {
		rows := vector.Indices[int](t.Rows())
		units = make([][]int, len(rows))
		for row := range rows {
			units[row] = rows[row : row+1]
		}
		return units
	}
	places := map[uint32]int{}
	for row, person := range t.People {
		if _, isSeen := places[person]; !isSeen {
			places[person], units = len(units), append(units, nil)
		}
		units[places[person]] = append(units[places[person]], row)
	}
	return units
}

// EffectiveRows returns the number of independent rows that would vary as much as these do, if a person's rows were all alike.
func (t *Table) EffectiveRows() float64 {
	if t.People == nil && t.Weights == nil {
		return float64(t.Rows())
	}
	var sum, squares float64
	for _, rows := range t.Units() {
		weight := 0.0
		for _, row := range rows {
			weight += t.Weight(row)
		}
		sum, squares = sum+weight, squares+weight*weight
	}
	return sum * sum / squares
}

// Bootstrap returns a share of as many rows or people, drawn with replacement: what another sample of the
// same population might look like.
func (t *Table) Bootstrap(share float64) *Table {
	var units [][]int
	times := make([]int32, t.Rows())
	if t.People != nil {
		units = t.Units()
		times = times[:len(units)]
	}
	random, rows := rand.New(rand.NewPCG(1, 1)), make([]int, 0, t.Rows())
	for range max(1, int(share*float64(len(times)))) {
		times[random.IntN(len(times))]++
	}
	for unit, n := range times {
		for ; n > 0 && units == nil; n-- {
			rows = append(rows, unit)
		}
		for range n {
			rows = append(rows, units[unit]...)
		}
	}
	return t.pick(rows)
}

// Unweighted repeats each row in proportion to its weight, for the figures that take no weights.
func (t *Table) Unweighted() *Table {
	const copies, mostRows = 20, 500_000
	if t.Weights == nil || floats.Sum(t.Weights) == 0 {
		return t
	}
	var rows []int
	perCopy, reached := floats.Sum(t.Weights)/float64(max(t.Rows(), min(copies*t.Rows(), mostRows))), 0.0
	for row, weight := range t.Weights {
		for reached += weight; (float64(len(rows))+0.5)*perCopy < reached; {
			rows = append(rows, row)
		}
	}
	repeated := t.pick(rows)
	repeated.Weights = nil
	return repeated
}
