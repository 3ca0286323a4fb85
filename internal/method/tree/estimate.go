package tree

import (
	"math"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A child within this many standard deviations of zero is taken to be empty.
// Higher clears more stray rows from empty space, and loses more real outliers.
const faintDeviations = 1.5

// minVariance keeps the weights finite when the budget is very large.
const minVariance = 1e-12

const leavesPerJob = 1 << 14

// estimate turns noisy counts, taken at any stages of a tree's growth, into a mass
// for every node. Masses are not negative, children add up to their parent, and
// the root has at least one row.
func estimate(shape *partition.Tree, faint float64, rounds ...curator.LeafCounts) []float64 {
	// Upwards, each node's own counts and its children's sum are averaged, each
	// weighted by its precision.
	means, variances := memory.Make[float64](shape.Len()), memory.Make[float64](shape.Len())
	observe := func(node partition.Node, value, variance float64) {
		if known := variances[node]; known > 0 {
			trust := known / (known + variance)
			value, variance = means[node]+trust*(value-means[node]), trust*variance
		}
		means[node], variances[node] = value, variance
	}
	for _, round := range rounds {
		parallel.Stretches(len(round.Leaves), leavesPerJob, func(first, end int) {
			for i := first; i < end; i++ {
				observe(round.Leaves[i], float64(round.Counts[i]), max(round.Variance, minVariance))
			}
		})
	}
	shape.Upwards(func(node, left, right partition.Node) {
		observe(node, means[left]+means[right], variances[left]+variances[right])
	})

	// Downwards, each mass replaces its node's mean, and is shared out to the
	// children. The less certain child takes more of the discrepancy.
	masses := means
	masses[partition.Root] = max(means[partition.Root], 1)
	shape.Downwards(func(node, left, right partition.Node) {
		mass, leeway := masses[node], variances[left]/(variances[left]+variances[right])
		share := max(0, min(means[left]+(mass-means[left]-means[right])*leeway, mass))
		switch rest, floor := mass-share, faint*math.Sqrt(leeway*variances[right]); {
		case share < rest && share < floor:
			share = 0
		case rest < share && rest < floor:
			share = mass
		}
		masses[left], masses[right] = share, mass-share
	})
	return masses
}
