package count

import (
	"context"
	"slices"
	"sync"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/anchors"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// Cells implements Counter.
func (m *Memory) Cells(ctx context.Context, cells *anchors.Cells) (counts []int64, distance int64, err error) {
	if !slices.Equal(cells.Space, m.table.Schema.Domains()) {
		return nil, 0, ErrCells
	}
	counts = make([]int64, cells.Len())
	var adding sync.Mutex
	parallel.Each((m.table.Rows()+rows.PageRows-1)/rows.PageRows, func(page int) {
		row, pageCounts, pageDistance := make([]uint64, len(m.table.Columns)), make([]int64, len(counts)), int64(0)
		for i := page * rows.PageRows; i < min((page+1)*rows.PageRows, m.table.Rows()) && ctx.Err() == nil; i++ {
			for j := range row {
				row[j] = m.table.Columns[j].At(uint32(i))
			}
			cell, units := cells.Locate(row)
			pageCounts[cell]++
			pageDistance += units
		}
		adding.Lock()
		defer adding.Unlock()
		for cell, count := range pageCounts {
			counts[cell] += count
		}
		distance += pageDistance
	})
	return counts, distance, ctx.Err()
}
