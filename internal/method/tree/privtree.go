package tree

import (
	"context"
	"math/rand/v2"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// PrivTree returns that method. With shift, its cuts are moved at random.
func PrivTree(shift bool) Method {
	return Method{leavesPerSignal: 0.1, fit: func(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget, seed uint64) (result, error) {
		if shift {
			return fitPrivTree(ctx, c, s, shifted(s, seed), budget)
		}
		return fitPrivTree(ctx, c, s, partition.New(s.Domains()), budget)
	}}
}

// fitPrivTree grows a tree with half of the budget, counts its leaves with the other
// half, and spreads each count evenly over its leaf.
func fitPrivTree(ctx context.Context, c *curator.Curator, s *schema.Schema, p *partition.Partition, budget privacy.Budget) (result, error) {
	halves := budget.Split(1, 1)
	shape, err := c.Grow(ctx, p, privacy.Charge{Step: "tree shape", Budget: halves[0]})
	if err != nil {
		return result{}, err
	}
	noisy, err := c.Counts(ctx, shape, privacy.Charge{Step: "leaf counts", Budget: halves[1]})
	if err != nil {
		return result{}, err
	}
	masses := make([]float64, shape.Len())
	var kept float64
	for i, count := range noisy.Counts {
		masses[noisy.Leaves[i]] = float64(max(count, 0))
		kept += masses[noisy.Leaves[i]]
	}
	if kept == 0 {
		shape, masses = partition.NewTree(p), []float64{1}
	}
	return result{measure: measure.NewTree(shape, masses, measure.Uniform(s.Domains()...)), rows: float64(vector.Sum(noisy.Counts)), leaves: &noisy}, nil
}

// shifted returns a partition at offsets drawn from a seed. The seed may be public,
// but must not depend on the data.
func shifted(s *schema.Schema, seed uint64) *partition.Partition {
	random, offsets := rand.NewPCG(seed, 3), make([]uint64, len(s.Columns))
	for j := range offsets {
		offsets[j] = random.Uint64()
	}
	return partition.Shifted(s.Domains(), offsets)
}
