package tree

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/partition"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
)

// Refining stops at cells of about this many noise scales' worth of rows. Less
// gives finer cells with noisier counts. Profiles get more, because one column
// needs few cells and its noise would be copied into every leaf.
const (
	jointGrain   = 3
	profileGrain = 16
)

// On a large table a profile is fine enough, and stays in cache, at this many cells.
const jointCells, profileCells = partition.MaxLeaves / 2, 1 << 13

// evenShare of each profile is uniform, so that no code is ruled out by noise.
const evenShare = 0.002

// profilePercent is the share of the budget for the columns' own distributions.
// The more columns, the coarser the joint tree is in each, and the more they help.
func profilePercent(columns int) int {
	switch {
	case columns <= 2:
		return 0
	case columns == 3:
		return 15
	}
	return 30
}

// Profiled learns each column's distribution, then a tree over all columns whose
// leaves follow those distributions inside.
func Profiled(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget) (Fit, error) {
	f, profiles := &fitter{curator: c}, uniformProfiles(s)
	if percent := profilePercent(len(s.Columns)); percent > 0 {
		parts := budget.Split(percent, 100-percent)
		for j, share := range parts[0].Split(slices.Repeat([]int{1}, len(s.Columns))...) {
			var err error
			if profiles[j], err = f.profile(ctx, j, s.Columns[j], share); err != nil {
				return Fit{}, err
			}
		}
		budget = parts[1]
	}
	shape, masses, err := f.tree(ctx, rounds{partition.New(s.Domains()), profiles, jointGrain, jointCells, nil}, budget)
	if err != nil {
		return Fit{}, err
	}
	return Fit{measure.NewTree(shape, masses, profiles), f.total.Rows(), &f.last}, nil
}

// A fitter asks the curator, and averages the totals of all the counts that it
// gets, each weighted by its precision. The root's mass would overstate the rows:
// a leaf whose first count was high by chance is refined further, and then that
// count is trusted more.
type fitter struct {
	curator *curator.Curator
	total   curator.Total
	last    curator.LeafCounts
}

func (f *fitter) count(ctx context.Context, shape *partition.Tree, charge privacy.Charge) (curator.LeafCounts, error) {
	noisy, err := f.curator.Counts(ctx, shape, charge)
	if err != nil {
		return noisy, err
	}
	f.last = noisy
	f.total.Add(total(noisy.Counts), len(noisy.Counts), noisy.Variance)
	return noisy, nil
}

func total(counts []int64) (sum float64) {
	for _, count := range counts {
		sum += float64(count)
	}
	return sum
}

// rounds describes one tree that is counted twice.
type rounds struct {
	partition *partition.Partition
	profiles  []*measure.Profile
	grain     float64
	mostCells int
	columns   []string // the one column, if the tree is its profile
}

// tree grows a tree, counts it, refines it where the mass is, and counts again.
func (f *fitter) tree(ctx context.Context, r rounds, budget privacy.Budget) (*partition.Tree, []float64, error) {
	// Little goes to the shape, because refining adds the last levels for free.
	parts := budget.Split(15, 20, 65)
	shape, err := f.curator.Grow(ctx, r.partition, privacy.Charge{Step: "tree shape", Columns: r.columns, Budget: parts[0]})
	if err != nil {
		return nil, nil, err
	}
	coarse, err := f.count(ctx, shape, privacy.Charge{Step: "coarse counts", Columns: r.columns, Budget: parts[1]})
	if err != nil {
		return nil, nil, err
	}
	refine(shape, estimate(shape, faintDeviations, coarse), r.profiles, r.grain/parts[2].Epsilon.Float64(), r.mostCells)
	fine, err := f.count(ctx, shape, privacy.Charge{Step: "fine counts", Columns: r.columns, Budget: parts[2]})
	if err != nil {
		return nil, nil, err
	}
	return shape, estimate(shape, faintDeviations, coarse, fine), nil
}

func (f *fitter) profile(ctx context.Context, index int, column *schema.Column, budget privacy.Budget) (*measure.Profile, error) {
	alone := partition.OfColumn(index, column.Domain)
	if column.Ordered {
		shape, masses, err := f.tree(ctx, rounds{alone, []*measure.Profile{measure.Uniform(column.Domain)}, profileGrain, profileCells, []string{column.Name}}, budget)
		if err != nil {
			return nil, err
		}
		return profileOf(shape, masses)
	}
	// Neighbouring categories are not alike, so each is counted on its own.
	shape := partition.NewTree(alone)
	for uint64(shape.NumLeaves()) <= column.Last() {
		shape.SplitEach(shape.Leaves())
	}
	counts, err := f.count(ctx, shape, privacy.Charge{Step: "category counts", Columns: []string{column.Name}, Budget: budget})
	if err != nil {
		return nil, err
	}
	return profileOf(shape, estimate(shape, 0, counts))
}

func profileOf(shape *partition.Tree, masses []float64) (*measure.Profile, error) {
	var pieces measure.Pieces
	domain := shape.Axis(0).Domain
	shape.VisitLeaves(func(at *partition.Cursor) {
		codes := at.Range(0)
		fitted, even := masses[at.Node()]/masses[partition.Root], (float64(codes.High-codes.Low)+1)/(float64(domain.Last())+1)
		pieces.Starts = append(pieces.Starts, codes.Low)
		pieces.Weights = append(pieces.Weights, (1-evenShare)*fitted+evenShare*even)
	})
	return measure.NewProfile(pieces, domain)
}
