package metric

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkMetric tries random triples. Each comes with the user's own distance between the first two.
func checkMetric(t *testing.T, s Space, triple func() (items [3]Item, length float64)) {
	t.Helper()
	scale := s.Scale()
	for range 5000 {
		items, length := triple()
		a, b, c := items[0], items[1], items[2]
		switch d := s.Distance(a, b); {
		case d != s.Distance(b, a) || s.Distance(a, a) != 0 || d > s.Distance(a, c)+s.Distance(c, b):
			t.Fatalf("%v is no metric triangle", items)
		case d > scale.Diameter:
			t.Fatalf("%d is above the diameter", d)
		case float64(d) > length/scale.Unit+float64(scale.Slack):
			t.Fatalf("%v measures %d units of %v, with a slack of %d", length, d, scale.Unit, scale.Slack)
		}
	}
}

func pointsIn(random *rand.Rand, b Box) (points [3][2]float64) {
	closeness := math.Pow(10, -10*random.Float64())
	for axis := range 2 {
		side := b.Max[axis] - b.Min[axis]
		points[0][axis] = b.Min[axis] + side*(1.2*random.Float64()-0.1)
		points[1][axis] = points[0][axis] + side*closeness*random.NormFloat64()
		points[2][axis] = (points[0][axis] + points[1][axis]) / 2
	}
	return points
}

func TestPlaneNeverStretches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, box := range []Box{{[2]float64{0, 0}, [2]float64{32, 32}}, {[2]float64{-1e9, 5}, [2]float64{-1e9 + 3, 5.1}}} {
		p := must(NewPlane(box))
		checkMetric(t, p, func() ([3]Item, float64) {
			at := pointsIn(random, box)
			return [3]Item{p.Snap(at[0]), p.Snap(at[1]), p.Snap(at[2])}, floats.Distance(at[0][:], at[1][:], 2)
		})
	}
}

func TestGlobeNeverStretches(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, box := range []Box{{[2]float64{-74.3, 40.4}, [2]float64{-73.6, 41}}, {[2]float64{-110, -20}, [2]float64{0, 90}}, {[2]float64{165, -48}, [2]float64{190, -33}}} {
		p := must(NewGlobe(box))
		checkMetric(t, p, func() ([3]Item, float64) {
			at := pointsIn(random, box)
			if random.IntN(2) == 0 { // a short move anywhere on the globe, which may cross the date line
				at[0] = [2]float64{[]float64{179.999, 360*random.Float64() - 180}[random.IntN(2)], 178*random.Float64() - 89}
				at[1] = [2]float64{math.Mod(at[0][0]+180+0.01*random.Float64(), 360) - 180, at[0][1] + 0.001*random.NormFloat64()}
			}
			for i := range at {
				at[i][1] = min(at[i][1], 90)
			}
			back := p.Snap(at[0]).Point()
			if got, want := p.Locate([2]float64{float64(back[0]), float64(back[1])}), box.clamp(at[0]); want == at[0] && want[1] < 89 && floats.Distance(got[:], want[:], 2) > 1e-3 {
				t.Fatalf("%v came back as %v", want, got)
			}
			// No path on the ground is shorter than the chord.
			chord := r3.Norm(r3.Sub(onGround(vertical(at[0])), onGround(vertical(at[1]))))
			return [3]Item{p.Snap(at[0]), p.Snap(at[1]), p.Snap(at[2])}, chord
		})
	}
}

func TestGlobeMeasuresMetres(t *testing.T) {
	// At 45°, a degree of latitude is 111,132 m and one of longitude 78,847 m.
	p := must(NewGlobe(Box{[2]float64{9, 44}, [2]float64{11, 46}}))
	for to, want := range map[[2]float64]float64{{10, 45.01}: 1111.32, {10.01, 45}: 788.47} {
		if got := float64(p.Distance(p.Snap([2]float64{10, 45}), p.Snap(to))) * p.Scale().Unit; math.Abs(got-want) > 0.02 {
			t.Errorf("to %v: %v m, want %v", to, got, want)
		}
	}
}

func TestFiniteSpacesNeverStretch(t *testing.T) {
	const n = 30
	random := rand.New(rand.NewPCG(3, 3))
	names, vectors, table := make([]string, n), make([][]float64, n), make([][]float64, n)
	for i := range n {
		// Points on a line make every triangle flat, so that rounding would break them.
		x := random.NormFloat64()
		names[i], vectors[i] = strconv.Itoa(i), []float64{x, x / 3, -x / 7}
	}
	for i := range n {
		for j := range n {
			table[i] = append(table[i], floats.Distance(vectors[i], vectors[j], 2))
		}
	}
	for _, s := range []Space{must(NewEmbeddings(names, vectors)), must(NewTable(names, table))} {
		checkMetric(t, s, func() ([3]Item, float64) {
			a, b := random.IntN(n), random.IntN(n)
			if got := float64(s.Distance(Item(a), Item(b))) * s.Scale().Unit; got < table[a][b]-1e-7 {
				t.Fatalf("%v shrank to %v", table[a][b], got)
			}
			return [3]Item{Item(a), Item(b), Item(random.IntN(n))}, table[a][b]
		})
	}
}

func TestBadSpaces(t *testing.T) {
	abc := []string{"a", "b", "c"}
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`"a" to "c" is 3, but only 2 by way of "b"`: failure(NewTable(abc, [][]float64{{0, 1, 3}, {1, 0, 1}, {3, 1, 0}})),
		"the way back is 1":                         failure(NewTable(abc, [][]float64{{0, 2, 1}, {1, 0, 1}, {1, 1, 0}})),
		"from itself":                               failure(NewTable(abc, [][]float64{{1, 1, 1}, {1, 0, 1}, {1, 1, 0}})),
		`"a" is 0 from "b"`:                         failure(NewTable(abc, [][]float64{{0, 0, 1}, {0, 0, 1}, {1, 1, 0}})),
		`"b" is NaN from "a"`:                       failure(NewTable(abc, [][]float64{{0, 1, 1}, {math.NaN(), 0, 1}, {1, 1, 0}})),
		"not 3 by 3":                                failure(NewTable(abc, [][]float64{{0, 1, 1}, {1, 0}, {1, 1, 0}})),
		"listed twice":                              failure(NewClusters([][]string{{"a"}, {"a"}}, 0.5)),
		"within a cluster":                          failure(NewClusters([][]string{abc}, 0)),
		`vector of "b"`:                             failure(NewEmbeddings(abc, [][]float64{{1}, {math.Inf(1)}, {2}})),
		"enclose no range":                          failure(NewPlane(Box{Max: [2]float64{1, math.NaN()}})),
		"too narrow":                                failure(NewPlane(Box{Max: [2]float64{1, 1e6}})),
		"not degrees":                               failure(NewGlobe(Box{Max: [2]float64{10, 100}})),
		"too much of the globe":                     failure(NewGlobe(Box{[2]float64{-180, -60}, [2]float64{180, 60}})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
