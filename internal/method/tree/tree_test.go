package tree

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

var wide = codec.Domain{Top: 1<<40 - 1, Ordered: true}

// Where nothing is clipped, the two passes must solve the weighted least squares.
func TestEstimateIsLeastSquares(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shape := partition.NewTree(partition.OfColumn(0, wide))
	var rounds []curator.LeafCounts
	for _, variance := range []float64{50, 5} {
		for range 3 {
			shape.VisitLeaves(func(at *partition.Cursor) { _ = (shape.Len() < 7 || random.IntN(4) > 0) && at.Split() })
		}
		rounds = append(rounds, curator.LeafCounts{Leaves: shape.Leaves(), Variance: variance})
	}
	leaves := shape.Leaves()
	var design, observed []float64
	for r := range rounds {
		round := &rounds[r]
		for _, node := range round.Leaves {
			count := random.Int64N(20)
			for _, leaf := range leaves {
				under := make([]int64, shape.Len())
				under[leaf] = 1
				partition.SumUp(shape, under)
				design, count = append(design, float64(under[node])/math.Sqrt(round.Variance)), count+1000*under[node]
			}
			round.Counts, observed = append(round.Counts, count), append(observed, float64(count)/math.Sqrt(round.Variance))
		}
	}
	var want mat.VecDense
	if err := want.SolveVec(mat.NewDense(len(observed), len(leaves), design), mat.NewVecDense(len(observed), observed)); err != nil || len(leaves) < 10 {
		t.Fatal(err, len(leaves))
	}
	masses := estimate(shape, faintDeviations, rounds...)
	for i, leaf := range leaves {
		if math.Abs(masses[leaf]-want.AtVec(i)) > 1e-6 {
			t.Errorf("leaf %d: mass %v, want %v", leaf, masses[leaf], want.AtVec(i))
		}
	}
}

func TestEstimateClearsFaintAndNegativeCells(t *testing.T) {
	shape := partition.NewTree(partition.OfColumn(0, wide))
	shape.SplitEach(shape.Leaves())
	for counts, want := range map[[2]int64][2]float64{
		{100, -5}: {95, 0}, {100, 2}: {102, 0}, {100, 4}: {100, 4}, {-3, -3}: {0.5, 0.5},
	} {
		masses := estimate(shape, faintDeviations, curator.LeafCounts{Leaves: shape.Leaves(), Counts: counts[:], Variance: 8})
		if got := [2]float64(masses[1:]); got != want {
			t.Errorf("%v: got %v, want %v", counts, got, want)
		}
	}
}

func TestRefineFollowsTheProfile(t *testing.T) {
	domain := codec.Domain{Top: 1023, Ordered: true}
	profile, _ := measure.NewProfile(measure.Pieces{Starts: []uint64{0, 512}, Weights: []float64{7, 1}}, domain)
	shape := partition.NewTree(partition.OfColumn(0, domain))
	refine(shape, []float64{80}, []*measure.Profile{profile}, 6, jointCells)
	var leaves [2]int
	shape.VisitLeaves(func(at *partition.Cursor) { leaves[at.Range(0).Low/512]++ })
	if leaves != [2]int{16, 2} { // 70 and 10 rows, halved until at most 6
		t.Errorf("the halves have %v leaves", leaves)
	}
}

// This profile sheds a light leaf at every other cut, so the tree wants more leaves
// than it may have.
func TestAFullTreeIsRefinedEvenly(t *testing.T) {
	peaked, _ := measure.NewProfile(measure.Pieces{Starts: []uint64{0, 1}, Weights: []float64{1, 1e-9}}, wide)
	shape := partition.NewTree(partition.New([]codec.Domain{wide, wide}))
	refine(shape, []float64{1e9}, []*measure.Profile{measure.Uniform(wide)[0], peaked}, 1, jointCells)
	var leaves [2]float64
	shape.VisitLeaves(func(at *partition.Cursor) { leaves[at.Range(0).Low>>39]++ })
	if ratio := leaves[0] / leaves[1]; shape.NumLeaves() < partition.MaxLeaves*9/10 || ratio < 0.9 || ratio > 1.1 {
		t.Errorf("the halves have %v leaves", leaves)
	}
}
