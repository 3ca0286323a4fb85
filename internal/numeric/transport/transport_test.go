package transport

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

func solve(t testing.TB, p Problem) float64 {
	t.Helper()
	total, err := p.Solve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	value, _ := total.Float64()
	return value
}

// Small amounts and few distinct costs make many ties, which is where a simplex
// goes wrong.
func TestSolveMatchesALinearProgram(t *testing.T) {
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		sources, sinks := 1+random.IntN(7), 1+random.IntN(7)
		p := Problem{Supplies: make([]int64, sources), Demands: make([]int64, sinks)}
		for unit := range max(sources, sinks) + random.IntN(30) {
			for _, amounts := range [][]int64{p.Supplies, p.Demands} {
				if unit < len(amounts) {
					amounts[unit]++
				} else {
					amounts[random.IntN(len(amounts))]++
				}
			}
		}
		// The last demand follows from the rest, and is left out.
		constraints, spread := mat.NewDense(sources+sinks-1, sources*sinks, nil), int32(2+random.IntN(2)*1000)
		var costs, amounts []float64
		for cell := range sources * sinks {
			p.Costs = append(p.Costs, random.Int32N(spread))
			costs = append(costs, float64(p.Costs[cell]))
			if constraints.Set(cell/sinks, cell, 1); cell%sinks < sinks-1 {
				constraints.Set(sources+cell%sinks, cell, 1)
			}
		}
		for _, amount := range slices.Concat(p.Supplies, p.Demands[:sinks-1]) {
			amounts = append(amounts, float64(amount))
		}
		got := solve(t, p)
		if want, _, err := lp.Simplex(costs, constraints, amounts, 1e-9, nil); err == nil {
			if compared++; math.Abs(got-want) > 1e-6 {
				t.Fatalf("%+v: got %v, want %v", p, got, want)
			}
		}
	}
	if compared < 280 {
		t.Errorf("the linear program solved only %d", compared)
	}
}

// On a line, the cost is the area between the two distribution functions.
func TestSolveMatchesTheClosedFormOnALine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, points := range []int{1, 2, 50, 2500} {
		places, excess := make([]int32, points), make([]int64, points)
		var want float64
		var carried int64
		for i := 1; i < points; i++ {
			places[i], excess[i-1] = places[i-1]+random.Int32N(1000), random.Int64N(2001)-1000
			carried += excess[i-1]
			want += math.Abs(float64(carried)) * float64(places[i]-places[i-1])
		}
		excess[points-1] = -carried
		if got := solve(t, Between(excess, func(a, b int) int32 { return max(places[a]-places[b], places[b]-places[a]) })); got != want {
			t.Errorf("%d points: got %v, want %v", points, got, want)
		}
	}
}

func TestHugeAmountsDoNotOverflow(t *testing.T) {
	p := Problem{[]int64{1 << 61, 1 << 61}, []int64{1 << 62}, []int32{MaxCost, MaxCost}}
	if got := solve(t, p); got != (1<<62)*float64(MaxCost) {
		t.Errorf("got %v", got)
	}
	if _, err := (Problem{[]int64{1}, []int64{2}, []int32{0}}).Solve(t.Context()); err == nil {
		t.Error("solved a problem that does not balance")
	}
}

func BenchmarkSolve4000(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	points, excess := make([][2]float64, 8000), make([]int64, 8000)
	for i := range points {
		points[i], excess[i] = [2]float64{random.Float64(), random.Float64()}, int64(i%2*2-1)
	}
	p := Between(excess, func(a, b int) int32 {
		return int32(math.Hypot(points[a][0]-points[b][0], points[a][1]-points[b][1]) * (1 << 30))
	})
	for b.Loop() {
		solve(b, p)
	}
}
