package marginals

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A cloud is the shape of the scores together.
type cloud struct {
	scores     []score
	means      []float64
	covariance *mat.SymDense
}

// findGeometry looks for maps, and then for columns that others predict closely.
func (f *fitter) findGeometry(ctx context.Context) error {
	c, err := f.measureCloud(ctx)
	if c == nil {
		return err
	}
	if err := f.findMaps(ctx, c); err != nil {
		return err
	}
	return f.findResiduals(ctx, c)
}

const (
	maxScatterPasses = 6
	// A pass aims at this noise, as a part of an even share of the rows, and is not worth making at the worst.
	scatterNoise, worstScatterNoise     = 0.015, 0.07
	leastScatterShare, mostScatterShare = 0.002, 0.03
)

// measureCloud makes Tyler's estimate, which needs no bound on a row's length. Each pass stretches the
// scores so that the cloud should be round, and measures how far it is not. It returns nil if there is too little to go on.
func (f *fitter) measureCloud(ctx context.Context) (*cloud, error) {
	scores, rows := f.scores(), f.rows
	if len(scores) < 2 {
		return nil, nil
	}
	for _, s := range scores {
		rows *= 1 - f.columns[s.Column].missingShare()
	}
	size := len(scores) + 1 // the last coordinate is 1, which gives the means
	shape := mat.NewSymDense(size, nil)
	for i := range size {
		shape.SetSym(i, i, 1)
	}
	length, total := scatterOf(scores, shape).Longest()
	if f.purse.whole.IsPure() {
		length = total
	}
	shareFor := func(noise float64) float64 {
		return f.purse.shareFor(noise * math.Sqrt2 * rows / float64(size) / (float64(length) / view.Units(0, 0)))
	}
	if shareFor(worstScatterNoise) > mostScatterShare {
		return nil, nil
	}
	for range maxScatterPasses {
		scatter, budget := scatterOf(scores, shape), f.purse.take(clamp(shareFor(scatterNoise), leastScatterShare, mostScatterShare))
		sums, err := f.curator.Scatter(ctx, scatter, f.charge("looking for diagonals", budget, scaledColumns(scatter.Scales)...))
		if err != nil {
			return nil, err
		}
		spreads, axes := spreadsOf(sums, size, rows)
		var half, next mat.Dense
		half.Mul(power(shape, 0.5), axes)
		next.Product(&half, mat.NewDiagDense(size, unnormalised(spreads)), half.T())
		next.Scale(float64(size)/next.Trace(), &next)
		shape = mat.NewSymDense(size, next.RawMatrix().Data)
		if slices.Min(spreads) > 1/(4*float64(size)) {
			break
		}
	}
	return cloudOf(scores, shape), nil
}

// scatterOf asks for the directions of rows that are stretched by the shape's inverse root.
func scatterOf(scores []score, shape *mat.SymDense) *view.Scatter {
	const fineness = 1 << 10 // a line is cut to a whole number
	scatter, stretch := new(view.Scatter), power(shape, -0.5)
	stretch.Scale(fineness, stretch)
	for i := range len(scores) + 1 {
		scales, line := lineOf(scores, stretch.RawRowView(i), stretch.At(i, len(scores)))
		scatter.Scales, scatter.Lines = scales, append(scatter.Lines, line)
	}
	return scatter
}

func eigen(matrix *mat.SymDense) (values []float64, vectors *mat.Dense) {
	var factors mat.EigenSym
	factors.Factorize(matrix, true) // fails only if an entry is not finite
	vectors = new(mat.Dense)
	factors.VectorsTo(vectors)
	return factors.Values(nil), vectors
}

func power(matrix *mat.SymDense, exponent float64) *mat.Dense {
	values, vectors := eigen(matrix)
	for i, value := range values {
		values[i] = math.Pow(max(value, 1e-10), exponent)
	}
	result := new(mat.Dense)
	result.Product(vectors, mat.NewDiagDense(len(values), values), vectors.T())
	return result
}

// spreadsOf returns the axes of the directions, and each one's share of their spread, no less than the noise could hide.
func spreadsOf(sums curator.Table, size int, rows float64) (spreads []float64, axes *mat.Dense) {
	matrix, next := mat.NewSymDense(size, nil), 0
	for i := range size {
		for j := i; j < size; j++ {
			matrix.SetSym(i, j, sums.Counts[next]/rows*view.Units(0, 0)/view.Units(i, j))
			next++
		}
	}
	spreads, axes = eigen(matrix)
	for i, spread := range spreads {
		spreads[i] = max(spread, math.Sqrt(sums.Variance*float64(size))/(2*rows), 1e-6)
	}
	scaleTo(spreads, 1)
	return spreads, axes
}

// unnormalised returns the variances of a normal cloud whose directions have those spreads.
func unnormalised(spreads []float64) []float64 {
	const draws, passes = 4000, 8
	random, squares := rand.New(rand.NewPCG(0, 0)), make([]float64, draws*len(spreads))
	for i := range squares {
		squares[i] = math.Pow(random.NormFloat64(), 2)
	}
	variances, shares := slices.Clone(spreads), make([]float64, len(spreads))
	for range passes {
		clear(shares)
		for draw := range slices.Chunk(squares, len(spreads)) {
			floats.AddScaled(shares, 1/floats.Dot(draw, variances)/draws, draw)
		}
		floats.DivTo(variances, spreads, shares)
	}
	return variances
}

// cloudOf takes the means out of a shape. Its size is arbitrary, so the median variance is made 1.
func cloudOf(scores []score, shape *mat.SymDense) *cloud {
	last := len(scores)
	c, variances := &cloud{scores: scores, covariance: mat.NewSymDense(last, nil)}, make([]float64, last)
	for i := range last {
		c.means = append(c.means, shape.At(i, last)/shape.At(last, last))
		for j := range i + 1 {
			c.covariance.SetSym(i, j, shape.At(i, j)/shape.At(last, last)-c.means[i]*c.means[j])
		}
		variances[i] = max(c.covariance.At(i, i), 0) + 1e-9
		c.covariance.SetSym(i, i, variances[i])
	}
	slices.Sort(variances)
	c.covariance.ScaleSym(1/variances[last/2], c.covariance)
	return c
}

func (c *cloud) correlation(i, j int) float64 {
	return c.covariance.At(i, j) / math.Sqrt(c.covariance.At(i, i)*c.covariance.At(j, j))
}
