package count

import (
	"context"
	"math"
	"sync"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

func batches(count int) [][]float64 {
	list := make([][]float64, count)
	for i := range list {
		list[i] = make([]float64, rows.BatchRows)
	}
	return list
}

// eachBatch reads the scales' numbers for the rows from first up to end. A missing value is NaN.
func eachBatch(t *rows.Table, scales []view.Scale, first, end int, use func(size int, numbers [][]float64)) {
	var codes [rows.BatchRows]uint64
	numbers := batches(len(scales))
	for row := first; row < end; row += len(codes) {
		size := min(len(codes), end-row)
		for k, scale := range scales {
			t.Columns[scale.Column].Read(codes[:size], row)
			top, scaled := t.Schema.Columns[scale.Column].Top, numbers[k]
			for i, code := range codes[:size] {
				scaled[i] = scale.Of(float64(int64(code)))
				if code > top {
					scaled[i] = math.NaN()
				}
			}
		}
		use(size, numbers)
	}
}

// A formReader reads a form as if it were a column. It keeps its last stretch, which several binnings may want.
type formReader struct {
	table    *rows.Table
	form     *view.Form
	firstRow int
	codes    []uint64
}

// readerOf returns a form's reader from a list, to which it adds one if need be.
func readerOf(t *rows.Table, form *view.Form, readers *[]*formReader) *formReader {
	for _, reader := range *readers {
		if reader.form == form {
			return reader
		}
	}
	*readers = append(*readers, &formReader{table: t, form: form})
	return (*readers)[len(*readers)-1]
}

func (f *formReader) load(firstRow, size int) {
	f.firstRow, f.codes = firstRow, f.codes[:0]
	var sums [rows.BatchRows]float64
	eachBatch(f.table, f.form.Scales, firstRow, firstRow+size, func(size int, numbers [][]float64) {
		f.form.Sums(numbers, sums[:size])
		for i, sum := range sums[:size] {
			f.codes = append(f.codes, f.form.Code(numbers[0][i], sum))
		}
	})
}

func (f *formReader) Read(codes []uint64, row int) { copy(codes, f.codes[row-f.firstRow:]) }

// Scatter implements Counter, in one pass over the rows.
func (m *Memory) Scatter(ctx context.Context, scatter *view.Scatter) ([]int64, error) {
	if !scatter.Fits(m.table.Schema.Domains()) {
		return nil, ErrCells
	}
	totals := make([]int64, scatter.Size())
	var adding sync.Mutex
	parallel.Stretches(m.table.Rows(), stretchRows, func(first, end int) {
		if ctx.Err() != nil {
			return
		}
		sums, lines := make([]int64, len(totals)), batches(len(scatter.Lines))
		eachBatch(m.table, scatter.Scales, first, end, func(size int, numbers [][]float64) {
			for i, line := range scatter.Lines {
				lines[i] = lines[i][:size]
				line.Sums(numbers, lines[i])
			}
			scatter.Add(sums, lines)
		})
		adding.Lock()
		defer adding.Unlock()
		for i, sum := range sums {
			totals[i] += sum
		}
	})
	return totals, ctx.Err()
}
