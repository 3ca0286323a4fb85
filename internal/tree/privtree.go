// Package tree holds the mechanisms that fit a measure on a partition tree. They
// see the table only through a curator. See docs/methods.md.
package tree

import (
	"context"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/partition"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
)

// PrivTree grows a tree with half of the budget, counts its leaves with the other
// half, and spreads each count evenly over its leaf. It also returns an estimate
// of the number of rows.
func PrivTree(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget) (measure.Measure, float64, error) {
	halves := budget.Split(1, 1)
	shape, err := c.Grow(ctx, partition.New(s.Domains()), privacy.Charge{Step: "tree shape", Budget: halves[0]})
	if err != nil {
		return nil, 0, err
	}
	noisy, err := c.Counts(ctx, shape, privacy.Charge{Step: "leaf counts", Budget: halves[1]})
	if err != nil {
		return nil, 0, err
	}
	masses := make([]float64, shape.Len())
	var kept float64
	for i, count := range noisy.Counts {
		masses[noisy.Leaves[i]] = float64(max(count, 0))
		kept += masses[noisy.Leaves[i]]
	}
	if kept == 0 {
		shape, masses = partition.NewTree(shape.Partition), []float64{1}
	}
	return measure.NewTree(shape, masses, uniformProfiles(s)), total(noisy.Counts), nil
}

func uniformProfiles(s *schema.Schema) (profiles []*measure.Profile) {
	for _, column := range s.Columns {
		profiles = append(profiles, measure.Uniform(column.Domain))
	}
	return profiles
}
