package feature

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/parallel"
)

// A sum of 2^36 rows, times a value for every axis and a weight, has at most 126 bits.
const (
	productBits = 70
	weightBits  = 20
)

// A Transform is a matrix for each axis of a table of counts, and then a weight for each
// result. Rows are binned once, and the rest is exact arithmetic on the counts.
type Transform struct {
	axes     []tensor.Matrix // of whole numbers
	weights  []float64       // likewise; nil if all are 1
	scale    Scale
	cells    int
	rounding float64
}

// NewTransform rounds the matrices, and the weights if there are any, to whole numbers.
// Weights lie in (0, 1].
func NewTransform(axes []tensor.Matrix, weights []float64) *Transform {
	limit := float64(int64(1) << min(30, productBits/len(axes)))
	t := &Transform{scale: Scale{Size: 1, Unit: 1}, cells: 1}
	for _, m := range axes {
		largest := 0.0
		for _, row := range m.Rows {
			for _, value := range row.Values {
				largest = max(largest, math.Abs(value))
			}
		}
		t.axes = append(t.axes, m.Map(func(value float64) float64 { return float64(whole(math.Round(value/largest*limit), limit)) }))
		t.scale.Size, t.scale.Unit = t.scale.Size*len(m.Rows), t.scale.Unit*limit/largest
		t.cells *= m.Columns
	}
	t.rounding = float64(len(axes)) / limit * math.Pow(limit, float64(len(axes))) / t.scale.Unit
	if weights != nil {
		t.weights, t.scale.Unit = make([]float64, t.scale.Size), t.scale.Unit*(1<<weightBits)
		for i := range t.weights {
			t.weights[i] = float64(max(1, whole(weights[i]*(1<<weightBits), 1<<weightBits)))
		}
	}
	t.scale.Longest = t.longest()
	return t
}

// longest tries every cell. A cell's squared length is the transposed transform, with
// all values squared, of the squared weights: a sum of positive terms, so floats keep it
// to a relative error of 2^-53 for each term along an axis.
func (t *Transform) longest() float64 {
	var squared []tensor.Matrix
	for _, m := range t.axes {
		squared = append(squared, m.Map(func(value float64) float64 { return value * value }))
	}
	product := tensor.NewProduct(squared)
	weights, lengths := slices.Repeat([]float64{1}, product.Out()), make([]float64, product.In())
	for i, weight := range t.weights {
		weights[i] = weight * weight
	}
	product.Adjoint(lengths, weights)
	return math.Sqrt(slices.Max(lengths))
}

// Scale describes the results.
func (t *Transform) Scale() Scale { return t.scale }

// Weight returns a result's weight, as it was rounded.
func (t *Transform) Weight(i int) float64 { return t.weights[i] / (1 << weightBits) }

// Rounding bounds what rounding the matrices changes in any one feature, before its weight.
func (t *Transform) Rounding() float64 { return t.rounding }

// Cells returns the size of the table that it takes.
func (t *Transform) Cells() int { return t.cells }

// Of transforms a table of counts, exactly.
func (t *Transform) Of(counts []int64) []Sum {
	sums, inner := make([]Sum, len(counts)), len(counts)
	for i, count := range counts {
		sums[i] = SumOf(count)
	}
	for _, m := range t.axes {
		inner /= m.Columns
		sums = along(m, sums, inner)
	}
	for i, weight := range t.weights {
		sums[i] = sums[i].times(int64(weight))
	}
	return sums
}

// along applies a matrix to the axis whose steps are inner values apart.
func along(m tensor.Matrix, in []Sum, inner int) []Sum {
	out := make([]Sum, len(in)/m.Columns*len(m.Rows))
	parallel.Stretches(len(out)/inner, 1024/inner+1, func(first, end int) {
		for i := first; i < end; i++ {
			row, dst := m.Rows[i%len(m.Rows)], out[i*inner:][:inner]
			src := in[(i/len(m.Rows)*m.Columns+row.First)*inner:]
			for k, value := range row.Values {
				factor := int64(value)
				for n, sum := range src[k*inner:][:inner] {
					dst[n] = dst[n].Plus(sum.times(factor))
				}
			}
		}
	})
	return out
}
