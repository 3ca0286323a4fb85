package moments

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/query/feature"
)

// maxKernelFeatures bounds the work for each row.
const maxKernelFeatures = 1 << 16

// fitGaussian serves the Gaussian kernel, which is a product over the columns. A few
// eigenfunctions of each factor hold all of it that the noise would not drown.
func fitGaussian(s *study) (match, error) {
	d, bandwidth := s.dimensions(), s.target.Bandwidth
	basis, eigenvalues, err := gaussianBasis(bandwidth)
	if err != nil {
		return match{}, err
	}
	lost := func(size int) float64 {
		// One minus a squared length is concave, but its largest at the knots is what counts:
		// the features between them are interpolated.
		return max(1e-12, float64(d)*basis.Largest(func(values []float64) float64 { return 1 - floats.Dot(values[:size], values[:size]) }))
	}
	size, enough := 1, 8/s.signal()
	for size < basis.Size() && math.Pow(float64(size+1), float64(d)) <= maxKernelFeatures && math.Sqrt(lost(size)) > enough {
		size++
	}

	// A weak feature is scaled up before the noise is added, which costs little length.
	scales := make([]float64, size)
	for a := range scales {
		scales[a] = math.Pow(eigenvalues[a]/eigenvalues[0], -0.25)
	}
	longest := math.Sqrt(basis.Largest(func(values []float64) (square float64) {
		for a, scale := range scales {
			square += scale * scale * values[a] * values[a]
		}
		return square
	}))
	factor := func(columns []int) feature.Factor {
		return feature.Factor{Columns: columns, Longest: math.Pow(longest, float64(len(columns))),
			Terms: terms(len(columns), size, func(_ []int, next int) float64 { return scales[next] })}
	}
	return s.fitExpansion(expansion{
		basis: basis.First(size), left: factor(s.columns[:d/2]), right: factor(s.columns[d/2:]),
		weight: func(float64) float64 { return 1 }, pieces: max(48, 4*size),
		curvature: math.Sqrt(3) / (bandwidth * bandwidth), tail: math.Sqrt(lost(size)),
	})
}

// gaussianBasis returns functions that are orthonormal in the space of the kernel on a
// line, strongest first, from its eigenvectors at Chebyshev nodes.
func gaussianBasis(bandwidth float64) (_ feature.Basis, eigenvalues []float64, _ error) {
	const negligible = 1e-13 // of the largest eigenvalue; below it is rounding
	nodes := make([]float64, max(64, int(8/bandwidth)))
	for i := range nodes {
		nodes[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(len(nodes)))
	}
	kernelAt := func(row []float64, x float64) {
		for i, node := range nodes {
			row[i] = math.Exp(-(x - node) * (x - node) / (2 * bandwidth * bandwidth))
		}
	}
	gram := make([]float64, len(nodes)*len(nodes))
	for i, node := range nodes {
		kernelAt(gram[i*len(nodes):], node)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(len(nodes), gram), true) {
		return feature.Basis{}, nil, errors.New("the kernel's eigenvectors were not found")
	}
	var all mat.Dense
	var vectors [][]float64
	eigen.VectorsTo(&all)
	values := eigen.Values(nil) // ascending
	for i := len(values) - 1; i >= 0 && values[i] >= negligible*values[len(values)-1]; i-- {
		eigenvalues, vectors = append(eigenvalues, values[i]), append(vectors, mat.Col(nil, i, &all))
	}
	row := make([]float64, len(nodes))
	return feature.NewBasis(len(vectors), func(values []float64, x float64) {
		kernelAt(row, x)
		for a, vector := range vectors {
			values[a] = floats.Dot(row, vector) / math.Sqrt(eigenvalues[a])
		}
	}), eigenvalues, nil
}
