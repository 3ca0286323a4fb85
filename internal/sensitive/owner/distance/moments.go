package distance

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

// sumOverBatches adds up what add puts in a vector for each batch of the points.
func (d *difference) sumOverBatches(ctx context.Context, size int, add func(sums []float64, first, end int)) []float64 {
	const batch, stretch = 128, 1 << 12
	var adding sync.Mutex
	totals := make([]float64, size)
	parallel.Stretches(len(d.masses), stretch, func(first, end int) {
		sums := make([]float64, size)
		for ; first < end && ctx.Err() == nil; first += batch {
			add(sums, first, min(first+batch, end))
		}
		adding.Lock()
		defer adding.Unlock()
		floats.Add(totals, sums)
	})
	return totals
}

// polynomial returns the discrepancy in the kernel ((1 + x·y/d)/2)^degree, from the
// differences in the means of the monomials.
func (d *difference) polynomial(ctx context.Context, degree int) float64 {
	// Each monomial is an earlier one, the last of one degree less, times a column.
	type monomial struct{ degree, column int }
	var monomials []monomial
	var weights []float64
	var list func(length, column, repeats int, weight float64)
	list = func(length, column, repeats int, weight float64) {
		for j := column; j < d.dimensions && length < degree; j, repeats = j+1, 0 {
			longer := weight * float64(degree-length) / float64((repeats+1)*d.dimensions)
			monomials, weights = append(monomials, monomial{length + 1, j}), append(weights, longer)
			list(length+1, j, repeats+1, longer)
		}
	}
	list(0, 0, 0, math.Exp2(-float64(degree)))
	means := d.sumOverBatches(ctx, len(monomials), func(sums []float64, first, end int) {
		products := slices.Collect(slices.Chunk(slices.Repeat(d.masses[first:end], degree), end-first))
		for i, m := range monomials {
			column := d.column(m.column)[first:end]
			sums[i] += floats.Dot(products[m.degree-1], column)
			if m.degree < degree {
				floats.MulTo(products[m.degree], products[m.degree-1], column)
			}
		}
	})
	floats.Mul(means, means)
	return math.Sqrt(floats.Dot(weights, means))
}

// smoothDegrees is the cut-off for each number of columns.
var smoothDegrees = [maxSmoothColumns]int{1024, 128, 32, 12}

// smooth returns √Σ (difference in a Chebyshev moment)²/‖degrees‖^2k, over the degrees below
// a cut-off. Up to a constant, that bounds the error of every query with k derivatives.
func (d *difference) smooth(ctx context.Context, order int) Measured {
	degrees := smoothDegrees[d.dimensions-1]
	moments := d.sumOverBatches(ctx, int(math.Pow(float64(degrees), float64(d.dimensions))), func(sums []float64, first, end int) {
		size, last := end-first, d.dimensions-1
		values := make([][]float64, d.dimensions) // by degree, then point; for the last column the other way
		for j := range values {
			values[j] = make([]float64, degrees*size)
			byDegree, byPoint := size, 1
			if j == last {
				byDegree, byPoint = 1, degrees
			}
			for i, x := range d.column(j)[first:end] {
				values[j][i*byPoint] = 1
				for a, before, now := 1, math.Sqrt2, math.Sqrt2*x; a < degrees; a, before, now = a+1, now, 2*x*now-before {
					values[j][a*byDegree+i*byPoint] = now
				}
			}
		}
		scratch := make([]float64, last*size)
		var multiply func(j int, sums, weights []float64)
		multiply = func(j int, sums, weights []float64) {
			if j == last {
				vector.AddCombination(sums, weights, values[j], degrees)
				return
			}
			for a, part := 0, len(sums)/degrees; a < degrees; a++ {
				multiply(j+1, sums[a*part:][:part], floats.MulTo(scratch[j*size:][:size], weights, values[j][a*size:][:size]))
			}
		}
		multiply(0, sums, d.masses[first:end])
	})
	var square float64
	for i, moment := range moments[1:] {
		length := 0
		for rest := i + 1; rest > 0; rest /= degrees {
			length += (rest % degrees) * (rest % degrees)
		}
		square += moment * moment * math.Pow(float64(length), -float64(order))
	}
	return Measured{math.Sqrt(square), fmt.Sprintf("over degrees below %d", degrees)}
}
