package moraine

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/marginals"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/tree"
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
	// PrivTree is the published PrivTree measure, in exact integer form. It is
	// less accurate than Tree, and has a published rate in Wasserstein distance.
	PrivTree Method = "privtree"
)

// Methods lists the methods of this version.
func Methods() []Method { return []Method{Auto, Tree, Marginals, PrivTree} }

// resolve turns Auto into the method for a schema.
func (m Method) resolve(s *schema.Schema) Method {
	if m != Auto {
		return m
	}
	hasCategory := slices.ContainsFunc(s.Columns, func(c *schema.Column) bool { return !c.Ordered })
	if len(s.Columns) <= 3 || len(s.Columns) == 4 && !hasCategory {
		return Tree
	}
	return Marginals
}

func (m Method) usesDelta() bool { return m == Marginals }

// runMechanism returns a measure and a noisy number of rows.
func (p plan) runMechanism(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget) (measure.Measure, float64, error) {
	switch p.Method {
	case Marginals:
		return marginals.Fit(ctx, c, s, budget, p.MaxCells)
	case PrivTree:
		return tree.PrivTree(ctx, c, s, budget)
	}
	return tree.Profiled(ctx, c, s, budget)
}
