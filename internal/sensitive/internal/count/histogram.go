package count

import (
	"runtime"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// maxHistogramCodes keeps a histogram in cache. Up to here, one pass over a column
// is far quicker than dividing its rows again at every level of a tree.
const maxHistogramCodes = 1 << 17

// A Histogram holds, for each code of a column and one more, the number of rows below it.
type Histogram []int64

// Accumulate makes a Histogram of a zero and then each code's count.
func Accumulate(counts []int64) Histogram {
	for code := 1; code < len(counts); code++ {
		counts[code] += counts[code-1]
	}
	return counts
}

func (m *Memory) histogram(column int) Histogram {
	if h, known := m.histograms[column]; known {
		return h
	}
	// Each core counts every so-many-th page on its own.
	size := m.table.Rows()
	parts := make([][]int64, min(runtime.GOMAXPROCS(0), 1+size/rows.PageRows))
	parallel.Each(len(parts), func(i int) {
		part := make([]int64, m.table.Schema.Columns[column].Last()+2)
		var buffer [rows.BatchRows]uint64
		for page := i * rows.PageRows; page < size; page += len(parts) * rows.PageRows {
			for row := page; row < min(page+rows.PageRows, size); row += len(buffer) {
				codes := buffer[:min(len(buffer), size-row)]
				m.table.Columns[column].Read(codes, row)
				for _, code := range codes {
					part[code+1]++
				}
			}
		}
		parts[i] = part
	})
	h := parts[0]
	for _, part := range parts[1:] {
		for code, count := range part {
			h[code] += count
		}
	}
	m.histograms[column] = Accumulate(h)
	return h
}

// Nodes counts cells of a tree over the histogram's column alone.
func (h Histogram) Nodes(tree *partition.Tree, nodes []partition.Node) []int64 {
	byNode := make([]int64, tree.Len())
	tree.VisitLeaves(func(at *partition.Cursor) {
		codes := at.Range(0)
		byNode[at.Node()] = h[codes.High+1] - h[codes.Low]
	})
	return OfLeaves(tree, byNode, nodes)
}

// OfLeaves returns the rows in some cells, given those in the leaves, by node.
func OfLeaves(tree *partition.Tree, byNode []int64, nodes []partition.Node) []int64 {
	partition.SumUp(tree, byNode)
	counts := make([]int64, len(nodes))
	for i, node := range nodes {
		counts[i] = byNode[node]
	}
	return counts
}
