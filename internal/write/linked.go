package write

import (
	"context"
	"io"

	"github.com/moraine/moraine/internal/measure/linked"
	"github.com/moraine/moraine/internal/schema"
)

// WriteLinked writes some of a linked schema's Files, each to its output, from one draw of so many roots.
func (f Format) WriteLinked(ctx context.Context, s *schema.Schema, tables []*schema.Table, outputs []io.Writer, roots int64, draw func(visit func(*linked.Block) error) error) error {
	puts := make([]func([]uint64) error, len(s.Tables))
	// Each file is begun inside the one before, so that all are open while the families are drawn.
	var begin func(i int) error
	begin = func(i int) error {
		if i == len(tables) {
			var codes []uint64
			return draw(func(b *linked.Block) error {
				if puts[b.Table.Index] == nil || b.Len() == 0 {
					return nil
				}
				codes = AppendWritten(codes[:0], b)
				return puts[b.Table.Index](codes)
			})
		}
		written, err := s.WrittenOf(tables[i])
		if err != nil {
			return err
		}
		return f.WriteCodes(ctx, outputs[i], written, roots, func(put func([]uint64) error) error {
			puts[tables[i].Index] = put
			return begin(i + 1)
		})
	}
	return begin(0)
}

// AppendWritten adds a block's rows as its table's header has them. A key is the number of its row in its table.
func AppendWritten(codes []uint64, b *linked.Block) []uint64 {
	for row := range b.Len() {
		for _, field := range b.Table.Header {
			owner, at := b.Above(row, field.Table)
			if field.Column == schema.KeyColumn {
				codes = append(codes, uint64(owner.Before)+uint64(at))
			} else {
				codes = append(codes, owner.Row(at)[owner.Table.View.Declared[field.Column]])
			}
		}
	}
	return codes
}
