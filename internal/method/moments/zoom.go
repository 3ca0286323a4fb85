package moments

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// zoomDeviations of a round's noise is the least that a cell must hold to be looked into.
const zoomDeviations = 3

// A zoom carries a fitted grid on as a tree, to find ties that no grid could afford.
type zoom struct {
	*study
	tree   *partition.Tree
	depth  int
	masses []float64 // by node, in rows
	newest []bool    // by node
}

func (s *study) newZoom(bins cells, depth int, shares []float64) *zoom {
	z := &zoom{study: s, tree: partition.NewTree(partition.New(s.schema.Domains())), depth: depth}
	z.tree.Reserve(len(shares))
	z.masses = make([]float64, 2*len(shares))
	z.refine(z.tree.Cursor(), func(at *partition.Cursor) {
		cell := 0
		for j, a := range bins {
			cell = cell*len(a.starts) + grid.Piece(a.starts, at.Range(s.columns[j]).Low)
		}
		z.masses[at.Node()] = shares[cell] * s.rows
	})
	z.newest = slices.Repeat([]bool{true}, z.tree.Len())
	return z
}

// refine splits a leaf down to the zoom's depth in every column, and visits the new leaves.
func (z *zoom) refine(at *partition.Cursor, visit func(*partition.Cursor)) {
	if z.tree.IsAtom(at.Node()) || int(z.tree.Step(z.tree.StepOf(at.Node())).Bit) >= z.depth || !at.Split() {
		visit(at)
		return
	}
	cut := at.Cut()
	for _, side := range partition.Sides {
		back := at.Enter(cut, side)
		z.refine(at, visit)
		at.Leave(back)
	}
}

// round halves each heavy cell of the last round along every column, counts the parts, and
// shares the cell's mass between them by those counts.
func (z *zoom) round(budget privacy.Budget) error {
	variance, err := curator.TableVariance(budget)
	if err != nil {
		return err
	}
	type parent struct {
		mass  float64
		parts []partition.Node
	}
	var parents []parent
	var leaves []partition.Node
	z.depth++
	heavy := func(node partition.Node) bool {
		return z.newest[node] && z.masses[node] >= zoomDeviations*math.Sqrt(variance) && !z.tree.IsAtom(node)
	}
	z.tree.VisitLeaves(func(at *partition.Cursor) {
		if heavy(at.Node()) {
			p := parent{mass: z.masses[at.Node()]}
			z.refine(at, func(part *partition.Cursor) { p.parts = append(p.parts, part.Node()) })
			parents, leaves = append(parents, p), append(leaves, p.parts...)
		}
	})
	slices.Sort(leaves)
	counts, err := z.curator.TableOf(z.ctx, z.tree, leaves, charge("zoom", budget))
	if err != nil {
		return err
	}
	z.masses, z.newest = append(z.masses, make([]float64, max(0, z.tree.Len()-len(z.masses)))...), make([]bool, z.tree.Len())
	for _, p := range parents {
		masses := make([]float64, len(p.parts))
		for i, part := range p.parts {
			place, _ := slices.BinarySearch(leaves, part)
			masses[i] = counts.Counts[place]
		}
		vector.Project(masses, p.mass)
		for i, part := range p.parts {
			z.masses[part], z.newest[part] = masses[i], true
		}
	}
	return nil
}
