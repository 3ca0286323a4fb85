package findings

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

// A regression is weighted least squares or logistic regression. Its first term is the intercept.
type regression struct {
	table      *distance.Table
	outcome    term
	terms      []term
	isLogistic bool
	// Terms are centred and scaled while it is fitted, so that dates and shares can stand side by side.
	centres, scales []float64
}

// estimates are NaN for a term that does not vary. The errors are sandwich errors, by person if there are people.
type estimates struct {
	values, errors []float64
	// isSteady is unset where so few rows decide a value that its error cannot be trusted.
	isSteady []bool
}

// each shows visit some rows that have every column, with their terms.
func (r *regression) each(rows []int, visit func(terms *mat.VecDense, outcome, weight float64)) {
	terms := mat.NewVecDense(len(r.terms), nil)
	for _, row := range rows {
		outcome, isWhole := r.table.Columns[r.outcome.column].Values[row], r.table.Weight(row) > 0
		for k, t := range r.terms {
			value := r.table.Columns[t.column].Values[row]
			isWhole = isWhole && !math.IsNaN(value)
			terms.SetVec(k, (t.of(value)-r.centres[k])*r.scales[k])
		}
		if isWhole {
			visit(terms, r.outcome.of(outcome), r.table.Weight(row))
		}
	}
}

// standardize gives a term that does not vary the scale 0, and returns the rows' total weight.
func (r *regression) standardize(rows []int) (total float64) {
	size := len(r.terms)
	r.centres, r.scales = make([]float64, size), slices.Repeat([]float64{1}, size)
	means, squares := make([]float64, size), make([]float64, size)
	r.each(rows, func(terms *mat.VecDense, _, weight float64) {
		total += weight
		for k, value := range terms.RawVector().Data {
			gap := value - means[k]
			means[k] += gap * weight / total
			squares[k] += weight * gap * (value - means[k])
		}
	})
	for k := 1; k < size; k++ {
		r.centres[k], r.scales[k] = means[k], 0
		if deviation := math.Sqrt(squares[k] / total); deviation > 1e-12*math.Abs(means[k]) {
			r.scales[k] = 1 / deviation
		}
	}
	return total
}

// predict returns the expected outcome, and how fast that moves with the linear score.
func (r *regression) predict(terms, values *mat.VecDense) (expected, slope float64) {
	score := mat.Dot(terms, values)
	if !r.isLogistic {
		return score, 1
	}
	expected = 1 / (1 + math.Exp(-score))
	return expected, expected * (1 - expected)
}

func (r regression) fit(ctx context.Context) estimates {
	const mostSteps, ridge = 40, 1e-9 // the ridge settles terms that repeat one another
	size, units := len(r.terms), r.table.Units()
	rows := slices.Concat(units...)
	total, values, step := r.standardize(rows), mat.NewVecDense(size, nil), mat.NewVecDense(size, nil)
	var curvature mat.Cholesky
	for range mostSteps {
		gradient, hessian := mat.NewVecDense(size, nil), mat.NewSymDense(size, nil)
		r.each(rows, func(terms *mat.VecDense, outcome, weight float64) {
			expected, slope := r.predict(terms, values)
			gradient.AddScaledVec(gradient, weight*(outcome-expected), terms)
			hessian.SymRankOne(hessian, weight*slope, terms)
		})
		for k := range size {
			hessian.SetSym(k, k, hessian.At(k, k)+ridge*total)
		}
		if !curvature.Factorize(hessian) || ctx.Err() != nil { // there is no row
			nothing := slices.Repeat([]float64{math.NaN()}, size)
			return estimates{values: nothing, errors: nothing, isSteady: make([]bool, size)}
		}
		curvature.SolveVecTo(step, gradient)                                // a warning of poor condition still leaves the answer
		if largest := step.Norm(math.Inf(1)); r.isLogistic && largest > 3 { // a full step could overshoot
			step.ScaleVec(3/largest, step)
		}
		values.AddVec(values, step)
		if !r.isLogistic || step.Norm(2) < 1e-8 {
			break
		}
	}
	return r.estimate(values, &curvature, units)
}

func (r *regression) estimate(values *mat.VecDense, curvature *mat.Cholesky, units [][]int) estimates {
	const leastDeciders, mostLogOdds = 10, 10
	size := len(r.terms)
	e, fourths := estimates{values: r.unscaled(values), errors: make([]float64, size), isSteady: make([]bool, size)}, make([]float64, size)
	var inverse mat.SymDense
	curvature.InverseTo(&inverse)
	score, influence := mat.NewVecDense(size, nil), mat.NewVecDense(size, nil)
	for _, rows := range units {
		score.Zero()
		r.each(rows, func(terms *mat.VecDense, outcome, weight float64) {
			expected, _ := r.predict(terms, values)
			score.AddScaledVec(score, weight*(outcome-expected), terms)
		})
		influence.MulVec(&inverse, score)
		for k, moved := range r.unscaled(influence) {
			e.errors[k], fourths[k] = e.errors[k]+square(moved), fourths[k]+square(square(moved))
		}
	}
	for k, variance := range e.errors {
		// A value whose rows all have one outcome has no finite log odds.
		e.errors[k], e.isSteady[k] = math.Sqrt(variance), square(variance) > leastDeciders*fourths[k] && !(r.isLogistic && math.Abs(e.values[k]) > mostLogOdds)
		if r.scales[k] == 0 {
			e.values[k], e.errors[k] = math.NaN(), math.NaN()
		}
	}
	return e
}

// unscaled returns coefficients in the terms' own units.
func (r *regression) unscaled(values *mat.VecDense) []float64 {
	own := floats.MulTo(make([]float64, values.Len()), values.RawVector().Data, r.scales)
	own[0] -= floats.Dot(own, r.centres)
	return own
}
