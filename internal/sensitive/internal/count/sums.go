package count

import (
	"context"
	"sync"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/feature"
)

// Sums implements Counter, in one pass over the rows.
func (m *Memory) Sums(ctx context.Context, shape feature.Rowwise) ([]feature.Sum, error) {
	columns, totals := shape.Columns(), make([]feature.Sum, shape.Scale().Size)
	var adding sync.Mutex
	parallel.Stretches(m.table.Rows(), feature.StretchRows, func(first, end int) {
		if ctx.Err() != nil {
			return
		}
		sums, coordinates := make([]int64, len(totals)), make([]float64, len(columns)*feature.BatchRows)
		var buffer [feature.BatchRows]uint64
		for row := first; row < end; row += len(buffer) {
			codes := buffer[:min(len(buffer), end-row)]
			for j, column := range columns {
				m.table.Columns[column].Read(codes, row)
				top := m.table.Schema.Columns[column].Top
				for i, code := range codes {
					coordinates[j*len(buffer)+i] = feature.Coordinate(code, top)
				}
			}
			shape.Add(sums, coordinates, len(codes))
		}
		adding.Lock()
		defer adding.Unlock()
		for i, sum := range sums {
			totals[i] = totals[i].Plus(feature.SumOf(sum))
		}
	})
	return totals, ctx.Err()
}
