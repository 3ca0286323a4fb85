package marginals

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/junction"
)

// A clique is one table of the model's junction tree.
type clique struct {
	// Its axes are in the order of the columns, as a measurement's are, so that no sum transposes it.
	junction.Clique
	table
	target   int // the column that it draws
	children []*clique
	// separator holds the counts last passed between this clique and its parent,
	// and the two projections lead to it from each.
	separator, ratios     []float64
	fromChild, fromParent *grid.Projection
	hosted                []hosted
}

// hosted is a measurement that a clique covers.
type hosted struct {
	*measurement
	onto   *grid.Projection
	counts []float64
}

// rebuild lays the model out on the tree of scopes that cover its measurements.
func (m *model) rebuild(scopes []grid.Scope) {
	shapes, cells := junction.Build(m.ladders, scopes), 0
	for _, shape := range shapes {
		cells += m.ladders.Cells(shape.Scope)
	}
	m.cliques, m.storage = nil, vector.Resize(m.storage, cells)
	for i := range m.storage {
		m.storage[i] = 1
	}
	free := m.storage
	for _, shape := range shapes {
		size := m.ladders.Cells(shape.Scope)
		m.cliques = append(m.cliques, &clique{Clique: shape, table: table{counts: free[:size]}, target: shape.Scope[len(shape.Scope)-1].Column})
		free = free[size:]
		for _, scope := range []grid.Scope{shape.Scope, shape.Separator} {
			slices.SortFunc(scope, func(a, b grid.Axis) int { return a.Column - b.Column })
		}
	}
	for _, c := range m.cliques {
		c.fromChild = m.ladders.Project(c.Scope, c.Separator)
		c.separator, c.ratios = slices.Repeat([]float64{1}, c.fromChild.Size), make([]float64, c.fromChild.Size)
		if c.Parent != junction.NoParent {
			parent := m.cliques[c.Parent]
			parent.children, c.fromParent = append(parent.children, c), m.ladders.Project(parent.Scope, c.Separator)
		}
	}
	for _, z := range m.zeros {
		host := m.hostOf(z.scope)
		host.multiply(m.ladders.Project(host.Scope, z.scope), z.mask)
	}
	for _, measured := range m.measurements {
		host := m.hostOf(measured.scope)
		host.hosted = append(host.hosted, hosted{measured, m.ladders.Project(host.Scope, measured.scope), make([]float64, len(measured.target))})
	}
	m.collect()
}

// hostOf returns the smallest clique that covers a scope.
func (m *model) hostOf(scope grid.Scope) (host *clique) {
	for _, c := range m.cliques {
		if (host == nil || len(c.counts) < len(host.counts)) && c.Scope.Covers(scope) {
			host = c
		}
	}
	return host
}

// collect multiplies the factors in, and passes their sums up to the roots. Going
// down is left to the next sweep.
func (m *model) collect() {
	for _, c := range m.cliques {
		// A long product could overflow, so each factor undoes the table's last total.
		total := 1.0
		multiply := func(by *grid.Projection, factor, space []float64) {
			for cell, value := range factor {
				space[cell] = max(value, 1e-100) / total
			}
			c.multiply(by, space)
			c.sum(c.fromChild, c.separator)
			total = vector.Sum(c.separator)
		}
		for _, child := range c.children {
			multiply(child.fromParent, child.separator, child.ratios)
		}
		for _, h := range c.hosted {
			multiply(h.onto, h.factor, h.counts)
		}
		multiply(c.fromChild, slices.Repeat([]float64{m.rows}, len(c.ratios)), c.ratios)
	}
}

// step returns the clique with its target's axis moved to the end.
func (c *clique) step(ladders grid.Ladders) measure.Conditional {
	const tile = 16 // cells that are read side by side, or each would cost a cache line
	at := slices.IndexFunc(c.Scope, func(axis grid.Axis) bool { return axis.Column == c.target })
	bins, after := ladders.Size(c.Scope[at]), ladders.Cells(c.Scope[at+1:])
	counts, weights := c.settled(), make([]float32, len(c.counts))
	for start := 0; start < len(counts); start += bins * after {
		for first := 0; first < after; first += tile {
			for bin := range bins {
				for i, count := range counts[start+bin*after:][first:min(first+tile, after)] {
					weights[start+(first+i)*bins+bin] = float32(count)
				}
			}
		}
	}
	return measure.Conditional{Scope: slices.Concat(c.Scope[:at], c.Scope[at+1:], c.Scope[at:at+1]), Weights: weights}
}

// pass brings one end of the edge above a clique up to date with the other.
func (c *clique) pass(from *clique, fromOnto *grid.Projection, to *clique, toOnto *grid.Projection) {
	from.sum(fromOnto, c.ratios)
	ratios, separator := c.ratios, c.separator[:len(c.ratios)]
	for cell, now := range ratios {
		ratio := 0.0
		if was := separator[cell]; was > tiny {
			ratio = now / was
		}
		ratios[cell], separator[cell] = ratio, now
	}
	to.multiply(toOnto, c.ratios)
}

// A count below tiny is taken for zero, so that no ratio overflows.
const tiny = 1e-200

// scale walks the tree depth first, and nudges the model towards each measurement
// while that one's clique is up to date.
func (c *clique) scale() {
	for _, h := range c.hosted {
		c.sum(h.onto, h.counts)
		h.nudge(h.counts)
		c.multiply(h.onto, h.counts)
	}
	for _, child := range c.children {
		child.pass(c, child.fromParent, child, child.fromChild)
		child.scale()
		child.pass(child, child.fromChild, c, child.fromParent)
	}
}

// Reconciling costs about as much as scaling, and the targets drift apart slowly.
const sweepsPerReconcile = 3

// sweep improves the fit some number of times.
func (m *model) sweep(ctx context.Context, times int) {
	var scratch []float64
	for n := 0; n < times && ctx.Err() == nil; n++ {
		if n%sweepsPerReconcile == 0 {
			for i := range m.overlaps {
				m.overlaps[i].reconcile(&scratch)
			}
		}
		for _, c := range m.cliques {
			if c.Parent == junction.NoParent {
				c.scale()
			}
		}
	}
}
