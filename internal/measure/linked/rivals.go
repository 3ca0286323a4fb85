package linked

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
)

// A step sees one row, so nothing in the steps holds a walk to the places where real rows are. A child with anchors draws
// several rival broods for each parent, and picks one with a chance in proportion to e^score. A brood's score is the mean,
// over its rows, of their values in every anchor.

// Rivals is the number of broods that a parent picks from. It is part of the release's format.
const Rivals = 8

// NewAnchor returns one over some of a view's columns, without values.
func (c *Child) NewAnchor(scope grid.Scope) Factor { return c.newFactor(scope, 1) }

// raiseBest is raise, for a child with anchors.
func (n *nursery) raiseBest(ctx context.Context, broods []brood) {
	anchors, total := n.drawers[0].Anchors, 0
	for _, b := range broods {
		total += len(b.codes)
	}
	n.spare = vector.Resize(n.spare, total)
	rivals, best := make([]brood, len(broods)), slices.Repeat([]float64{math.Inf(-1)}, len(broods))
	whole, scores := slices.Clone(broods), make([]float64, len(broods))
	for range Rivals {
		for i, free := 0, n.spare; i < len(rivals); i++ {
			rivals[i], free = brood{parent: whole[i].parent, codes: free[:len(whole[i].codes)]}, free[len(whole[i].codes):]
		}
		clear(scores)
		n.raise(ctx, rivals, func(i int, bins []uint16) {
			for k := range anchors {
				scores[i] += float64(anchors[k].Values[anchors[k].CellOf(bins)])
			}
		})
		for i, rival := range rivals {
			// The highest score plus Gumbel noise is such a pick.
			rows := max(1, len(rival.codes)/len(n.block.Table.View.Columns))
			if score := scores[i]/float64(rows) - math.Log(n.drawers[0].random.ExpFloat64()); score > best[i] {
				best[i], broods[i].codes = score, whole[i].codes[:copy(whole[i].codes, rival.codes)]
			}
		}
	}
}

// Rivals draws the rival broods of parents that have about so many rows in all. It returns each brood's top bins, one row's
// after another's. A parent's broods are together.
func (s *Stock) Rivals(ctx context.Context, c *Child, rows int) [][]uint16 {
	v, n := s.table.View, newNursery(c, s.random.Uint64())
	var parents [][]uint64
	for rows > 0 && len(parents) < len(s.parents) {
		parents = append(parents, s.parents[len(parents)])
		rows -= v.SizeIn(parents[len(parents)-1])
	}
	bins, broods := make([][]uint16, Rivals*len(parents)), make([]brood, len(parents))
	for rival := range Rivals {
		for i, parent := range parents {
			broods[i] = brood{parent: parent, codes: vector.Resize(broods[i].codes, v.SizeIn(parent)*len(v.Columns))}
		}
		n.raise(ctx, broods, func(i int, row []uint16) { bins[i*Rivals+rival] = append(bins[i*Rivals+rival], row...) })
	}
	return bins
}
