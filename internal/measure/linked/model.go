package linked

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/schema"
)

// A Model is a distribution over families. As a measure.Measure it is that of the root's view.
type Model struct {
	*measure.Network
	Schema *schema.Schema
	// Children has the model of each table, by its index. The root's is nil.
	Children []*Child
}

// A Block is rows of one table's view, with siblings together. It is valid until the next block of that table.
type Block struct {
	Table *schema.Table
	// Parent is the block of their parents, and Parents holds each row's place in it.
	Parent  *Block
	Parents []int
	// Before is the number of the table's rows in earlier blocks.
	Before int64
	codes  []uint64
}

// Len returns the number of rows.
func (b *Block) Len() int { return len(b.Parents) }

// Row returns one's codes.
func (b *Block) Row(i int) []uint64 {
	width := len(b.Table.View.Columns)
	return b.codes[i*width:][:width:width]
}

// Above returns the block of an ancestor's table, or the block itself, and a row's ancestor in it.
func (b *Block) Above(row, table int) (*Block, int) {
	for b.Table.Index != table {
		b, row = b.Parent, b.Parents[row]
	}
	return b, row
}

// blockCodes bounds a block, unless one family alone is larger.
const blockCodes = 1 << 21

// Families draws so many roots from a sampler of the root's view, and all below them. It shows visit every block, parents first.
// The same seed gives the same rows, on any number of cores.
func (m *Model) Families(ctx context.Context, roots measure.Sampler, rows int64, seed uint64, visit func(*Block) error) error {
	return m.families(ctx, m.Schema.Tables, roots, rows, seed, visit)
}

func (m *Model) families(ctx context.Context, wanted []*schema.Table, roots measure.Sampler, rows int64, seed uint64, visit func(*Block) error) error {
	nurseries := make([]*nursery, len(m.Children))
	var descend func(*Block) error
	descend = func(parents *Block) error {
		if err := visit(parents); err != nil {
			return err
		}
		for _, t := range parents.Table.Children {
			if !slices.Contains(wanted, t) {
				continue
			} else if nurseries[t.Index] == nil {
				nurseries[t.Index] = newNursery(m.Children[t.Index], seed)
			}
			for next := 0; next < parents.Len(); {
				var block *Block
				block, next = nurseries[t.Index].nextBlock(ctx, parents, next)
				if err := ctx.Err(); err != nil {
					return err
				} else if err := descend(block); err != nil {
					return err
				}
			}
		}
		return nil
	}
	block := &Block{Table: m.Schema.Tables[0]}
	return roots.Sample(ctx, rows, seed, func(codes []uint64) error {
		block.Before += int64(block.Len())
		block.codes, block.Parents = codes, vector.Resize(block.Parents, len(codes)/len(block.Table.View.Columns))
		return descend(block)
	})
}

// A nursery draws the families of one table.
type nursery struct {
	// There are always two, so that the rows do not depend on the machine.
	drawers [2]*drawer
	block   Block
	broods  []brood
	spare   []uint64
}

// A brood is the first rows of one parent.
type brood struct {
	parent []uint64
	codes  []uint64
}

func newNursery(c *Child, seed uint64) *nursery {
	n := &nursery{block: Block{Table: c.table}}
	for lane := range n.drawers {
		n.drawers[lane] = newDrawer(c, seed, uint64(2*c.table.Index+lane))
	}
	return n
}

// nextBlock draws the children of some parents from a first one on, and returns the parent after those.
func (n *nursery) nextBlock(ctx context.Context, parents *Block, first int) (_ *Block, end int) {
	b, v := &n.block, n.block.Table.View
	width, rows := len(v.Columns), 0
	for end = first; end < parents.Len() && rows*width < blockCodes; end++ {
		rows += v.SizeIn(parents.Row(end))
	}
	b.codes, n.broods = vector.Resize(b.codes, rows*width), n.broods[:0]
	for parent, free := first, b.codes; parent < end; parent++ {
		size := v.SizeIn(parents.Row(parent)) * width
		n.broods, free = append(n.broods, brood{parent: parents.Row(parent), codes: free[:size]}), free[size:]
	}
	if n.drawers[0].Anchors == nil {
		n.raise(ctx, n.broods, nil)
	} else {
		n.raiseBest(ctx, n.broods)
	}

	b.Parent, b.Before, b.Parents = parents, b.Before+int64(b.Len()), b.Parents[:0]
	spare := make([]uint64, width)
	for i, brood := range n.broods {
		start := b.Len()
		copy(b.codes[start*width:], brood.codes) // which closes the gap after a brood that ended early
		for range len(brood.codes) / width {
			b.Parents = append(b.Parents, first+i)
		}
		if !v.IsSequence() {
			n.drawers[0].random.Shuffle(b.Len()-start, func(x, y int) {
				copy(spare, b.Row(start+x))
				copy(b.Row(start+x), b.Row(start+y))
				copy(b.Row(start+y), spare)
			})
		}
	}
	return b, end
}

// raise fills in broods: all the first rows, then all the second rows, and so on. It shortens one for which the rules leave no next row.
// Seen, if set, is shown each row's top bins, from several goroutines but from one for each brood.
func (n *nursery) raise(ctx context.Context, broods []brood, seen func(brood int, bins []uint16)) {
	const fewFamilies = 32
	v := n.block.Table.View
	width := len(v.Columns)
	parallel.Each(len(n.drawers), func(lane int) {
		d, growing := n.drawers[lane], []int(nil)
		for i := lane * len(broods) / 2; i < (lane+1)*len(broods)/2; i++ {
			growing = append(growing, i)
		}
		for at := 0; len(growing) > 0 && ctx.Err() == nil; at += width {
			growing = slices.DeleteFunc(growing, func(i int) bool { return len(broods[i].codes) <= at })
			d.isEven = len(growing) >= fewFamilies
			for _, i := range growing {
				b, previous := &broods[i], []uint64(nil)
				if at > 0 {
					previous = b.codes[at-width : at]
				}
				v.FillContext(b.codes[at:at+width], b.parent, previous)
				if !d.complete(b.codes[at : at+width]) {
					b.codes = b.codes[:at]
				} else if seen != nil {
					seen(i, d.bins)
				}
			}
		}
	})
}
