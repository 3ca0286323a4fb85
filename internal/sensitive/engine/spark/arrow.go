package spark

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var errShape = errors.New("the result from Spark is damaged, or has a NULL or a column of an unexpected type")

// encodeList returns an Arrow stream with one row of one column, items.
func encodeList(list []int64) ([]byte, error) {
	builder := array.NewListBuilderWithField(memory.DefaultAllocator, arrow.Field{Name: "element", Type: arrow.PrimitiveTypes.Int64})
	builder.Append(true)
	builder.ValueBuilder().(*array.Int64Builder).AppendValues(list, nil)
	items := builder.NewArray()
	schema := arrow.NewSchema([]arrow.Field{{Name: "items", Type: items.DataType()}}, nil)

	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	err := errors.Join(writer.Write(array.NewRecordBatch(schema, []arrow.Array{items}, 1)), writer.Close())
	return stream.Bytes(), err
}

// decode hands over the batches of an Arrow stream, which must hold so many rows and no NULL.
func decode[Column arrow.Array](stream []byte, rows int64, each func(columns []Column, rows int) error) error {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return errShape
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		var columns []Column
		for _, untyped := range batch.Columns() {
			column, ok := untyped.(Column)
			if !ok || column.NullN() > 0 {
				return errShape
			}
			columns = append(columns, column)
		}
		if err := each(columns, int(batch.NumRows())); err != nil {
			return err
		}
		rows -= batch.NumRows()
	}
	if reader.Err() != nil || rows != 0 {
		return errShape
	}
	return nil
}
