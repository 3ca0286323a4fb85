package anchors

import (
	"container/heap"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/partition"
)

// Cells divide a space into boxes, each with an anchor: a point that stands for the
// rows in it. Every row lies in exactly one.
type Cells struct {
	Space
	cuts    []cut // a tree, with the root first
	anchors [][]uint64
	radii   []int64 // in units, from each anchor to its box's farthest point
}

type cut struct {
	column int
	first  uint64 // code of the right side
	left   int    // the right follows it; zero in a leaf
	cell   int    // of a leaf
}

// Len returns the number of cells.
func (c *Cells) Len() int { return len(c.anchors) }

// Radius returns, in units, the most that Locate can say for a row of a cell.
func (c *Cells) Radius(cell int) int64 { return c.radii[cell] }

// Between returns the distance between two anchors, in units. It is a metric.
func (c *Cells) Between(a, b int) int64 { return inUnits(c.Distance(c.anchors[a], c.anchors[b])) }

// Locate returns a row's cell, and its distance from the anchor in units.
func (c *Cells) Locate(row []uint64) (cell int, distance int64) {
	at := &c.cuts[0]
	for at.left != 0 {
		if row[at.column] < at.first {
			at = &c.cuts[at.left]
		} else {
			at = &c.cuts[at.left+1]
		}
	}
	return at.cell, min(inUnits(c.Distance(row, c.anchors[at.cell])), c.radii[at.cell])
}

// A box is a leaf while the cells are being built.
type box struct {
	node   int
	ranges []partition.Range
	rows   [][]uint64
	anchor []uint64
	radius float64
	// urgency is the rows' total distance from the anchor, or infinite if the box is
	// too large whatever it holds.
	urgency float64
}

type boxes []*box

func (b boxes) Len() int           { return len(b) }
func (b boxes) Less(i, j int) bool { return b[i].urgency > b[j].urgency }
func (b boxes) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }
func (b *boxes) Push(x any)        { *b = append(*b, x.(*box)) }
func (b *boxes) Pop() (last any) {
	*b, last = (*b)[:len(*b)-1], (*b)[len(*b)-1]
	return last
}

// maxRadiusShare of the diameter bounds every cell, also where there are no rows.
// A cell's radius adds to the sensitivity of a distance measured through it.
const maxRadiusShare = 0.1

// Around returns at most limit cells that are small where the given rows are many.
// The rows must be public, such as synthetic ones.
func (s Space) Around(rows [][]uint64, limit int) *Cells {
	c := &Cells{Space: s, cuts: []cut{{}}}
	var whole []partition.Range
	for _, domain := range s {
		whole = append(whole, partition.Range{High: domain.Last()})
	}
	open := boxes{s.newBox(0, whole, slices.Clone(rows))}
	for len(open) < limit && open[0].urgency > 0 {
		b := heap.Pop(&open).(*box)
		column, first := s.cutOf(b)
		c.cuts[b.node] = cut{column: column, first: first, left: len(c.cuts)}
		lefts := 0
		for i, row := range b.rows {
			if row[column] < first {
				b.rows[i], b.rows[lefts] = b.rows[lefts], row
				lefts++
			}
		}
		left, right := slices.Clone(b.ranges), b.ranges
		left[column].High, right[column].Low = first-1, first
		heap.Push(&open, s.newBox(len(c.cuts), left, b.rows[:lefts]))
		heap.Push(&open, s.newBox(len(c.cuts)+1, right, b.rows[lefts:]))
		c.cuts = append(c.cuts, cut{}, cut{})
	}
	for cell, b := range open {
		c.cuts[b.node].cell = cell
		c.anchors, c.radii = append(c.anchors, b.anchor), append(c.radii, inUnits(b.radius)+1)
	}
	return c
}

// newBox anchors a box at its rows' median, or at its middle if it has none.
func (s Space) newBox(node int, ranges []partition.Range, rows [][]uint64) *box {
	const enoughRows = 255 // for a median
	b := &box{node: node, ranges: ranges, rows: rows}
	for column, codes := range ranges {
		anchor := s.Middle(column, codes)
		if len(rows) > 0 {
			var sample []uint64
			for i := 0; i < len(rows); i += 1 + len(rows)/enoughRows {
				sample = append(sample, rows[i][column])
			}
			slices.Sort(sample)
			anchor = sample[len(sample)/2]
		}
		b.anchor, b.radius = append(b.anchor, anchor), math.Hypot(b.radius, s.Reach(column, anchor, codes))
	}
	if b.radius > maxRadiusShare*s.Diameter() {
		b.urgency = math.Inf(1)
		return b
	}
	for _, row := range rows {
		b.urgency += s.Distance(row, b.anchor)
	}
	return b
}

// cutOf halves a box that is too large along its longest side. Any other box is cut
// through the middle of its rows, along the column in which they spread most.
func (s Space) cutOf(b *box) (column int, first uint64) {
	var widest float64
	for j, codes := range b.ranges {
		width := s.Gap(j, codes.Low, codes.High)
		if !math.IsInf(b.urgency, 1) {
			codes, width = partition.Range{Low: b.anchor[j], High: b.anchor[j]}, 0
			for _, row := range b.rows {
				codes.Low, codes.High = min(codes.Low, row[j]), max(codes.High, row[j])
				width += s.Gap(j, row[j], b.anchor[j])
			}
		}
		if width > widest {
			widest, column, first = width, j, codes.High-(codes.High-codes.Low-1)/2
			if s[j].Ordered && codes.High > s[j].Top {
				first = s[j].Missing()
			}
		}
	}
	return column, first
}
