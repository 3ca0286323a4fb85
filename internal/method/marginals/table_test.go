package marginals

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/testkit/gridtest"
)

// Small whole numbers keep the sums exact in any order.
func TestScalingWhileSummingMatchesScalingFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	wholes := func(n int) (values []float64) {
		for range n {
			values = append(values, float64(random.IntN(9)))
		}
		return values
	}
	for range 200 {
		ladders := gridtest.Ladders(random, 3, 11)
		all := slices.Concat(gridtest.Singles(ladders)...)
		scopes := []grid.Scope{all, all[1:], gridtest.Scope(random, ladders, 3), gridtest.Scope(random, ladders, 2)}
		by, onto := ladders.Project(all, scopes[random.IntN(4)]), ladders.Project(all, scopes[random.IntN(4)])
		fused := table{counts: wholes(ladders.Cells(all)), by: by, factor: wholes(by.Size)}
		plain := table{counts: slices.Clone(fused.counts), by: by, factor: fused.factor}
		got, want := make([]float64, onto.Size), make([]float64, onto.Size)
		fused.sum(onto, got)
		again := make([]float64, onto.Size)
		onto.SumFloats(fused.counts, again)
		if grid.Sum(onto, plain.settled(), want); !slices.Equal(got, want) || !slices.Equal(again, want) || !slices.Equal(fused.counts, plain.counts) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
