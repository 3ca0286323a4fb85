package partition

import (
	"reflect"
	"testing"

	"github.com/moraine/moraine/internal/codec"
)

// limbed returns a lopsided tree, in which some cuts are skipped and some cells are atoms.
func limbed(t *testing.T) *Tree {
	tree := NewTree(New([]codec.Domain{{Top: 2}, {Top: 700, Ordered: true, Nullable: true}, {Top: 40, Ordered: true}}))
	for tree.Len() < 2*leastLimbedNodes {
		var some []Node
		for _, leaf := range tree.Leaves() {
			if leaf%5 != 4 {
				some = append(some, leaf)
			}
		}
		tree.SplitEach(some)
	}
	if limbs := len(tree.Crown().Limbs); limbs < 100 {
		t.Fatalf("only %d limbs", limbs)
	}
	return tree
}

func boxOf(at *Cursor) [3]Range { return [3]Range{at.Range(0), at.Range(1), at.Range(2)} }

func TestWalksByLimbsMatchPlainOnes(t *testing.T) {
	tree := limbed(t)
	sums, depths := make([]int64, tree.Len()), make([]int, tree.Len())
	want := make([]int64, tree.Len())
	tree.Downwards(func(parent, left, right Node) { depths[left], depths[right] = depths[parent]+1, depths[parent]+1 })
	tree.VisitLeaves(func(at *Cursor) {
		leaf, depth := at.Node(), 0
		sums[leaf], want[leaf] = int64(leaf), int64(leaf)
		for n := leaf; n != Root; depth++ {
			n = tree.Parent(n)
			want[n] += int64(leaf)
		}
		if depths[leaf] != depth || boxOf(tree.CursorAt(leaf)) != boxOf(at) {
			t.Fatalf("leaf %d at depth %d has the depth %d and the box %v", leaf, depth, depths[leaf], boxOf(tree.CursorAt(leaf)))
		}
	})
	if SumUp(tree, sums); !reflect.DeepEqual(sums, want) {
		t.Error("the sums differ")
	}
}

func TestGrowingByLimbsMatchesGrowingInPlace(t *testing.T) {
	// Whether a cell splits depends on its box, and on the old leaf that it lies in.
	var grow func(at *Cursor, original func(Node) (Node, bool), levels int)
	grow = func(at *Cursor, original func(Node) (Node, bool), levels int) {
		if node, old := original(at.Node()); old {
			levels = int(node % 4)
		}
		if at.InLeaf() && (levels <= 0 || at.Range(1).Low%7 == 3 || !at.Split()) {
			return
		}
		cut := at.Cut()
		for _, side := range Sides {
			back := at.Enter(cut, side)
			grow(at, original, levels-1)
			at.Leave(back)
		}
	}
	got, want := limbed(t), limbed(t)
	size := want.Len()
	grow(want.Cursor(), func(n Node) (Node, bool) { return n, int(n) < size }, 0)
	got.GrowLimbs(func(at *Cursor, originals []Node) {
		grow(at, func(n Node) (Node, bool) { return originals[min(int(n), len(originals)-1)], int(n) < len(originals) }, 0)
	})
	if !reflect.DeepEqual(got, want) || want.Len() < size+1000 {
		t.Errorf("from %d nodes, got %d and want %d", size, got.Len(), want.Len())
	}
}
