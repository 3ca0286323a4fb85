package pushdown

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
)

// A countedTree is a tree that has been asked about. It has grown if its nodes outnumber its counts.
type countedTree struct {
	*partition.Tree
	byNode []int64
}

func (c *Counter) remember(tree *partition.Tree) *countedTree {
	place := slices.IndexFunc(c.trees, func(t *countedTree) bool { return t.Tree == tree })
	if place < 0 {
		place, c.trees = len(c.trees), append(c.trees, &countedTree{Tree: tree})
	}
	return c.trees[place]
}

func (c *Counter) histogramFor(tree *partition.Tree) count.Histogram {
	if tree.NumAxes() > 1 {
		return nil
	}
	return c.histograms[tree.Axis(0).Column]
}

// Nodes implements count.Counter. A pass counts the leaves of every tree that has grown since
// it was last counted, so trees that grow in step share their passes.
func (c *Counter) Nodes(ctx context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error) {
	if !count.Fits(c.Schema, tree.Partition) {
		return nil, count.ErrCells
	}
	if histogram := c.histogramFor(tree); histogram != nil {
		return histogram.Nodes(tree, nodes), ctx.Err()
	}
	asked := c.remember(tree)
	if len(asked.byNode) < tree.Len() {
		if err := c.countLeaves(ctx); err != nil {
			return nil, err
		}
	}
	return count.OfLeaves(tree, asked.byNode, nodes), ctx.Err()
}

func (c *Counter) countLeaves(ctx context.Context) error {
	var asked []tally
	b, grown := c.builder(), map[*countedTree][]stage{}
	for _, tree := range c.trees {
		if len(tree.byNode) == tree.Len() {
			continue
		}
		grown[tree] = stagesOf(tree.Tree)
		piece := b.F("$1", int64(0))
		for k, word := range keyWords(b, tree.Partition, len(grown[tree])) {
			starts := grown[tree][k].starts
			piece = b.Search(starts, b.F("$1 + $2", b.Shifted(piece, wordSteps), word))
			asked = append(asked, tally{piece, len(starts)})
		}
	}
	counts, err := c.tallies(ctx, b, c.rows(b), asked)
	if err != nil {
		return err
	}
	for _, tree := range c.trees {
		if grown[tree] != nil {
			tree.byNode = make([]int64, tree.Len())
		}
		for _, s := range grown[tree] {
			for piece, node := range s.nodes {
				if node != elsewhere {
					tree.byNode[node] = counts[0][piece]
				}
			}
			counts = counts[1:]
		}
	}
	return nil
}

// A stage finds a row's piece from one word of its key, and above that its piece of the stage
// before. A piece is a leaf, or a cell that a later word cuts, or the rows that an earlier stage placed.
type stage struct {
	starts []int64
	nodes  []partition.Node
}

const elsewhere partition.Node = -1

func (s *stage) add(start int64, node partition.Node) (piece int64) {
	if last := len(s.starts) - 1; last >= 0 && s.starts[last] == start {
		s.starts, s.nodes = s.starts[:last], s.nodes[:last]
	}
	s.starts, s.nodes = append(s.starts, start), append(s.nodes, node)
	return int64(len(s.starts) - 1)
}

func stagesOf(tree *partition.Tree) (stages []stage) {
	at := tree.Cursor()
	// The cursor's cell starts at start in stage k. Prefix is what its rows share there, before the step from.
	var descend func(k int, start, prefix int64, from int)
	descend = func(k int, start, prefix int64, from int) {
		if k == len(stages) {
			stages = append(stages, stage{[]int64{0}, []partition.Node{elsewhere}})
		}
		node := at.Node()
		if tree.IsLeaf(node) {
			stages[k].add(start, node)
			return
		}
		step := tree.StepOf(node)
		if step/wordSteps > k {
			piece := stages[k].add(start, node)
			descend(k+1, piece<<wordSteps, piece<<wordSteps, (k+1)*wordSteps)
			stages[k+1].add((piece+1)<<wordSteps, elsewhere)
			return
		}
		for skipped := from; skipped < step; skipped++ {
			if isRightOf(at, tree, skipped) {
				prefix |= stepBit(skipped)
			}
		}
		cut := at.Cut()
		back := at.Enter(cut, partition.Left)
		descend(k, start, prefix, step+1)
		at.Leave(back)
		back = at.Enter(cut, partition.Right)
		descend(k, prefix|stepBit(step), prefix|stepBit(step), step+1)
		at.Leave(back)
	}
	descend(0, 0, 0, 0)
	return stages
}

// isRightOf reports on which side a cell lies of a step that did not cut it.
func isRightOf(at *partition.Cursor, tree *partition.Tree, i int) bool {
	step := tree.Step(i)
	axis := tree.Axis(int(step.Axis))
	position, present := axis.Position(at.Range(int(step.Axis)).Low)
	if step.Bit == partition.Presence {
		return !present
	}
	return position>>(63-step.Bit)&1 == 1
}
