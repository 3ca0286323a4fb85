// Package parquet writes Parquet.
package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"time"

	library "github.com/parquet-go/parquet-go"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/write/record"
)

// cellsPerGroup bounds the memory of writing: a row group is held until it is whole.
const cellsPerGroup = 1 << 22

// rowsPerBatch are handed to the library at once.
const rowsPerBatch = 1 << 9

// A parser turns a cell's text into a value of its column.
type parser func(cell []byte) (library.Value, bool)

type writer struct {
	file    *library.GenericWriter[any]
	fields  []record.Field
	parsers []parser
	pending [][]library.Value // by column
	text    []byte            // that the pending values point into
	cells   int               // in the row group so far
}

// NewWriter starts a file. Every column may hold nulls, as those of most writers may.
func NewWriter(output io.Writer, fields []record.Field, about string) record.Writer {
	w := &writer{fields: fields, pending: make([][]library.Value, len(fields))}
	root := orderedGroup{Group: library.Group{}}
	for _, field := range fields {
		node, parse := columnFor(field.Storage)
		root.Group[field.Name] = library.Optional(node)
		root.fields = append(root.fields, library.Group{field.Name: library.Optional(node)}.Fields()...)
		w.parsers = append(w.parsers, parse)
	}
	w.file = library.NewGenericWriter[any](output, library.NewSchema("table", root), library.Compression(&library.Zstd), library.DataPageVersion(1))
	if about != "" {
		w.file.SetKeyValueMetadata("moraine", about)
	}
	return w
}

// orderedGroup keeps the columns' order, where the library's Group sorts them by name.
type orderedGroup struct {
	library.Group
	fields []library.Field
}

func (g orderedGroup) Fields() []library.Field { return g.fields }

func columnFor(storage codec.Storage) (library.Node, parser) {
	switch {
	case storage.Boolean:
		return library.Leaf(library.BooleanType), func(cell []byte) (library.Value, bool) {
			return library.BooleanValue(string(cell) == "true"), true
		}
	case storage.Type == codec.Integer:
		return library.Int(64), func(cell []byte) (library.Value, bool) {
			value, err := strconv.ParseInt(string(cell), 10, 64)
			return library.Int64Value(value), err == nil
		}
	case storage.Exact:
		const digits, width = 38, 16
		return library.Decimal(storage.Decimals, digits, library.FixedLenByteArrayType(width)), func(cell []byte) (library.Value, bool) {
			units, fit := spelling.Number(cell, spelling.Marks{Decimal: '.'}, -storage.Decimals)
			return library.FixedLenByteArrayValue(appendDecimal(make([]byte, 0, width), units)), fit == spelling.Exact
		}
	case storage.Type == codec.Number:
		return library.Leaf(library.DoubleType), func(cell []byte) (library.Value, bool) {
			value, err := strconv.ParseFloat(string(cell), 64)
			return library.DoubleValue(value), err == nil
		}
	case storage.Type == codec.Date:
		return library.Date(), func(cell []byte) (library.Value, bool) {
			days, ok := parseTime(cell, spelling.Day)
			return library.Int32Value(int32(days)), ok
		}
	case storage.Type == codec.Datetime:
		name, unit := timestampUnit(storage)
		return library.TimestampAdjusted(name, storage.Zoned), func(cell []byte) (library.Value, bool) {
			units, ok := parseTime(cell, unit)
			return library.Int64Value(units), ok
		}
	}
	return library.Encoded(library.String(), &library.RLEDictionary), nil
}

func appendDecimal(dst []byte, units int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(units>>63)), uint64(units))
}

func timestampUnit(storage codec.Storage) (library.TimeUnit, time.Duration) {
	if 0 < storage.Unit && storage.Unit < time.Microsecond {
		return library.Nanosecond, time.Nanosecond
	}
	return library.Microsecond, time.Microsecond
}

func errBeyondRange(column string) error {
	return message.WithRemedy(fmt.Errorf("column %.60q has a value beyond the range of its type in Parquet", column), "Write the table as CSV.")
}

func parseTime(cell []byte, unit time.Duration) (int64, bool) {
	at, ok := spelling.ParseISO(cell)
	units, fit := at.Units(unit)
	return units, ok && fit == spelling.Exact
}

func (w *writer) Write(cells [][]byte) error {
	for j, cell := range cells {
		value, level := library.Value{}, 1
		switch {
		case len(cell) == 0:
			level = 0
		case w.parsers[j] == nil:
			w.text = append(w.text, cell...)
			value = library.ByteArrayValue(w.text[len(w.text)-len(cell):])
		default:
			var ok bool
			value, ok = w.parsers[j](cell)
			if !ok {
				return errBeyondRange(w.fields[j].Name)
			}
		}
		w.pending[j] = append(w.pending[j], value.Level(0, level, j))
	}
	w.cells += len(cells)
	if len(w.pending[0]) < rowsPerBatch {
		return nil
	}
	if err := w.flush(); err != nil || w.cells < cellsPerGroup {
		return err
	}
	w.cells = 0
	return w.file.Flush()
}

func (w *writer) flush() error {
	for j, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.pending[j]); err != nil {
			return err
		}
		w.pending[j] = w.pending[j][:0]
	}
	w.text = w.text[:0]
	return nil
}

func (w *writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.Close()
}
