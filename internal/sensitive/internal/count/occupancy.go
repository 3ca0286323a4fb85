package count

import (
	"context"

	"github.com/moraine/moraine/internal/query/partition"
)

// Occupancy implements Counter.
func (m *Memory) Occupancy(ctx context.Context, p *partition.Partition, limit int64, steps int) ([]int64, error) {
	if !Fits(m.table.Schema, p) || steps > p.NumSteps() {
		return nil, ErrCells
	}
	x := &m.index
	x.reset(m.table, partition.NewTree(p))
	x.tree = nil // its keys are about to be divided without a tree to show for it

	// A cell within the limit adds the same at every later step, so it is left there.
	settled, full := make([]int64, steps+1), make([]int64, steps+1)
	var visit func(whole span, step int)
	visit = func(whole span, step int) {
		if rows := int64(whole.end - whole.start); rows <= limit {
			settled[step] += rows
			return
		}
		full[step] += limit
		if step == steps || ctx.Err() != nil {
			return
		}
		if step > 0 && step%64 == 0 {
			x.fetch(whole, step/64)
		}
		left, right := x.halve(whole, step)
		visit(left, step+1)
		visit(right, step+1)
	}
	visit(x.spans[partition.Root], 0)
	var earlier int64
	for step, rows := range settled {
		earlier += rows
		full[step] += earlier
	}
	return full[1:], ctx.Err()
}
