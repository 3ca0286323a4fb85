package count

import (
	"github.com/moraine/moraine/internal/partition"
	"github.com/moraine/moraine/internal/table"
)

// maxHistogramCodes keeps a histogram in cache. Up to here, one pass over a column
// is far quicker than dividing its rows again at every level of a tree.
const maxHistogramCodes = 1 << 17

// A histogram holds, for each code of a column, the number of rows below it.
type histogram []uint32

func (m *Memory) histogram(column int) histogram {
	if h, known := m.histograms[column]; known {
		return h
	}
	h := make(histogram, m.table.Schema.Columns[column].Last()+2)
	var buffer [table.BatchRows]uint64
	for row := 0; row < m.table.Rows(); row += len(buffer) {
		codes := buffer[:min(len(buffer), m.table.Rows()-row)]
		m.table.Columns[column].Read(codes, row)
		for _, code := range codes {
			h[code+1]++
		}
	}
	for code := 1; code < len(h); code++ {
		h[code] += h[code-1]
	}
	m.histograms[column] = h
	return h
}

// nodes counts cells of a tree over the histogram's column alone.
func (h histogram) nodes(tree *partition.Tree, nodes []partition.Node) []int64 {
	byNode := make([]int64, tree.Len())
	tree.VisitLeaves(func(at *partition.Cursor) {
		codes := at.Range(0)
		byNode[at.Node()] = int64(h[codes.High+1] - h[codes.Low])
	})
	partition.SumUp(tree, byNode)
	counts := make([]int64, len(nodes))
	for i, node := range nodes {
		counts[i] = byNode[node]
	}
	return counts
}
