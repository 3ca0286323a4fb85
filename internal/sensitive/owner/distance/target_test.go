package distance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/query/target"
)

// twoSamples returns columns in the unit cube. The second is moved a little, and both have ties.
func twoSamples(dimensions, rows int, shift float64) (a, b [][]float64) {
	random := rand.New(rand.NewPCG(uint64(dimensions), 9))
	draw := func(rows int, shift float64) [][]float64 {
		columns := make([][]float64, dimensions)
		for i := range rows {
			common := random.Float64()
			for j := range columns {
				value := 0.4*common + 0.5*random.Float64() + shift
				if i%20 == 0 {
					value = 0.25
				}
				columns[j] = append(columns[j], value)
			}
		}
		return columns
	}
	return draw(rows, 0), draw(rows+7, shift)
}

// inCube returns the rows as points of [-1, 1]^d.
func inCube(columns [][]float64) [][]float64 {
	points := make([][]float64, len(columns[0]))
	for _, column := range columns {
		for i, value := range column {
			points[i] = append(points[i], 2*value-1)
		}
	}
	return points
}

func meanOf(points [][]float64, f func(x []float64) float64) (mean float64) {
	for _, x := range points {
		mean += f(x) / float64(len(points))
	}
	return mean
}

func plainMMD(a, b [][]float64, k func(x, y []float64) float64) float64 {
	between := func(xs, ys [][]float64) float64 {
		return meanOf(xs, func(x []float64) float64 { return meanOf(ys, func(y []float64) float64 { return k(x, y) }) })
	}
	xs, ys := inCube(a), inCube(b)
	return math.Sqrt(between(xs, xs) + between(ys, ys) - 2*between(xs, ys))
}

func radial(bandwidth float64, of func(r float64) float64) func(x, y []float64) float64 {
	return func(x, y []float64) float64 { return of(floats.Distance(x, y, 2) / bandwidth) }
}

var plainKernels = map[target.Target]func(x, y []float64) float64{
	{Name: target.Gaussian, Bandwidth: 0.3}:        radial(0.3, func(r float64) float64 { return math.Exp(-r * r / 2) }),
	{Name: target.Gaussian, Bandwidth: 20}:         radial(20, func(r float64) float64 { return math.Exp(-r * r / 2) }),
	{Name: target.Laplace, Bandwidth: 1}:           radial(1, func(r float64) float64 { return math.Exp(-r) }),
	{Name: target.Matern, Nu: 0.5, Bandwidth: 0.1}: radial(0.1, func(r float64) float64 { return math.Exp(-r) }),
	{Name: target.Matern, Nu: 2.5, Bandwidth: 2}:   radial(2/math.Sqrt(5), func(z float64) float64 { return (1 + z + z*z/3) * math.Exp(-z) }),
	{Name: target.Polynomial, Degree: 4}:           func(x, y []float64) float64 { return math.Pow((1+floats.Dot(x, y)/float64(len(x)))/2, 4) },
	{Name: target.NTK}: func(x, y []float64) float64 {
		a, b := append(slices.Clone(x), 1), append(slices.Clone(y), 1)
		lengths := floats.Norm(a, 2) * floats.Norm(b, 2)
		angle := math.Acos(min(1, floats.Dot(a, b)/lengths))
		return (lengths*math.Sin(angle) + 2*(math.Pi-angle)*floats.Dot(a, b)) / (2 * math.Pi)
	},
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*want }

func TestKernelDistancesMatchTheirDefinitions(t *testing.T) {
	for _, d := range []int{1, 2, 3, 8} {
		a, b := twoSamples(d, 120, 0.02)
		for kind, k := range plainKernels {
			got, _ := Between(t.Context(), kind, a, b)
			if want := plainMMD(a, b, k); !near(got.Value, want, 1e-5) {
				t.Errorf("%v in %d columns: %v, not %v", kind, d, got, want)
			}
			if same, _ := Between(t.Context(), kind, a, a); same.Value != 0 {
				t.Errorf("%v from a table to itself: %v", kind, same)
			}
		}
	}
}

