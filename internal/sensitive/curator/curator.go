// Package curator is the only door from the real rows to a mechanism. Each call
// charges the budget first, and returns nothing that has not been through noise.
//
// A mechanism that holds only a Curator cannot spend more than the budget, and is
// handed no value that it did not pay for.
package curator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/count"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
)

// MaxRows is the most that a table can have.
const MaxRows = count.MaxRows

// A Curator answers questions about one table, within one budget. It is not safe
// for concurrent use.
type Curator struct {
	// OnCharge, if set, is told at each charge what share of the budget was spent
	// before it.
	OnCharge func(spentBefore float64)

	counter       count.Counter
	noise         Noise
	budget, spent privacy.Budget
	charges       []privacy.Charge
	thresholds    thresholds
	// tables holds the exact counts of the families last ranked.
	tables map[*grid.Family][]int64
}

// New returns a Curator that will spend at most the budget.
func New(counter count.Counter, noise Noise, budget privacy.Budget) *Curator {
	return &Curator{counter: counter, noise: noise, budget: budget}
}

// Over returns a Curator with this one's budget and spending, for the same rows once
// they are coded by a discovered schema. This one can spend no more.
func (c *Curator) Over(counter count.Counter) *Curator {
	next := &Curator{OnCharge: c.OnCharge, counter: counter, noise: c.noise, budget: c.budget, spent: c.spent, charges: c.charges}
	c.budget, c.thresholds = c.spent, thresholds{}
	return next
}

// Spent returns the sum of the charges so far.
func (c *Curator) Spent() privacy.Budget { return c.spent }

// Spending lists the charges so far, in order.
func (c *Curator) Spending() []privacy.Charge { return slices.Clone(c.charges) }

// pay records a charge, and returns the query marked as paid for by it.
func (c *Curator) pay(query Query, charge privacy.Charge) (Query, error) {
	spent := c.spent.Plus(charge.Budget)
	if !spent.Within(c.budget) {
		return Query{}, fmt.Errorf("the step %q would bring the spending to %v, over the budget of %v", charge.Step, spent, c.budget)
	}
	if c.OnCharge != nil {
		c.OnCharge(c.spent.ShareOf(c.budget))
	}
	query.Charge = len(c.charges)
	c.spent, c.charges = spent, append(c.charges, charge)
	return query, nil
}

// payForLaplace pays for a query with Laplace noise, in which one row loses at most
// loss times the rate.
func (c *Curator) payForLaplace(query Query, loss privacy.Sensitivity, charge privacy.Charge) (_ Query, err error) {
	if query.Rate, err = privacy.LaplaceRate(charge.Epsilon, loss); err != nil {
		return Query{}, err
	}
	return c.pay(query, charge)
}

// LeafCounts are noisy numbers of rows, neither clipped nor smoothed.
type LeafCounts struct {
	Leaves []partition.Node
	Counts []int64
	// Rate and Variance are those of each count's noise.
	Rate, Variance float64
}

// Counts releases the number of rows in every leaf of a tree, empty ones too,
// with discrete Laplace noise.
//
// Privacy: the leaves are disjoint, so one row changes one count by one, and the
// call is ε-DP. See docs/privacy.md#counts.
func (c *Curator) Counts(ctx context.Context, tree *partition.Tree, charge privacy.Charge) (LeafCounts, error) {
	return c.CountsOf(ctx, tree, tree.Leaves(), charge)
}

// CountsOf is Counts, for some of the leaves, in ascending order.
func (c *Curator) CountsOf(ctx context.Context, tree *partition.Tree, leaves []partition.Node, charge privacy.Charge) (LeafCounts, error) {
	if !areDistinctLeaves(tree, leaves) {
		return LeafCounts{}, errNotLeaves
	}
	query, err := c.payForLaplace(Query{Kind: Counts, Sensitivity: 1}, 1, charge)
	if err != nil {
		return LeafCounts{}, err
	}
	counts, err := c.counter.Nodes(ctx, tree, leaves)
	if err != nil {
		return LeafCounts{}, err
	}
	c.noise.Add(query, counts)
	return LeafCounts{leaves, counts, query.Rate.Float64(), query.Rate.Variance()}, nil
}

// TableOf is CountsOf, for a charge in either currency: one in ρ buys Gaussian noise.
func (c *Curator) TableOf(ctx context.Context, tree *partition.Tree, leaves []partition.Node, charge privacy.Charge) (Table, error) {
	if !areDistinctLeaves(tree, leaves) {
		return Table{}, errNotLeaves
	}
	query, err := c.payForTable(charge)
	if err != nil || len(leaves) == 0 {
		return Table{}, err
	}
	counts, err := c.counter.Nodes(ctx, tree, leaves)
	if err != nil {
		return Table{}, err
	}
	return c.release(query, counts), nil
}

var errNotLeaves = errors.New("the cells to count are not distinct leaves")

func areDistinctLeaves(tree *partition.Tree, leaves []partition.Node) bool {
	for i, leaf := range leaves {
		if !tree.IsLeaf(leaf) || i > 0 && leaf <= leaves[i-1] {
			return false
		}
	}
	return true
}
