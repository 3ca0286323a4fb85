package tree

import (
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/query/partition"
)

// refine splits leaves, without reading the data, until the profiles expect at
// most grain rows in each, or an equal share among mostCells if that is more.
func refine(shape *partition.Tree, masses []float64, profiles []*measure.Profile, grain float64, mostCells int) {
	total := masses[partition.Root]
	grain = max(grain, 0.5, total/float64(mostCells))
	shape.Reserve(shape.NumLeaves() + int(2.5*total/grain))

	// Room for new leaves accrues with the mass that has been walked past, so that
	// a tree that fills up is coarser everywhere, not only at its right end.
	roomPerRow := float64(partition.MaxLeaves-shape.NumLeaves()) / total
	const headStart = 0.01

	shape.GrowLimbs(func(at *partition.Cursor, originals []partition.Node) {
		walker, limb, added, passed := measure.WalkerFrom(at, profiles), masses[originals[0]], 0.0, 0.0
		var visit func(expected float64)
		visit = func(expected float64) {
			if node := int(walker.Node()); node < len(originals) {
				expected = masses[originals[node]]
			}
			if walker.InLeaf() {
				allowed := roomPerRow * (headStart*limb + (1-headStart)*(passed+expected))
				if expected <= grain || added >= allowed || !walker.Split() {
					passed += expected
					return
				}
				added++
			}
			walker.Halves(func(_ partition.Side, share float64) { visit(expected * share) })
		}
		visit(limb)
	})
}
