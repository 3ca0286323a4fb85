package tree

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/anchors"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// maxFullDepth is that of the largest complete tree that PMM may use.
const maxFullDepth = 22

// fitPMM is the private measure mechanism: it counts every level of a tree whose depth
// follows from the number of rows, and shares each cell's mass between its halves.
// The seed only rounds those shares.
func fitPMM(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget, seed uint64) (result, error) {
	parts := budget.Split(2, 98)
	size, err := c.Size(ctx, privacy.Charge{Step: "row count", Budget: parts[0]})
	if err != nil {
		return result{}, err
	}
	p, dimensions := partition.New(s.Domains()), dimensionsOf(s)
	depth := min(maxFullDepth, p.NumSteps(), int(math.Ceil(math.Log2(max(2, parts[1].Epsilon.Float64()*size.Value)))))
	return descend(ctx, c, s, p, size, levelBudgets(parts[1], depth, (1-1/dimensions)/2), seed)
}

// fitPrunedPMM is PMM with a depth chosen privately: where most rows come to lie in thin
// cells. Data of a low dimension gets there late, and so is cut more finely.
func fitPrunedPMM(ctx context.Context, c *curator.Curator, s *schema.Schema, budget privacy.Budget, seed uint64) (result, error) {
	parts, epsilon := budget.Split(2, 8, 90), budget.Epsilon.Float64()
	size, err := c.Size(ctx, privacy.Charge{Step: "row count", Budget: parts[0]})
	if err != nil {
		return result{}, err
	}
	// A thin cell has about as few rows as a level's noise.
	rows, thin := max(2, size.Value), math.Ceil(16/epsilon)
	p, dimensions := partition.New(s.Domains()), dimensionsOf(s)
	deepest := min(p.NumSteps(), int(math.Ceil(dimensions*math.Log2(max(2, epsilon*rows)))))
	depth, err := c.Depth(ctx, p, int64(thin), int64(rows/2), deepest, privacy.Charge{Step: "tree depth", Budget: parts[1]})
	if err != nil {
		return result{}, err
	}
	// The data's own dimension is how fast the occupied cells multiplied on the way.
	own := max(1, min(dimensions*math.Log2(max(2, rows/(2*thin)))/float64(max(depth, 1)), dimensions))
	return descend(ctx, c, s, p, size, levelBudgets(parts[2], depth, (own-1)/(2*dimensions)), seed)
}

func dimensionsOf(s *schema.Schema) float64 {
	return float64(max(1, anchors.Space(s.Domains()).Varying()))
}

// levelBudgets gives levels 0 to depth shares that grow by 2^growth a level: deeper
// levels have more cells, and so more noise in all to keep down.
func levelBudgets(budget privacy.Budget, depth int, growth float64) []privacy.Budget {
	const deepestWeight, leastWeight = 1 << 24, 1 << 12
	weights := make([]int, depth+1)
	for level := range weights {
		weights[level] = max(leastWeight, int(deepestWeight*math.Exp2(growth*float64(level-depth))))
	}
	return budget.Split(weights...)
}

// descend counts level after level. It splits only cells that have mass: everything
// under the others would get none, so leaving them changes nothing but the time.
func descend(ctx context.Context, c *curator.Curator, s *schema.Schema, p *partition.Partition, size curator.Estimate, budgets []privacy.Budget, seed uint64) (result, error) {
	shape, random := partition.NewTree(p), rand.New(rand.NewPCG(seed, 2))
	var masses []float64
	var parents []partition.Node
	for level, budget := range budgets {
		first, cells := partition.Node(len(masses)), []partition.Node(nil)
		for node := first; int(node) < shape.Len(); node++ {
			cells, masses = append(cells, node), append(masses, 0)
		}
		noisy, err := c.CountsOf(ctx, shape, cells, privacy.Charge{Step: "level counts", Budget: budget})
		if err != nil {
			return result{}, err
		}
		clipped := func(node partition.Node) float64 { return float64(max(0, noisy.Counts[node-first])) }
		if level == 0 {
			// The root has the least budget of all levels, so the earlier count helps.
			var rows fitting.Total
			rows.Add(size.Value, 1, size.Variance())
			rows.Add(float64(noisy.Counts[0]), 1, noisy.Variance)
			masses[partition.Root] = max(1, math.Round(rows.Rows()))
		}
		for _, parent := range parents {
			if left, right := shape.Children(parent); !shape.IsLeaf(parent) {
				share := 0.5
				if both := clipped(left) + clipped(right); both > 0 {
					share = clipped(left) / both
				}
				masses[left] = min(math.Floor(masses[parent]*share+random.Float64()), masses[parent])
				masses[right] = masses[parent] - masses[left]
			}
		}
		parents = parents[:0]
		for _, node := range cells {
			if masses[node] > 0 && level+1 < len(budgets) {
				parents = append(parents, node)
			}
		}
		shape.SplitEach(parents)
	}
	return result{measure: measure.NewTree(shape, masses, measure.Uniform(s.Domains()...)), rows: masses[partition.Root]}, nil
}
