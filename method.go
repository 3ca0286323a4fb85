package moraine

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/method/marginals"
	"github.com/moraine/moraine/internal/method/moments"
	"github.com/moraine/moraine/internal/method/tree"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A Method is a way to model a table. See docs/methods.md.
type Method string

const (
	// Auto picks by the schema alone: Tree for up to three columns, or for four
	// with no category, and otherwise Marginals. A later version may pick
	// differently; the release says what was picked.
	Auto Method = "auto"
	// Tree learns a partition that is fine where rows are many, counts it twice,
	// and shapes the inside of its cells by each column's own distribution.
	Tree Method = "tree"
	// Marginals fits a model to noisy counts of one, two and three columns at a
	// time. It is the method for wide tables, and is more accurate with a Delta.
	Marginals Method = "marginals"
	// PrivTree is the published PrivTree measure, in exact integer form. It has a
	// published rate in Wasserstein distance, and is usually less accurate than Tree.
	PrivTree Method = "privtree"
	// PMM is the private measure mechanism, on a tree of one depth. It too has a
	// published rate, and is usually less accurate than Tree.
	PMM Method = "pmm"
	// PrunedPMM is our reconstruction of PMM with a depth that adapts to the data.
	PrunedPMM Method = "pruned-pmm"
	// Moments is our reconstruction of generalized moment matching, for the distance in
	// [Options.Target]. It needs a Delta, and takes no category or nullable column.
	Moments Method = "moments"
)

// Methods lists the methods of this version.
func Methods() []Method { return []Method{Auto, Tree, Marginals, PrivTree, PMM, PrunedPMM, Moments} }

// resolve turns Auto into the method for a schema.
func (m Method) resolve(s *schema.Schema) Method {
	if m != Auto {
		return m
	}
	hasCategory := slices.ContainsFunc(s.Columns, func(c *codec.Column) bool { return !c.Ordered })
	if len(s.Columns) > 0 && len(s.Columns) <= 3 || len(s.Columns) == 4 && !hasCategory {
		return Tree
	}
	return Marginals
}

func (m Method) usesDelta() bool { return m == Marginals || m == Moments }

// A fitted is what a mechanism found.
type fitted struct {
	measure     measure.Measure
	rows        float64
	tree        tree.Fit // if it was a tree's
	moments     *moments.Report
	certificate *certificate.Certificate // if the mechanism made its own
}

func (p plan) runMechanism(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget, seed uint64) (f fitted, err error) {
	switch p.Method {
	case Marginals:
		f.measure, f.rows, err = marginals.Fit(ctx, c, s, budget, p.MaxCells)
		return f, err
	case Moments:
		matched, err := moments.Fit(ctx, c, s, p.moments, budget)
		return fitted{measure: matched.Measure, rows: matched.Rows, moments: &matched.Report, certificate: matched.Certificate}, err
	case PrivTree:
		cuts := partition.New(s.Domains())
		if p.Shift {
			cuts = tree.Shifted(s, seed)
		}
		f.tree, err = tree.PrivTree(ctx, c, s, cuts, budget)
	case PMM:
		f.tree, err = tree.PMM(ctx, c, s, budget, seed)
	case PrunedPMM:
		f.tree, err = tree.PrunedPMM(ctx, c, s, budget, seed)
	default:
		f.tree, err = tree.Profiled(ctx, c, s, budget)
	}
	f.measure, f.rows = f.tree.Measure, f.tree.Rows
	return f, err
}
