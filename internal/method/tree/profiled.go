package tree

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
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

// fitProfiled learns each column's distribution, then a tree over all columns whose
// leaves follow those distributions inside.
func fitProfiled(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget, _ uint64) (result, error) {
	f, profiles := &fitter{curator: c}, measure.Uniform(s.Domains()...)
	if percent := profilePercent(len(s.Columns)); percent > 0 {
		parts := budget.Split(percent, 100-percent)
		var err error
		profiles, err = f.profiles(ctx, s, parts[0])
		if err != nil {
			return result{}, err
		}
		budget = parts[1]
	}
	budget, err := f.shapeByCycles(ctx, s, profiles, budget)
	if err != nil {
		return result{}, err
	}
	joint := &treeFit{partition: partition.New(s.Domains()), profiles: profiles, grain: jointGrain, mostCells: jointCells, budgets: byRound(budget)}
	if err := f.countCoarsely(ctx, joint); err != nil {
		return result{}, err
	}
	piles, err := f.countZeros(ctx, s, joint)
	if err != nil {
		return result{}, err
	} else if err := f.countFinely(ctx, joint); err != nil {
		return result{}, err
	}
	for _, p := range piles {
		if err := p.restore(joint, f.last); err != nil {
			return result{}, err
		}
	}
	return result{measure: measure.NewTree(joint.shape, joint.masses, joint.profiles), rows: f.total.Rows(), leaves: &f.last}, nil
}

// A fitter asks the curator, and averages the totals of all the counts that it
// gets, each weighted by its precision. The root's mass would overstate the rows:
// a leaf whose first count was high by chance is refined further, and then that
// count is trusted more.
type fitter struct {
	curator *curator.Curator
	total   fitting.Total
	last    curator.LeafCounts
}

func (f *fitter) count(ctx context.Context, shape *partition.Tree, charge privacy.Charge) (curator.LeafCounts, error) {
	noisy, err := f.curator.Counts(ctx, shape, charge)
	if err != nil {
		return noisy, err
	}
	f.last = noisy
	f.total.Add(float64(vector.Sum(noisy.Counts)), len(noisy.Counts), noisy.Variance)
	return noisy, nil
}

// A treeFit is the settings and the state of one tree, which is counted twice.
type treeFit struct {
	partition *partition.Partition
	profiles  []*measure.Profile
	grain     float64
	mostCells int
	columns   []string         // the one column, if the tree is its profile
	budgets   []privacy.Budget // by round

	shape  *partition.Tree
	coarse curator.LeafCounts
	masses []float64
}

// The rounds of a treeFit.
const (
	shapeRound = iota
	coarseRound
	fineRound
)

// byRound gives little to the shape, because refining adds the last levels for free.
func byRound(budget privacy.Budget) []privacy.Budget { return budget.Split(15, 20, 65) }

func (s *treeFit) charge(round int) privacy.Charge {
	step := [...]string{"tree shape", "coarse counts", "fine counts"}[round]
	return privacy.Charge{Step: step, Columns: s.columns, Budget: s.budgets[round]}
}

// countCoarsely grows each tree and counts it. They keep in step, so that an engine can count a round of them all in one pass.
func (f *fitter) countCoarsely(ctx context.Context, fits ...*treeFit) (err error) {
	for _, s := range fits {
		s.shape, err = f.curator.Grow(ctx, s.partition, s.charge(shapeRound))
		if err != nil {
			return err
		}
	}
	for _, s := range fits {
		s.coarse, err = f.count(ctx, s.shape, s.charge(coarseRound))
		if err != nil {
			return err
		}
		s.masses = estimate(s.shape, faintDeviations, s.coarse)
	}
	return nil
}

// countFinely refines each tree where the mass is, and counts it again.
func (f *fitter) countFinely(ctx context.Context, fits ...*treeFit) error {
	for _, s := range fits {
		refine(s.shape, s.masses, s.profiles, s.grain/s.charge(fineRound).Epsilon.Float64(), s.mostCells)
	}
	for _, s := range fits {
		fine, err := f.count(ctx, s.shape, s.charge(fineRound))
		if err != nil {
			return err
		}
		s.masses = estimate(s.shape, faintDeviations, s.coarse, fine)
	}
	return nil
}

