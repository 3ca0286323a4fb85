package certificate

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/partition"
	"github.com/moraine/moraine/internal/space"
)

// The real noise is as likely as any of these simulations to be the worst. So each
// of the two maxima below falls short with probability 1/40, and both hold at 95%.
const simulations = 39

type lanes [simulations]float64

// Free bounds W1 from counts that were released already, so it costs nothing. They
// must be the raw counts of the measure's leaves, drawn after its tree was fixed.
//
// The real rows move to the middles of their leaves, then along the tree's edges,
// then out to the synthetic rows. The noisy counts give the cost of that but for the
// noise, whose effect is simulated.
func Free(s space.Space, m *measure.Tree, counts curator.LeafCounts, rows int64, seed uint64) *Certificate {
	shape := m.Shape()
	if shape.NumLeaves() != len(counts.Leaves) { // the counts were all too low to use
		return bounding(s, W1, false, 0, 0, 0)
	}
	w := freeWalk{
		space: s, shape: shape, cursor: shape.Cursor(), noise: newImitation(counts.Rate, seed, simulations*len(counts.Leaves)),
		noisy: make([]int64, shape.Len()), drawn: m.RowsByNode(rows, seed), squares: make([]float64, len(s)),
	}
	for i, leaf := range counts.Leaves {
		w.noisy[leaf] = counts.Counts[i]
	}
	partition.SumUp(shape, w.noisy)
	total := float64(w.noisy[partition.Root])
	w.perDrawn = total / float64(rows)
	for column := range s {
		w.measure(column)
	}
	var root lanes
	w.visit(0, 0, &root)
	for i, z := range root {
		w.slack[i] += w.longestPath * math.Abs(z)
	}
	return bounding(s, W1, false, w.outward/float64(rows), w.cost+slices.Max(w.slack[:]), total-slices.Max(root[:]))
}

type freeWalk struct {
	space        space.Space
	shape        *partition.Tree
	cursor       *partition.Cursor
	noise        *imitation
	noisy, drawn []int64   // by node
	perDrawn     float64   // noisy rows for each synthetic one
	squares      []float64 // by column, of the reach from the cell's middle

	cost        float64 // of moving the noisy counts
	outward     float64 // at most, of moving the synthetic rows to their leaves' middles
	slack       lanes   // what each simulated noise could hide
	longestPath float64
}

// measure updates the cell's reach along a column, and returns its middle.
func (w *freeWalk) measure(column int) uint64 {
	codes := w.cursor.Range(column)
	middle := w.space.Middle(column, codes)
	reach := w.space.Reach(column, middle, codes)
	w.squares[column] = reach * reach
	return middle
}

// visit adds the simulated noise in the cursor's cell to its parent's. The edge is the
// last of the path from the root.
func (w *freeWalk) visit(path, edge float64, parent *lanes) {
	var own lanes
	slack := &w.slack
	node := w.cursor.Node()
	if w.shape.IsLeaf(node) {
		var square float64
		for _, part := range w.squares {
			square += part
		}
		radius := math.Sqrt(square)
		w.cost, w.outward = w.cost+float64(w.noisy[node])*radius, w.outward+float64(w.drawn[node])*radius
		w.longestPath = max(w.longestPath, path)
		w.noise.fill(&own)
		for i := range own {
			slack[i] += edge*math.Abs(own[i]) - radius*own[i]
			parent[i] += own[i]
		}
		return
	}
	cut := w.cursor.Cut()
	column := cut.Axis()
	middle, square := w.measure(column), w.squares[column]
	for _, side := range partition.Sides {
		back := w.cursor.Enter(cut, side)
		child, length := w.cursor.Node(), w.space.Gap(column, middle, w.measure(column))
		w.cost += length * math.Abs(float64(w.noisy[child])-w.perDrawn*float64(w.drawn[child]))
		w.visit(path+length, length, &own)
		w.cursor.Leave(back)
	}
	w.squares[column] = square
	for i := range own {
		slack[i] += edge * math.Abs(own[i])
		parent[i] += own[i]
	}
}
