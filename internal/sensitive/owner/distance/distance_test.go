package distance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/sphere"
)

func cloud(random *rand.Rand, dimensions, rows int, shape func(float64) float64) [][]float64 {
	columns := make([][]float64, dimensions)
	for j := range columns {
		for range rows {
			columns[j] = append(columns[j], shape(random.Float64()))
		}
	}
	return columns
}

func same(x float64) float64   { return x }
func square(x float64) float64 { return x * x }

// onALine is the closed form: the area between the two quantile functions.
func onALine(a, b []float64) (area float64) {
	a, b = slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))
	for i, k, done := 0, 0, 0; i < len(a); {
		next := min((i+1)*len(b), (k+1)*len(a))
		area, done = area+float64(next-done)*math.Abs(a[i]-b[k]), next
		i, k = done/len(b), done/len(a)
	}
	return area / float64(len(a)*len(b))
}

func TestW1OnALine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		a, b    int
		shape   func(float64) float64
		snapped bool
	}{{1, 1, same, false}, {300, 217, same, false}, {20_000, 9000, func(x float64) float64 { return math.Round(x*20) / 20 }, false}, {20_000, 20_000, same, true}} {
		a, b := cloud(random, 1, c.a, c.shape), cloud(random, 1, c.b, c.shape)
		if got, snapping, _ := W1(t.Context(), a, b); snapping != 0 || math.Abs(got-onALine(a[0], b[0])) > 1e-12 {
			t.Errorf("%d against %d rows in one column: got %v ± %v", c.a, c.b, got, snapping)
		}
		// A second column that never varies sends the same line through the transport.
		got, snapping, err := W1(t.Context(), append(a, make([]float64, c.a)), append(b, make([]float64, c.b)))
		if want := onALine(a[0], b[0]); err != nil || math.Abs(got-want) > snapping+1e-9 || (snapping > 0) != c.snapped || snapping > 1e-4 {
			t.Errorf("%d against %d rows: got %v ± %v, %v; want %v", c.a, c.b, got, snapping, err, want)
		}
	}
}

func TestW1OfATranslationIsItsLength(t *testing.T) {
	a := cloud(rand.New(rand.NewPCG(1, 2)), 2, 700, func(x float64) float64 { return x / 2 })
	b := [][]float64{slices.Clone(a[0]), slices.Clone(a[1])}
	floats.AddConst(0.3, b[0])
	floats.AddConst(0.4, b[1])
	if got, _, err := W1(t.Context(), a, b); err != nil || math.Abs(got-0.5) > 1e-9 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSlicedW1MatchesSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dimensions := range []int{1, 2, 5} {
		a, b, want := cloud(random, dimensions, 500, same), cloud(random, dimensions, 377, square), 0.0
		units := sphere.Orthogonal(dimensions, directions)
		for _, unit := range units {
			project := func(points [][]float64) []float64 {
				along := make([]float64, len(points[0]))
				for j, column := range points {
					floats.AddScaled(along, unit[j], column)
				}
				return along
			}
			want += onALine(project(a), project(b)) / floats.Norm(unit, 2) / float64(len(units))
		}
		if got := slicedW1(t.Context(), a, b); math.Abs(got-want) > 1e-6 {
			t.Errorf("%d dimensions: got %v, want %v", dimensions, got, want)
		}
	}
}

func TestNthSmallest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		values := cloud(random, 1, 1+random.IntN(40), func(x float64) float64 { return math.Round(9 * x) })[0]
		rank, sorted := random.IntN(len(values)), slices.Sorted(slices.Values(values))
		if got := nthSmallest(values, rank); got != sorted[rank] || slices.Max(values[:rank+1]) > got || slices.Min(values[rank:]) < got {
			t.Fatalf("rank %d: got %v in %v", rank, got, values)
		}
	}
}

func TestFiguresWorkedByHand(t *testing.T) {
	nan := math.NaN()
	real := &Table{Columns: []Column{{[]float64{0, 0, 1, 1}, 0}, {[]float64{0, 0, 1, 1}, 0}, {[]float64{0, 1, 1, nan}, 3}}, keys: []uint64{7, 7, 8, 9}}
	other := &Table{Columns: []Column{{[]float64{0, 1}, 0}, {[]float64{1, 0}, 0}, {[]float64{1, 2}, 3}}, keys: []uint64{7, 9}}
	figures, err := Compare(t.Context(), real, []*Table{other, real}, false, func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	// The pairs' variations are 1, 3/4 and 3/4, and every box around a real row is empty.
	f := figures[0]
	if got, want := []float64{f.Marginal[0], f.Marginal[1], f.Marginal[2], f.Correlation, f.Copied, f.Range}, []float64{0.5 / 3, 2.5 / 3, 1, 2, 0.5, 1}; !floats.EqualApprox(got, want, 1e-9) || !math.IsNaN(f.W1) {
		t.Errorf("got %v, want %v", got, want)
	}
	f = figures[1]
	if floats.Sum(f.Marginal[:])+f.Correlation+f.Range+f.SlicedW1 > 1e-9 {
		t.Errorf("a table is not at zero from itself: %+v", f)
	}
}

func TestLargeCategoriesAreKeptInAMap(t *testing.T) {
	l := levels{sizes: []int{100_001, 100_001, 100_001}}
	real, other := [][]int32{{0, 99_999}, {0, 99_999}, {0, 5}}, [][]int32{{0, 99_999}, {0, 99_999}, {0, 6}}
	if got := l.variation(real, other, []int{0, 1, 2}); got != 0.5 {
		t.Errorf("got %v", got)
	}
}