// profiles learns each column's own distribution, with an equal share of the budget.
func (f *fitter) profiles(ctx context.Context, s *schema.Schema, budget privacy.Budget) (_ []*measure.Profile, err error) {
	var all, ordered []*treeFit
	for j, share := range budget.Split(slices.Repeat([]int{1}, len(s.Columns))...) {
		column := s.Columns[j]
		alone := &treeFit{partition: partition.OfColumn(j, column.Domain), profiles: measure.Uniform(column.Domain),
			grain: profileGrain, mostCells: profileCells, columns: []string{column.Name}, budgets: byRound(share)}
		all = append(all, alone)
		if column.Ordered {
			ordered = append(ordered, alone)
		} else if err := f.categories(ctx, alone, share); err != nil {
			return nil, err
		}
	}
	if err := f.countCoarsely(ctx, ordered...); err != nil {
		return nil, err
	} else if err := f.countFinely(ctx, ordered...); err != nil {
		return nil, err
	}
	profiles := make([]*measure.Profile, len(all))
	for j, alone := range all {
		profiles[j], err = profileOf(alone.shape, alone.masses)
		if err != nil {
			return nil, err
		}
	}
	return profiles, nil
}

// categories counts each on its own, because neighbouring ones are not alike.
func (f *fitter) categories(ctx context.Context, s *treeFit, budget privacy.Budget) error {
	s.shape = partition.NewTree(s.partition)
	for axis := s.shape.Axis(0); uint64(s.shape.NumLeaves()) <= axis.Last(); {
		s.shape.SplitEach(s.shape.Leaves())
	}
	counts, err := f.count(ctx, s.shape, privacy.Charge{Step: "category counts", Columns: s.columns, Budget: budget})
	if err == nil {
		s.masses = estimate(s.shape, 0, counts)
	}
	return err
}

func profileOf(shape *partition.Tree, masses []float64) (*measure.Profile, error) {
	var pieces measure.Pieces
	domain := shape.Axis(0).Domain
	shape.VisitLeaves(func(at *partition.Cursor) {
		codes := at.Range(0)
		fitted, even := masses[at.Node()]/masses[partition.Root], codes.Width()/(float64(domain.Last())+1)
		pieces.Starts = append(pieces.Starts, codes.Low)
		pieces.Weights = append(pieces.Weights, (1-evenShare)*fitted+evenShare*even)
	})
	return measure.NewProfile(pieces, domain)
}

// refine splits leaves, without reading the data, until the profiles expect at
// most grain rows in each, or an equal share among mostCells if that is more.
func refine(shape *partition.Tree, masses []float64, profiles []*measure.Profile, grain float64, mostCells int) {
	total := masses[partition.Root]
	grain = max(grain, 0.5, total/float64(mostCells))
	shape.Reserve(shape.NumLeaves() + int(2.5*total/grain))

	// Room for new leaves accrues with the mass that has been walked past, so that
	// a tree that fills up is coarser everywhere, not only at its right end.
	roomPerRow := float64(partition.MaxLeaves-shape.NumLeaves()) / total
	const headStart = 0.01

	shape.GrowLimbs(func(at *partition.Cursor, originals []partition.Node) {
		walker, limb, added, passed := measure.NewWalker(at, profiles), masses[originals[0]], 0.0, 0.0
		var visit func(expected float64)
		visit = func(expected float64) {
			if node := int(walker.Node()); node < len(originals) {
				expected = masses[originals[node]]
			}
			if walker.InLeaf() {
				allowed := roomPerRow * (headStart*limb + (1-headStart)*(passed+expected))
				if expected <= grain || added >= allowed || !walker.Split() {
					passed += expected
					return
				}
				added++
			}
			walker.Halves(func(_ partition.Side, share float64) { visit(expected * share) })
		}
		visit(limb)
	})
}
