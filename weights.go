package moraine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/write/record"
)

// Weights writes the measure itself as a table: one row for each cell that has weight.
//
// A row holds a point drawn from the cell, in the table's own columns; the cell's
// share of the whole, as "weight"; and each column's first and last value in the
// cell, as "NAME_from" and "NAME_to". An added name that the table uses already
// gets underscores in front. The options' Rows must be zero.
func (r *Release) Weights(ctx context.Context, to Destination, options SampleOptions) error {
	cells, ok := r.release.Measure.(measure.Weighted)
	if !ok {
		return message.BadOption(fmt.Errorf("a release of the method %s has no list of weighted cells", r.release.Method), "Draw rows from it instead.")
	}
	if options.Rows != 0 {
		return message.BadOption(errors.New("the weights have one row for each cell, so their number cannot be chosen"), "Leave out --rows.")
	}
	out, err := output.ReserveTable(output.Destination(to), 0, r.file)
	if err != nil {
		return err
	}
	columns := r.release.Schema.Columns
	var buffer record.Buffer
	add := func(column *codec.Column, code uint64) {
		buffer.Text = out.Format.AppendCell(buffer.Text, column, code)
		buffer.EndCell()
	}
	putCells := func(put func([][]byte) error) (err error) {
		cells.Cells(options.seed(), func(cell *measure.Cell) bool {
			buffer.Reset()
			for j, column := range columns {
				add(column, cell.Point[j])
			}
			buffer.Text = strconv.AppendFloat(buffer.Text, cell.Share, 'g', -1, 64)
			buffer.EndCell()
			for j, column := range columns {
				add(column, cell.Ranges[j].Low)
				add(column, cell.Ranges[j].High)
			}
			err = cmp.Or(put(buffer.Cells()), ctx.Err())
			return err == nil
		})
		return err
	}
	return out.Write(func(w io.Writer) error {
		return out.Format.WriteRecords(w, weightsFields(record.FieldsOf(r.release.Schema)), putCells)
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
