// Package transport solves the optimal transport problem exactly, in integers, by
// the network simplex method.
//
// Few of the arcs between sources and sinks ever carry anything. So the simplex
// works on a short list of promising arcs, and the whole cost matrix is scanned
// only to extend that list. The last scan finds no arc that would help, which
// proves the plan optimal.
package transport

import (
	"context"
	"errors"
	"math"
	"math/big"

	"github.com/moraine/moraine/internal/parallel"
)

// A Problem is to move every supply to the demands at the least total cost.
type Problem struct {
	// Supplies and Demands are positive, and have the same sum.
	Supplies, Demands []int64
	// Costs holds a row for each supply, with the cost of a unit to each demand. None
	// is negative.
	Costs []int32
}

// Between returns the problem of cancelling excesses that add up to zero. If cost is
// a metric, this is the transport between any two measures with that difference,
// because mass that they share is best left where it is.
func Between(excess []int64, cost func(from, to int) int32) Problem {
	var p Problem
	var sources, sinks []int
	for i, amount := range excess {
		if amount > 0 {
			sources, p.Supplies = append(sources, i), append(p.Supplies, amount)
		} else if amount < 0 {
			sinks, p.Demands = append(sinks, i), append(p.Demands, -amount)
		}
	}
	p.Costs = make([]int32, len(sources)*len(sinks))
	parallel.Each(len(sources), func(i int) {
		row := p.Costs[i*len(sinks):][:len(sinks)]
		for k, sink := range sinks {
			row[k] = cost(sources[i], sink)
		}
	})
	return p
}

// Solve returns the least total cost.
func (p Problem) Solve(ctx context.Context) (*big.Int, error) {
	var balance int64
	for _, supply := range p.Supplies {
		balance += supply
	}
	for _, demand := range p.Demands {
		balance -= demand
	}
	if balance != 0 || len(p.Costs) != len(p.Supplies)*len(p.Demands) {
		return nil, errors.New("transport: supplies and demands do not match")
	}
	s := newSimplex(p)
	for arcs := p.promising(s, nil); len(arcs) > 0; arcs = p.promising(s, arcs) {
		if err := s.optimise(ctx, arcs); err != nil {
			return nil, err
		}
	}
	total, term := new(big.Int), new(big.Int)
	for n, node := range s.nodes[:s.root] {
		if source, sink := min(int32(n), node.parent), max(int32(n), node.parent); node.flow > 0 {
			cost := p.Costs[int(source)*len(p.Demands)+int(sink)-len(p.Supplies)]
			total.Add(total, term.Mul(big.NewInt(node.flow), big.NewInt(int64(cost))))
		}
	}
	return total, nil
}

// arcsPerScan is how many of its best arcs each source adds to the list. More means
// fewer scans and slower pivots.
const arcsPerScan = 6

// promising returns the listed arcs that still look useful, and each source's most
// profitable ones. It returns none if no arc at all would lower the cost.
func (p Problem) promising(s *simplex, listed []arc) []arc {
	sources, sinks := len(p.Supplies), len(p.Demands)
	found := make([]arc, sources*arcsPerScan)
	parallel.Each(sources, func(source int) {
		// The best arc of each stretch of the row is good enough, and spreads them out.
		for part := range arcsPerScan {
			first, end := part*sinks/arcsPerScan, (part+1)*sinks/arcsPerScan
			potentials := s.potentials[sources+first : sources+end]
			least, best := -s.potentials[source], -1
			for k, cost := range p.Costs[source*sinks+first:][:len(potentials)] {
				if reduced := int64(cost) - potentials[k]; reduced < least {
					least, best = reduced, first+k
				}
			}
			if best >= 0 {
				found[source*arcsPerScan+part] = arc{int32(source), int32(sources + best), p.Costs[source*sinks+best]}
			}
		}
	})
	var arcs []arc
	for _, a := range found {
		if a.sink > 0 {
			arcs = append(arcs, a)
		}
	}
	if len(arcs) == 0 {
		return nil
	}
	return append(arcs, listed...)
}

// MaxCost is the largest cost of a unit.
const MaxCost = math.MaxInt32
