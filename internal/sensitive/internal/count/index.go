package count

import (
	"slices"
	"sync"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// An index keeps the rows of each cell of a tree side by side. As the tree grows
// it divides them further, in place, like a quicksort that stops at the leaves.
//
// A row's key has one bit for each step of the partition, saying which side of
// that cut the row is on. Keys can be thousands of bits long, so only the 64-bit
// word that a cell is cut in is held, and the next is fetched when needed.
type index struct {
	tree  *partition.Tree
	words []func() keyWord
	keys  []uint64
	rows  []uint32 // the row of each key; empty if keys are one word long
	spans []span   // by node
}

type span struct {
	start, end uint32
}

func (x *index) reset(t *rows.Table, tree *partition.Tree) {
	x.tree, x.words = tree, nil
	for first := 0; first < tree.NumSteps(); first += 64 {
		x.words = append(x.words, sync.OnceValue(func() keyWord { return newKeyWord(t, tree.Partition, first) }))
	}
	x.spans = append(x.spans[:0], span{0, uint32(t.Rows())})
	x.rows = x.rows[:0]
	if x.keys == nil {
		x.keys = memory.Make[uint64](t.Rows())
	}
	if len(x.words) == 0 {
		return
	}
	parallel.Each((t.Rows()+rows.PageRows-1)/rows.PageRows, func(page int) {
		first := page * rows.PageRows
		x.words[0]().ofRun(x.keys[first:min(first+rows.PageRows, t.Rows())], first)
	})
	if len(x.words) > 1 {
		x.rows = slices.Grow(x.rows, t.Rows())
		for row := range uint32(t.Rows()) {
			x.rows = append(x.rows, row)
		}
	}
}

// catchUp finds the spans of the nodes added since it last ran.
func (x *index) catchUp() {
	known := partition.Node(len(x.spans))
	if known == 1 && x.tree.StepOf(partition.Root) >= 64 { // a shift can skip the first steps
		x.fetch(x.spans[partition.Root], x.tree.StepOf(partition.Root)/64)
	}
	if x.tree.Len() > cap(x.spans) { // append would clear the new room on one core
		x.spans = append(memory.Make[span](max(x.tree.Len(), 2*len(x.spans)))[:0], x.spans...)
	}
	x.spans = x.spans[:x.tree.Len()]
	var grown []partition.Node
	for left := known; int(left) < x.tree.Len(); left += 2 {
		if parent := x.tree.Parent(left); parent < known {
			grown = append(grown, parent)
		}
	}
	const jobs = 256
	parallel.Stretches(len(grown), 1+len(grown)/jobs, func(first, end int) {
		for _, node := range grown[first:end] {
			x.divide(node)
		}
	})
}

func (x *index) divide(node partition.Node) {
	step := x.tree.StepOf(node)
	left, right := x.tree.Children(node)
	x.spans[left], x.spans[right] = x.halve(x.spans[node], step)
	for child := left; child <= right; child++ {
		if x.tree.IsAtom(child) {
			continue
		}
		if word := x.tree.StepOf(child) / 64; word != step/64 {
			x.fetch(x.spans[child], word)
		}
		if !x.tree.IsLeaf(child) {
			x.divide(child)
		}
	}
}

// halve divides rows by their side of a step's cut.
func (x *index) halve(whole span, step int) (left, right span) {
	var rows []uint32
	if len(x.rows) > 0 {
		rows = x.rows[whole.start:whole.end]
	}
	middle := whole.start + uint32(zerosFirst(x.keys[whole.start:whole.end], rows, uint(step%64)))
	return span{whole.start, middle}, span{middle, whole.end}
}

// fetch replaces some rows' keys with another word of them.
func (x *index) fetch(part span, word int) {
	x.words[word]().ofRows(x.keys[part.start:part.end], x.rows[part.start:part.end])
}

// counts returns the number of rows in each of some nodes that it has caught up with.
func (x *index) counts(nodes []partition.Node) []int64 {
	counts := memory.Make[int64](len(nodes))
	parallel.Stretches(len(nodes), 1<<14, func(first, end int) {
		for i := first; i < end; i++ {
			counts[i] = int64(x.spans[nodes[i]].end - x.spans[nodes[i]].start)
		}
	})
	return counts
}
