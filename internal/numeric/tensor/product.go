package tensor

import (
	"slices"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

// A Product is the Kronecker product of one matrix for each axis. It keeps buffers, and
// so is not safe for concurrent use.
type Product struct {
	axes, transposed []Matrix
	between          [][]float64 // the table after each axis but the last
}

// NewProduct returns the product of the matrices.
func NewProduct(axes []Matrix) *Product {
	p := &Product{axes: axes}
	for j, m := range axes {
		p.transposed = append(p.transposed, m.Transposed())
		if j > 0 {
			p.between = append(p.between, make([]float64, rowsOf(axes[:j])*columnsOf(axes[j:])))
		}
	}
	return p
}

func rowsOf(axes []Matrix) int {
	size := 1
	for _, m := range axes {
		size *= len(m.Rows)
	}
	return size
}

func columnsOf(axes []Matrix) int {
	size := 1
	for _, m := range axes {
		size *= m.Columns
	}
	return size
}

// In returns the size of the table that Apply takes.
func (p *Product) In() int { return columnsOf(p.axes) }

// Out returns the size of the table that Apply gives.
func (p *Product) Out() int { return rowsOf(p.axes) }

// Apply sets out to the product times in. The last axis, which vector code cannot
// serve, comes when the table has shrunk the most.
func (p *Product) Apply(out, in []float64) {
	tables := slices.Concat([][]float64{in}, p.between, [][]float64{out})
	for j, m := range p.axes {
		m.along(tables[j+1], tables[j], columnsOf(p.axes[j+1:]))
	}
}

// Adjoint sets in to the transposed product times out.
func (p *Product) Adjoint(in, out []float64) {
	tables := slices.Concat([][]float64{in}, p.between, [][]float64{out})
	for j, m := range slices.Backward(p.transposed) {
		m.along(tables[j], tables[j+1], columnsOf(p.axes[j+1:]))
	}
}

// valuesPerJob is enough work to be worth another core.
const valuesPerJob = 1 << 14

// along applies the matrix to the axis whose steps are inner values apart.
func (m Matrix) along(dst, src []float64, inner int) {
	parallel.Stretches(len(dst)/inner, valuesPerJob/inner+1, func(first, end int) {
		r, line := first%len(m.Rows), src[first/len(m.Rows)*m.Columns*inner:]
		for i := first; i < end; i, r = i+1, r+1 {
			if r == len(m.Rows) {
				r, line = 0, line[m.Columns*inner:]
			}
			row := &m.Rows[r]
			if inner > 1 {
				clear(dst[i*inner:][:inner])
				vector.AddCombination(dst[i*inner:][:inner], row.Values, line[row.First*inner:], inner)
				continue
			}
			var sum float64
			for k, value := range line[row.First:][:len(row.Values)] {
				sum += row.Values[k] * value
			}
			dst[i] = sum
		}
	})
}

// Extend returns a table with one more axis, of the given size, which varies fastest. Each new
// cell is worked out from the old cell's value and the place along that axis.
func Extend[T any](table []T, size int, cell func(old T, place int) T) []T {
	longer := make([]T, 0, len(table)*size)
	for _, old := range table {
		for place := range size {
			longer = append(longer, cell(old, place))
		}
	}
	return longer
}
