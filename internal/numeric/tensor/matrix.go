// Package tensor applies a matrix along each axis of a table in turn. A table is a flat
// slice whose last axis varies fastest.
package tensor

// A Matrix stores of each row only the run that may be other than zero.
type Matrix struct {
	Rows    []Row
	Columns int
}

// A Row holds the values from its first column on.
type Row struct {
	First  int
	Values []float64
}

// Banded returns the matrix whose row r runs over the columns that span(r) gives, as far
// as they exist.
func Banded(rows, columns int, span func(row int) (first, end int), at func(row, column int) float64) Matrix {
	m, total := Matrix{make([]Row, rows), columns}, 0
	clipped := func(row int) (first, end int) {
		first, end = span(row)
		first = max(0, min(first, columns))
		return first, max(first, min(end, columns))
	}
	for r := range rows {
		first, end := clipped(r)
		total += end - first
	}
	values := make([]float64, total) // in one piece, so that they are read in order
	for r := range rows {
		first, end := clipped(r)
		m.Rows[r], values = Row{first, values[:end-first]}, values[end-first:]
		for i := range end - first {
			m.Rows[r].Values[i] = at(r, first+i)
		}
	}
	return m
}

// Dense returns the matrix that has every value.
func Dense(rows, columns int, at func(row, column int) float64) Matrix {
	return Banded(rows, columns, func(int) (int, int) { return 0, columns }, at)
}

// Identity returns the matrix that changes nothing.
func Identity(size int) Matrix {
	return Banded(size, size, func(r int) (int, int) { return r, r + 1 }, func(int, int) float64 { return 1 })
}

func (r Row) end() int { return r.First + len(r.Values) }

// At returns one value.
func (m Matrix) At(row, column int) float64 {
	if r := m.Rows[row]; r.First <= column && column < r.end() {
		return r.Values[column-r.First]
	}
	return 0
}

// Map returns the matrix with f applied to each stored value.
func (m Matrix) Map(f func(float64) float64) Matrix {
	return Banded(len(m.Rows), m.Columns, func(r int) (int, int) { return m.Rows[r].First, m.Rows[r].end() },
		func(r, c int) float64 { return f(m.At(r, c)) })
}

// Transposed returns the matrix with rows for columns.
func (m Matrix) Transposed() Matrix {
	firsts, ends := make([]int, m.Columns), make([]int, m.Columns)
	for r, row := range m.Rows {
		for c := row.First; c < row.end(); c++ {
			if ends[c] == 0 {
				firsts[c] = r
			}
			ends[c] = r + 1
		}
	}
	return Banded(m.Columns, len(m.Rows), func(c int) (int, int) { return firsts[c], ends[c] }, func(c, r int) float64 { return m.At(r, c) })
}

// Times returns the matrix that applies other, and then m.
func (m Matrix) Times(other Matrix) Matrix {
	return Banded(len(m.Rows), other.Columns, func(r int) (first, end int) {
		first = other.Columns
		for _, row := range other.Rows[m.Rows[r].First:m.Rows[r].end()] {
			if len(row.Values) > 0 {
				first, end = min(first, row.First), max(end, row.end())
			}
		}
		return first, end
	}, func(r, c int) (sum float64) {
		for i, value := range m.Rows[r].Values {
			sum += value * other.At(m.Rows[r].First+i, c)
		}
		return sum
	})
}
