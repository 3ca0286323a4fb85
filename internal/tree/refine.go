package tree

import (
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/partition"
)

// refine splits leaves, without reading the data, until the profiles expect at
// most grain rows in each, or an equal share among mostCells if that is more.
func refine(shape *partition.Tree, masses []float64, profiles []*measure.Profile, grain float64, mostCells int) {
	total := masses[partition.Root]
	grain = max(grain, 0.5, total/float64(mostCells))
	shape.Reserve(shape.NumLeaves() + int(2*total/grain))

	// Room for new leaves accrues with the mass that has been walked past, so that
	// a tree that fills up is coarser everywhere, not only at its right end.
	room, added, passed := float64(partition.MaxLeaves-shape.NumLeaves()), 0.0, 0.0
	const headStart = 0.01

	walker, counted := measure.NewWalker(shape, profiles), partition.Node(shape.Len())
	var visit func(expected float64)
	visit = func(expected float64) {
		node := walker.Node()
		if node < counted {
			expected = masses[node]
		}
		if shape.IsLeaf(node) {
			allowed := room * (headStart + (1-headStart)*(passed+expected)/total)
			if expected <= grain || added >= allowed || !walker.Split() {
				passed += expected
				return
			}
			added++
		}
		walker.Halves(func(_ partition.Side, share float64) { visit(expected * share) })
	}
	visit(total)
}
