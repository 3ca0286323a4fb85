package write

import (
	"context"
	"io"
	"slices"

	"github.com/moraine/moraine/internal/measure/linked"
	"github.com/moraine/moraine/internal/schema"
)

// WriteTables is WriteCodes for several tables at once, each to its output. Put takes a table's place among them.
func (f Format) WriteTables(ctx context.Context, outputs []io.Writer, schemas []*schema.Schema, rows int64, fill func(put func(table int, codes []uint64) error) error) error {
	var puts []func([]uint64) error
	// Each is begun inside the one before, so that all are open while the rows are drawn.
	var begin func() error
	begin = func() error {
		if len(puts) == len(schemas) {
			return fill(func(table int, codes []uint64) error { return puts[table](codes) })
		}
		return f.WriteCodes(ctx, outputs[len(puts)], schemas[len(puts)], rows, func(put func([]uint64) error) error {
			puts = append(puts, put)
			return begin()
		})
	}
	return begin()
}

// AppendWritten adds a block's rows as its table's header has them. A key is the number of its row in its table, after
// so many rows of earlier draws.
func AppendWritten(codes []uint64, b *linked.Block, earlier []int64) []uint64 {
	for row := range b.Len() {
		for _, field := range b.Table.Header {
			owner, at := b.Above(row, field.Table)
			if field.Column == schema.KeyColumn {
				codes = append(codes, uint64(earlier[field.Table]+owner.Before)+uint64(at))
			} else {
				codes = append(codes, owner.Row(at)[owner.Table.View.Declared[field.Column]])
			}
		}
	}
	return codes
}

// AppendNumbered adds rows of some width, each after one more code.
func AppendNumbered(numbered, codes []uint64, width int, code uint64) []uint64 {
	for row := range slices.Chunk(codes, width) {
		numbered = append(append(numbered, code), row...)
	}
	return numbered
}
