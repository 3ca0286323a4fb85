package tree

import (
	"math"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/partition"
)

// A child within this many standard deviations of zero is taken to be empty.
// Higher clears more stray rows from empty space, and loses more real outliers.
const faintDeviations = 1.5

// minVariance keeps the weights finite when the budget is very large.
const minVariance = 1e-12

// estimate turns noisy counts, taken at any stages of a tree's growth, into a mass
// for every node. Masses are not negative, children add up to their parent, and
// the root has at least one row.
func estimate(shape *partition.Tree, faint float64, rounds ...curator.LeafCounts) []float64 {
	// Upwards, each node's own counts and its children's sum are averaged, each
	// weighted by its precision.
	means, variances := make([]float64, shape.Len()), make([]float64, shape.Len())
	observe := func(node partition.Node, value, variance float64) {
		if known := variances[node]; known > 0 {
			trust := known / (known + variance)
			value, variance = means[node]+trust*(value-means[node]), trust*variance
		}
		means[node], variances[node] = value, variance
	}
	for _, round := range rounds {
		for i, leaf := range round.Leaves {
			observe(leaf, float64(round.Counts[i]), max(round.Variance, minVariance))
		}
	}
	for node := partition.Node(shape.Len() - 1); node >= partition.Root; node-- {
		if !shape.IsLeaf(node) {
			left, right := shape.Children(node)
			observe(node, means[left]+means[right], variances[left]+variances[right])
		}
	}

	// Downwards, each mass replaces its node's mean, and is shared out to the
	// children. The less certain child takes more of the discrepancy.
	masses := means
	masses[partition.Root] = max(means[partition.Root], 1)
	for node := range partition.Node(shape.Len()) {
		if shape.IsLeaf(node) {
			continue
		}
		left, right := shape.Children(node)
		mass, leeway := masses[node], variances[left]/(variances[left]+variances[right])
		share := max(0, min(means[left]+(mass-means[left]-means[right])*leeway, mass))
		switch rest, floor := mass-share, faint*math.Sqrt(leeway*variances[right]); {
		case share < rest && share < floor:
			share = 0
		case rest < share && rest < floor:
			share = mass
		}
		masses[left], masses[right] = share, mass-share
	}
	return masses
}
