package write

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/write/record"
)

// WriteWeights writes a measure's cells: a point in each, its share, and its first and last values.
func (f Format) WriteWeights(ctx context.Context, output io.Writer, s *schema.Schema, cells measure.Weighted, seed uint64) error {
	var buffer record.Buffer
	return f.WriteRecords(output, weightsFields(record.FieldsOf(s)), func(put func([][]byte) error) (err error) {
		cells.Cells(seed, func(cell *measure.Cell) bool {
			buffer.Reset()
			for j, column := range s.Columns {
				f.addCell(&buffer, column, cell.Point[j])
			}
			buffer.Add(strconv.AppendFloat(buffer.Text, cell.Share, 'g', -1, 64))
			for j, column := range s.Columns {
				f.addCell(&buffer, column, cell.Ranges[j].Low)
				f.addCell(&buffer, column, cell.Ranges[j].High)
			}
			err = cmp.Or(put(buffer.Cells()), ctx.Err())
			return err == nil
		})
		return err
	})
}

func weightsFields(columns []record.Field) []record.Field {
	fields := slices.Clone(columns)
	add := func(name string, storage codec.Storage) {
		for slices.ContainsFunc(fields, func(field record.Field) bool { return field.Name == name }) {
			name = "_" + name
		}
		fields = append(fields, record.Field{Name: name, Storage: storage})
	}
	add("weight", codec.Storage{Type: codec.Number})
	for _, column := range columns {
		add(column.Name+"_from", column.Storage)
		add(column.Name+"_to", column.Storage)
	}
	return fields
}
