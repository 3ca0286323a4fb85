// Package transport solves the optimal transport problem exactly, in integers, by
// the network simplex method.
//
// Few of the arcs between sources and sinks ever carry anything. So the simplex
// works on a short list of promising arcs, and the whole cost matrix is scanned
// only to extend that list. The last scan finds no arc that would help, which
// proves the plan optimal.
package transport

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

// MaxCost is the largest cost of a unit.
const MaxCost = math.MaxInt32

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
	if vector.Sum(p.Supplies) != vector.Sum(p.Demands) || len(p.Costs) != len(p.Supplies)*len(p.Demands) {
		return nil, errors.New("transport: supplies and demands do not match")
	}
	s, err := p.optimal(ctx)
	if err != nil {
		return nil, err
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

func (p Problem) optimal(ctx context.Context) (*simplex, error) {
	arcs, err := p.firstGuess(ctx)
	if err != nil {
		return nil, err
	}
	s := newSimplex(p)
	for {
		if err := s.optimise(ctx, arcs); err != nil {
			return nil, err
		}
		arcs = p.promising(s, arcs)
		if len(arcs) == 0 {
			return s, nil
		}
	}
}

// Each scan adds up to arcsPerScan arcs for each source and each sink, and keeps as
// many old ones. More means fewer scans and slower pivots.
const arcsPerScan = 4

// promising returns the listed arcs that still look useful, and each node's most
// profitable ones. It returns none if no arc at all would lower the cost.
func (p Problem) promising(s *simplex, listed []arc) (arcs []arc) {
	sources, sinks := len(p.Supplies), len(p.Demands)
	var found [arcsPerScan][]arc
	// The best arc in each stretch of a row or column is good enough.
	parallel.Each(arcsPerScan, func(band int) {
		leastInto, bestInto := make([]int64, sinks), make([]int32, sinks)
		add := func(source, sink int) {
			found[band] = append(found[band], arc{source: int32(source), sink: int32(sources + sink), cost: p.Costs[source*sinks+sink]})
		}
		for source := band; source < sources; source += arcsPerScan {
			for part := range arcsPerScan {
				first, end := part*sinks/arcsPerScan, (part+1)*sinks/arcsPerScan
				potentials, into := s.potentials[sources+first:sources+end], leastInto[first:end]
				own, least, best := s.potentials[source], int64(0), 0
				for k, cost := range p.Costs[source*sinks+first:][:len(potentials)] {
					reduced := int64(cost) + own - potentials[k]
					if reduced < least {
						least, best = reduced, first+k
					}
					if reduced < into[k] {
						into[k], bestInto[first+k] = reduced, int32(source)
					}
				}
				if least < 0 {
					add(source, best)
				}
			}
		}
		for sink, least := range leastInto {
			if least < 0 {
				add(int(bestInto[sink]), sink)
			}
		}
	})
	arcs = slices.Concat(found[:]...)
	if len(arcs) == 0 {
		return nil
	}
	if keep := 2 * arcsPerScan * (sources + sinks); len(listed) > keep {
		slices.SortFunc(listed, func(a, b arc) int { return cmp.Compare(s.reducedCost(a), s.reducedCost(b)) })
		listed = listed[:keep]
	}
	return append(arcs, listed...)
}
