package linked

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/measure/ruled"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/schema"
)

// A Stock simulates rows of one table's view as the real ones were chosen: one of each person's, by lots.
// It holds synthetic parents, each with the chance that the lot falls among its children.
type Stock struct {
	table   *schema.Table
	parents [][]uint64
	next    int
	// each is the number of rows that a family gives. It is more than one if families are long, and so slow to draw.
	each   int
	random *rand.Rand
	codes  []uint64
}

// Stock returns enough for so many rows. The table's ancestors must have their models.
func (m *Model) Stock(ctx context.Context, t *schema.Table, rows int) (*Stock, error) {
	const mostBatches, enoughCodes, rowsPerDraw = 8, 1 << 24, 8
	s, roots, total := &Stock{table: t, random: rand.New(rand.NewPCG(0, 0))}, ruled.Rows{Model: m.Network, Schema: m.Schema}, 0
	for batch, codes := uint64(0), 0; batch < mostBatches && codes < enoughCodes && len(s.parents) < rows; batch++ {
		chosen, seen := make([][]uint64, rows), make([]int, rows)
		err := m.families(ctx, t.Parent.Lineage(), roots, int64(rows), batch, func(b *Block) error {
			codes += b.Len() * len(b.Table.View.Columns)
			for i := 0; i < b.Len() && b.Table == t.Parent; i++ {
				top, at := b.Above(i, 0)
				person, size := int(top.Before)+at, t.View.SizeIn(b.Row(i))
				seen[person] += size
				if size > 0 && s.random.IntN(seen[person]) < size {
					chosen[person] = append(chosen[person][:0], b.Row(i)...)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		s.parents = append(s.parents, slices.DeleteFunc(chosen, func(parent []uint64) bool { return parent == nil })...)
	}
	if len(s.parents) == 0 { // the table has next to no rows, so any parent will do
		s.parents = [][]uint64{make([]uint64, len(t.Parent.View.Columns))}
		s.parents[0][t.View.Size] = 1 - t.View.Fewest
	}
	for _, parent := range s.parents {
		total += t.View.SizeIn(parent)
	}
	s.each = 1 + total/len(s.parents)/rowsPerDraw/2
	return s, nil
}

// Rows simulates so many rows with a model of the table, and returns one's codes after another's. Only their contexts are set.
func (s *Stock) Rows(ctx context.Context, c *Child, rows int) []uint64 {
	v, n := s.table.View, newNursery(c, s.random.Uint64())
	width := len(v.Columns)
	simulated := make([]uint64, 0, (rows+s.each)*width)
	for len(simulated) < rows*width {
		broods, places := s.plant(rows - len(simulated)/width)
		n.raise(ctx, broods, nil)
		for i, place := range places {
			b, previous := broods[i/s.each], []uint64(nil)
			if before := min(place*width, len(b.codes)); before > 0 && ctx.Err() == nil {
				previous = b.codes[before-width : before]
			}
			simulated = simulated[:len(simulated)+width]
			v.FillContext(simulated[len(simulated)-width:], b.parent, previous)
		}
	}
	return simulated[:rows*width]
}

// plant draws places in the next parents' families, and makes room for the siblings before them.
func (s *Stock) plant(mostRows int) (broods []brood, places []int) {
	v, total := s.table.View, 0
	var lengths []int
	for len(places) < mostRows && total < blockCodes {
		parent := s.parents[s.next%len(s.parents)]
		s.next++
		for range s.each {
			places = append(places, s.random.IntN(v.SizeIn(parent)))
		}
		length := slices.Max(places[len(places)-s.each:]) * len(v.Columns)
		broods, lengths, total = append(broods, brood{parent: parent}), append(lengths, length), total+length
	}
	s.codes = vector.Resize(s.codes, total)
	for i, free := 0, s.codes; i < len(broods); i++ {
		broods[i].codes, free = free[:lengths[i]], free[lengths[i]:]
	}
	return broods, places
}
