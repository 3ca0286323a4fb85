package moments

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/feature"
)

func randomValues(random *rand.Rand, size int) []float64 {
	values := make([]float64, size)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

// checkOperator compares an operator on one cell with the whole numbers that the curator
// sums for a row there, and its adjoint with itself.
func checkOperator(t *testing.T, name string, op operator, cells int, features func(cell int) []float64) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5 {
		cell := random.IntN(cells)
		want, shares := features(cell), make([]float64, cells)
		got, errors := make([]float64, len(want)), randomValues(random, len(want))
		shares[cell] = 1
		if op.Apply(got, shares); !floats.EqualApprox(got, want, 1e-4) {
			t.Fatalf("%s: cell %d has the moments %v, and is measured as %v", name, cell, got, want)
		}
		if op.Adjoint(shares, errors); math.Abs(shares[cell]-floats.Dot(got, errors)) > 1e-9 {
			t.Fatalf("%s: the adjoint is %v, not %v", name, shares[cell], floats.Dot(got, errors))
		}
	}
}

func featuresIn(transform *feature.Transform, cell int) (values []float64) {
	counts, scale := make([]int64, transform.Cells()), transform.Scale()
	counts[cell] = 1
	shift := max(0, math.Ilogb(scale.Longest)-60)
	for _, sum := range transform.Of(counts) {
		values = append(values, math.Ldexp(float64(sum.Shifted(uint(shift))), shift)/scale.Unit)
	}
	return values
}

func TestOperatorsMatchWhatIsMeasured(t *testing.T) {
	for _, tops := range [][]uint64{{1000}, {3, 1 << 50}, {99, 1, 6}} {
		s := studyOf(t, 1, tops...)
		c, transform, shape := s.chebyshevMoments(10, 1)
		checkOperator(t, "chebyshev", transform, s.grid(c).Cells(), func(cell int) []float64 {
			values := featuresIn(shape, cell)
			for i := range values {
				values[i] /= shape.Weight(i)
			}
			return values
		})

		all := s.newSplines(4)
		_, op, err := s.measurePyramid(all, chargesFor(split(s.budget, 4, 0)), nil)
		if err != nil {
			t.Fatal(err)
		}
		checkOperator(t, "wavelets", op, s.grid(all.bins).Cells(), func(cell int) (values []float64) {
			for level := 3; level >= 0; level-- {
				coefficients := featuresIn(feature.NewTransform(all.levels[level], nil), cell)
				if values = append(values, coefficients...); math.Abs(floats.Sum(coefficients)-1) > 1e-6 {
					t.Fatalf("level %d adds up to %v", level, floats.Sum(coefficients))
				}
			}
			return values
		})

		_, nodes := s.ridgeProblem(s.evenCells(9))
		ridges := across(sphere.Even(len(tops), 5), 3, 16)
		ridges[0].Low /= 2 // so that some points lie past its end
		nodes.add(ridges...)
		checkOperator(t, "hats", nodes, nodes.size, func(cell int) (values []float64) {
			coordinates, sums := make([]float64, len(tops)*feature.BatchRows), make([]int64, nodes.moments)
			for j := range tops {
				coordinates[j*feature.BatchRows] = math.Round(nodes.coordinates[j*nodes.size+cell] * feature.One)
			}
			feature.NewRidges(s.columns, ridges).Add(sums, coordinates, 1)
			for _, sum := range sums {
				values = append(values, float64(sum)/feature.HatUnit)
			}
			return values
		})
	}
}

// At a projection, every value that is left lost the same, and the others had no more than that.
func TestProjectionIsTheNearestPoint(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		values, mass := randomValues(random, 1+random.IntN(30)), math.Exp(3*random.NormFloat64())
		moved := slices.Clone(values)
		vector.Project(moved, mass)
		threshold := floats.Max(values) - floats.Max(moved)
		for i, value := range values {
			if math.Abs(moved[i]-max(0, value-threshold)) > 1e-9 || math.Abs(floats.Sum(moved)/mass-1) > 1e-9 {
				t.Fatalf("%v went to %v, for a mass of %v", values, moved, mass)
			}
		}
	}
}

// The oracle is projected gradient descent, run for long.
func TestSearchFindsTheLeastResidualAndBoundsItsGap(t *testing.T) {
	const cells, moments = 12, 20
	random := rand.New(rand.NewPCG(3, 3))
	for trial := range 20 {
		matrix := tensor.Dense(moments, cells, func(r, c int) float64 {
			if r < cells {
				return tensor.Identity(cells).At(r, c)
			}
			return random.NormFloat64()
		})
		p := &problem{tensor.NewProduct([]tensor.Matrix{matrix}), randomValues(random, moments), make([]float64, moments), slices.Repeat([]float64{1}, moments), float64(trial % 2)}
		floats.Scale(0.2, p.observed)
		best, slopes, errors := slices.Repeat([]float64{1.0 / cells}, cells), make([]float64, cells), make([]float64, moments)
		for range 2000 {
			p.misfit(errors, best)
			p.Adjoint(slopes, errors)
			floats.AddScaled(best, -0.015, slopes)
			vector.Project(best, 1)
		}
		least := p.residual(best)
		for _, steps := range []int{0, 3, 15, 200} {
			shares := slices.Repeat([]float64{1.0 / cells}, cells)
			report, _ := p.solve(t.Context(), shares, effort{steps, steps})
			if report.Residual-report.Gap > least+1e-9 || math.Abs(report.Residual-p.residual(shares)) > 1e-12 || steps == 200 && report.Gap > 1e-3*least {
				t.Errorf("after %d steps: %+v, and the least is %v", steps, report, least)
			}
		}
	}
}

func TestACancelledFitStops(t *testing.T) {
	s := studyOf(t, 1e5, 1<<20, 1<<20)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s.ctx = ctx
	if _, err := fitWavelets(s); err != context.Canceled {
		t.Errorf("got %v", err)
	}
}

// The bounds are so loose that no run would notice a missing term, so each is worked by hand.
func TestTheTermsOfTheCertificate(t *testing.T) {
	s := &study{rows: 1000, rowsDeviation: 20}
	p := &problem{operator: tensor.NewProduct([]tensor.Matrix{tensor.Identity(2)}), observed: []float64{0.8, 0.3}, variance: []float64{3e-4, 1e-4}, weights: []float64{1, 4}}
	// The residual is √(0.09 + 0.16), Σa = 7e-4, √Σa² = 5e-4, max a = 4e-4 and L = 3.68888.
	if got, want := s.momentError(p, []float64{0.5, 0.5}, 2), 0.5+0.074644*1.0001+0.118417; math.Abs(got-want) > 2e-6 {
		t.Errorf("the moments' error is %v, not %v", got, want)
	}
	// With h = π/10: h·√(2/3) for the real rows, and for the measure h/√3 along one axis and 0.002 + h²/8 along the other.
	if got, want := angleError(cells{{top: 1}, {top: 1000}}, 10), 0.256510+math.Hypot(0.181380, 0.014337); math.Abs(got-want) > 2e-6 {
		t.Errorf("the cells' error is %v, not %v", got, want)
	}
}