func TestMaternMatchesItsBesselForm(t *testing.T) {
	for _, nu := range []float64{0.01, 0.25, 1, 3.7, 40} {
		drop := maternDrop(nu)
		for _, r := range []float64{1e-3, 0.1, 1, 4} {
			z := math.Sqrt(2*nu) * r
			bessel := quad.Fixed(func(u float64) float64 { return math.Exp(-z*math.Cosh(u)) * math.Cosh(nu*u) }, 0, 16, 2000, nil, 0)
			if want := math.Exp2(1-nu) * math.Pow(z, nu) * bessel / math.Gamma(nu); math.Abs(1-drop(r)-want) > 1e-8 {
				t.Errorf("ν = %v at %v: %v, not %v", nu, r, 1-drop(r), want)
			}
		}
	}
}

// Large tables are compared along directions.
func TestSlicesMatchTheSumOverPairs(t *testing.T) {
	t.Parallel()
	for d, tolerance := range map[int]float64{1: 0.002, 2: 0.002, 3: 0.002, 8: 0.02} {
		a, b := twoSamples(d, 500, 0.004*float64(d%2))
		diff := newDifference(a, b)
		for _, kind := range []target.Target{
			{Name: target.NTK}, {Name: target.Gaussian, Bandwidth: 0.3}, {Name: target.Gaussian, Bandwidth: 50},
			{Name: target.Laplace, Bandwidth: 1}, {Name: target.Matern, Nu: 0.25, Bandwidth: 0.5},
		} {
			if d != 2 && kind.Name != target.NTK && kind.Name != target.Laplace { // each takes a second
				continue
			}
			got, want := 0.0, diff.byPairs(t.Context(), kernelOf(kind))
			if kind.Name == target.NTK {
				got = diff.ntkBySlices(t.Context())
			} else {
				got = diff.bySpectrum(t.Context(), kind)
			}
			t.Logf("%v in %d columns: off by %.4f", kind, d, got/want-1)
			if !near(got, want, tolerance) {
				t.Errorf("%v in %d columns: %v, not %v", kind, d, got, want)
			}
		}
	}
}

func TestReLUMatchesAPlainSearch(t *testing.T) {
	for d, count := range map[int]int{1: 1, 2: 300, 3: 1500} {
		a, b := twoSamples(d, 15, 0.05)
		xs, ys, want := inCube(a), inCube(b), 0.0
		for _, u := range sphere.Even(d, count) {
			thresholds := floats.Span(make([]float64, 41), -1, 1)
			for _, x := range slices.Concat(xs, ys) {
				thresholds = append(thresholds, floats.Dot(u, x))
			}
			for _, threshold := range thresholds {
				for _, sense := range []float64{1, -1} {
					f := func(x []float64) float64 {
						return max(0, sense*(floats.Dot(u, x)-threshold)) / math.Hypot(1, threshold)
					}
					want = max(want, math.Abs(meanOf(xs, f)-meanOf(ys, f)))
				}
			}
		}
		if got, _ := Between(t.Context(), target.Target{Name: target.ReLU}, a, b); !near(got.Value, want, 0.005) {
			t.Errorf("%d columns: %v, not %v", d, got.Value, want)
		}
	}
}

func TestSmoothMatchesItsDefinition(t *testing.T) {
	for d := 1; d <= maxSmoothColumns; d++ {
		a, b := twoSamples(d, []int{300, 10, 4, 3}[d-1], 0.05)
		xs, ys, side, square := inCube(a), inCube(b), smoothDegrees[d-1], 0.0
		for index := 1; index < int(math.Pow(float64(side), float64(d))); index++ {
			var degrees []float64
			for rest := index; len(degrees) < d; rest /= side {
				degrees = append(degrees, float64(rest%side))
			}
			f := func(x []float64) float64 {
				product := 1.0
				for j, degree := range degrees {
					product *= math.Sqrt(min(2, degree+1)) * math.Cos(degree*math.Acos(x[j]))
				}
				return product
			}
			square += math.Pow(meanOf(xs, f)-meanOf(ys, f), 2) / math.Pow(floats.Norm(degrees, 2), 4)
		}
		if got, _ := Between(t.Context(), target.Target{Name: target.Smooth, Order: 2}, a, b); !near(got.Value, math.Sqrt(square), 1e-9) {
			t.Errorf("%d columns: %v, not %v", d, got.Value, math.Sqrt(square))
		}
	}
}

func BenchmarkTargetsOn100000Rows(b *testing.B) {
	x, y := twoSamples(3, 100_000, 0.001)
	for _, name := range target.Names {
		kind, _ := target.Complete(target.Target{Name: name})
		b.Run(string(name), func(b *testing.B) {
			for b.Loop() {
				Between(b.Context(), kind, x, y)
			}
		})
	}
}
