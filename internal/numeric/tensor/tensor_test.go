package tensor

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomMatrix(random *rand.Rand, rows, columns int) Matrix {
	width := random.IntN(columns + 2)
	return Banded(rows, columns, func(r int) (int, int) { return r*columns/rows - 1, r*columns/rows + width },
		func(int, int) float64 { return float64(random.IntN(9) - 4) })
}

func TestProductMatchesTheKroneckerProduct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var axes []Matrix
		for range 1 + random.IntN(3) {
			axes = append(axes, randomMatrix(random, 1+random.IntN(6), 1+random.IntN(6)))
		}
		p := NewProduct(axes)
		entry := func(row, column int) float64 {
			product := 1.0
			for _, m := range slices.Backward(axes) {
				product, row, column = product*m.At(row%len(m.Rows), column%m.Columns), row/len(m.Rows), column/m.Columns
			}
			return product
		}
		in, out := make([]float64, p.In()), make([]float64, p.Out())
		row, column := random.IntN(len(out)), random.IntN(len(in))
		in[column] = 1
		p.Apply(out, in)
		for r, got := range out {
			if got != entry(r, column) {
				t.Fatalf("%v: %v at %d, %d", axes, got, r, column)
			}
		}
		clear(out)
		out[row] = 1
		p.Adjoint(in, out)
		for c, got := range in {
			if got != entry(row, c) {
				t.Fatalf("%v: the adjoint has %v at %d, %d", axes, got, row, c)
			}
		}
	}
}

func TestTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		a := randomMatrix(random, 1+random.IntN(9), 1+random.IntN(9))
		b := randomMatrix(random, a.Columns, 1+random.IntN(9))
		product := a.Times(b)
		for i := range len(a.Rows) * b.Columns {
			r, c, want := i/b.Columns, i%b.Columns, 0.0
			for k := range a.Columns {
				want += a.At(r, k) * b.At(k, c)
			}
			if product.At(r, c) != want {
				t.Fatalf("%v × %v: %v", a, b, product)
			}
		}
	}
}
