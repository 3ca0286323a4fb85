package estimate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var strip = must(metric.NewPlane(metric.Box{Max: [2]float64{3, 2}}))

func TestProject(t *testing.T) {
	for _, c := range [][2][]float64{{{0.2, 0.8}, {0.2, 0.8}}, {{-5, -5}, {0.5, 0.5}}, {{1e30, 3, -1e30}, {1, 0, 0}}, {{0.9, 0.5, 0.1}, {0.7, 0.3, 0}}} {
		if got := Project(c[0]); !floats.EqualApprox(got, c[1], 1e-12) {
			t.Errorf("%v projects to %v", c[0], got)
		}
	}
}

func TestClusterMarksAgainstLeastSquares(t *testing.T) {
	c := must(metric.NewClusters([][]string{{"a", "b", "c"}, {"d"}}, 0.3))
	q, means := lipschitz.ClusterIndicator(c, lipschitz.L1), []float64{0.1, -0.02, 0.03, 0.05, 0.2, 0.17}
	marks := mat.NewDense(q.Size, 4, nil)
	for item := range 4 {
		for _, term := range q.Append(nil, metric.Item(item)) {
			marks.Set(term.Index, item, term.Value)
		}
	}
	var want mat.VecDense
	if err := want.SolveVec(marks, mat.NewVecDense(q.Size, means)); err != nil {
		t.Fatal(err)
	}
	value, cluster := lipschitz.ClusterWeights(c, lipschitz.L1)
	if got := FromClusterMarks(c, means, value, cluster); !floats.EqualApprox(got, want.RawVector().Data, 1e-12) {
		t.Errorf("got %v, want %v", got, want.RawVector().Data)
	}
}

func TestEMUndoesTheChannel(t *testing.T) {
	c, truth := must(metric.NewClusters([][]string{{"a", "b", "c"}, {"d"}}, 0.5)), []float64{0.5, 0.1, 0, 0.4}
	channel := NewChannel(c, 3/float64(c.Scale().Diameter))
	if got := must(channel.EM(t.Context(), channel.Blur(truth), 1e9)); floats.Distance(got, truth, 1) > 0.01 {
		t.Errorf("got %v", got)
	}
}

func TestGradientsAgainstDifferences(t *testing.T) {
	g, random := metric.Grid{6, 4}, rand.New(rand.NewPCG(1, 1))
	numbers := func(n int) (values []float64) {
		for range n {
			values = append(values, random.Float64())
		}
		return values
	}
	waves, waveLayers := lipschitz.Waves(strip, 3)
	hats, hatLayers := lipschitz.Hats(strip, strip.Grid(3), strip.Grid(2))
	for name, misfit := range map[string]Misfit{
		"waves":  Answers(strip, g, waveLayers, numbers(waves.Size), 0.5),
		"hats":   Answers(strip, g, hatLayers, numbers(hats.Size), 0.5),
		"jitter": Jittered(strip, g, 1e8, numbers(g.Size())),
	} {
		f, slope, x, got := newField(strip, g), mat.NewDense(6, 4, nil), numbers(g.Size()), make([]float64, g.Size())
		cost := func(x []float64) float64 { return misfit(f.masses(x), slope) }
		want := fd.Gradient(nil, cost, x, &fd.Settings{Formula: fd.Central})
		cost(x)
		if f.pullBack(got, slope); !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestPointsFollowTheMasses(t *testing.T) {
	g := metric.Grid{3, 2}
	masses := []float64{0.5, 0, 0.125, 0.3, 0, 0.075}
	for _, n := range []int64{0, 1, 2, 1000} {
		counts := make([]float64, g.Size())
		points := slices.Collect(Points(strip, g, masses, n, rand.New(rand.NewPCG(2, 2))))
		for i, at := range points {
			counts[strip.Cell(g, strip.Nearest(at))]++
			if i == 99 && math.Abs(counts[0]-50) > 5 {
				t.Errorf("the first hundred are no fair sample: %v", counts)
			}
		}
		if floats.AddScaled(counts, -float64(n), masses); int64(len(points)) != n || floats.Norm(counts, math.Inf(1)) >= 1 {
			t.Errorf("%d points, off by %v", len(points), counts)
		}
	}
}
