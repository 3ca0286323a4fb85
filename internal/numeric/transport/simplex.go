package transport

import (
	"context"
	"math"
	"slices"
)

// An arc leads from a source to a sink. Sinks are numbered after the sources.
type arc struct {
	source, sink, cost int32
}

// A simplex holds a plan as a spanning tree, whose edges are the only arcs that may
// carry flow. The root is an extra node, through which everything flows at first,
// at a higher cost than any real arc's.
//
// An edge without flow always points towards the root. Keeping it so is what stops
// the method from going round in circles (Cunningham, 1976).
type simplex struct {
	nodes []node
	// potentials rise along every edge of the tree by its cost.
	potentials []int64
	// order lists the nodes depth first, so that a subtree is a run of it, and places
	// is its inverse.
	order, places []int32
	root          int32
	moved         []int32
}

type node struct {
	parent int32
	size   int32 // of its subtree
	flow   int64 // on the edge to its parent
	up     bool  // that edge points to the parent
}

func newSimplex(p Problem) *simplex {
	root := int32(len(p.Supplies) + len(p.Demands))
	s := &simplex{root: root, order: []int32{root}}
	var rootCost int64
	if len(p.Costs) > 0 {
		rootCost = int64(slices.Max(p.Costs)) + 1
	}
	for n, amount := range slices.Concat(p.Supplies, p.Demands) {
		isSource, potential := n < len(p.Supplies), rootCost
		if isSource {
			potential = 0
		}
		s.nodes, s.potentials = append(s.nodes, node{parent: root, size: 1, flow: amount, up: isSource}), append(s.potentials, potential)
		s.order, s.places = append(s.order, int32(n)), append(s.places, int32(n+1))
	}
	s.nodes, s.potentials, s.places = append(s.nodes, node{parent: -1, size: root + 1}), append(s.potentials, 0), append(s.places, 0)
	return s
}

// reducedCost is what sending one more unit along an arc would add to the total.
func (s *simplex) reducedCost(a arc) int64 {
	return int64(a.cost) + s.potentials[a.source] - s.potentials[a.sink]
}

// optimise pivots until none of the arcs would lower the cost. It takes the best arc
// of one block at a time, which is nearly as good as the best of all.
func (s *simplex) optimise(ctx context.Context, arcs []arc) error {
	block := max(10, int(math.Sqrt(float64(len(arcs)))))
	for next, idle, pivots := 0, 0, 0; idle < len(arcs); {
		stretch, least, best := arcs[next:min(next+block, len(arcs))], int64(0), arc{}
		for _, a := range stretch {
			if reduced := s.reducedCost(a); reduced < least {
				least, best = reduced, a
			}
		}
		next, idle = (next+len(stretch))%len(arcs), idle+len(stretch)
		if least < 0 {
			s.pivot(best, least)
			idle, pivots = 0, pivots+1
			if pivots%1024 == 0 && ctx.Err() != nil {
				break
			}
		}
	}
	return ctx.Err()
}

// pivot sends as much as possible round the cycle that an arc closes, and swaps the
// arc for the edge that this empties.
func (s *simplex) pivot(entering arc, reducedCost int64) {
	nodes := s.nodes
	// Climb from both ends to where they join. Flow falls on the edges that point up
	// on the source's side, and down on the sink's. Of equal ones, the last on the
	// way round from the join must leave.
	sourceSide, sinkSide := entering.source, entering.sink
	sourceLimit, sinkLimit := int64(math.MaxInt64), int64(math.MaxInt64)
	var sourceEdge, sinkEdge int32
	for sourceSide != sinkSide {
		if n := &nodes[sourceSide]; n.size < nodes[sinkSide].size {
			if n.up && n.flow < sourceLimit {
				sourceLimit, sourceEdge = n.flow, sourceSide
			}
			sourceSide = n.parent
		} else {
			n = &nodes[sinkSide]
			if !n.up && n.flow <= sinkLimit {
				sinkLimit, sinkEdge = n.flow, sinkSide
			}
			sinkSide = n.parent
		}
	}
	join, amount := sourceSide, min(sourceLimit, sinkLimit)
	leaving, inside, outside, shift := sinkEdge, entering.sink, entering.source, reducedCost
	if sourceLimit < sinkLimit {
		leaving, inside, outside, shift = sourceEdge, entering.source, entering.sink, -reducedCost
	}
	if amount > 0 {
		s.push(entering.source, join, -amount)
		s.push(entering.sink, join, amount)
	}

	size := nodes[leaving].size
	for n := nodes[leaving].parent; n != join; n = nodes[n].parent {
		nodes[n].size -= size
	}
	for n := outside; n != join; n = nodes[n].parent {
		nodes[n].size += size
	}
	from := s.places[leaving]
	s.rehang(leaving, inside, node{parent: outside, size: size, flow: amount, up: inside == entering.source})
	s.splice(from, s.places[outside])
	for _, n := range s.moved {
		s.potentials[n] += shift
	}
}

// push sends an amount from a node up to an ancestor.
func (s *simplex) push(from, to int32, amount int64) {
	for ; from != to; from = s.nodes[from].parent {
		if n := &s.nodes[from]; n.up {
			n.flow += amount
		} else {
			n.flow -= amount
		}
	}
}

// rehang turns the subtree of top over, so that newTop heads it, and lists it depth
// first in s.moved.
func (s *simplex) rehang(top, newTop int32, edge node) {
	s.moved = s.moved[:0]
	whole := edge.size
	doneFirst, doneEnd := s.places[newTop], s.places[newTop]
	for n := newTop; ; {
		// What lies under n, but for the part already listed.
		was, first := s.nodes[n], s.places[n]
		s.moved = append(append(s.moved, s.order[first:doneFirst]...), s.order[doneEnd:first+was.size]...)
		s.nodes[n] = edge
		if n == top {
			return
		}
		edge = node{parent: n, size: whole - was.size, flow: was.flow, up: !was.up}
		n, doneFirst, doneEnd = was.parent, first, first+was.size
	}
}

// splice puts s.moved, which was at from in the order, just after a place.
func (s *simplex) splice(from, after int32) {
	size := int32(len(s.moved))
	first, end := after+1, from+size
	if after < from {
		copy(s.order[first+size:], s.order[first:from])
		copy(s.order[first:], s.moved)
	} else {
		first, end = from, after+1
		copy(s.order[from:], s.order[from+size:end])
		copy(s.order[end-size:], s.moved)
	}
	for i, n := range s.order[first:end] {
		s.places[n] = first + int32(i)
	}
}
