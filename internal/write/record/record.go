// Package record is what the writers of all formats take: named fields, and cells of text.
package record

import (
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
)

// A Field is a column of an output.
type Field struct {
	Name string
	codec.Storage
}

// FieldsOf returns a schema's columns as fields.
func FieldsOf(s *schema.Schema) (fields []Field) {
	for _, column := range s.Columns {
		fields = append(fields, Field{column.Name, column.Storage()})
	}
	return fields
}

// A Writer writes a table in some format, in memory that does not grow with it.
type Writer interface {
	// Write adds a record. An empty cell is missing, and a number has a decimal point.
	// If the format has a type for times, they must be given as ISO 8601.
	Write(cells [][]byte) error
	// Close finishes the table, and leaves the stream under it open.
	Close() error
}

// A Buffer is cells that are spelled into one buffer, which is reused.
type Buffer struct {
	// Text holds the cells end to end. Append a cell to it, and hand the result to Add.
	Text  []byte
	ends  []int
	cells [][]byte
}

// Reset empties the record.
func (r *Buffer) Reset() { r.Text, r.ends = r.Text[:0], r.ends[:0] }

// Add takes what was appended to Text as the next cell.
func (r *Buffer) Add(longer []byte) { r.Text, r.ends = longer, append(r.ends, len(longer)) }

// Cells returns the cells, which are valid until Reset.
func (r *Buffer) Cells() [][]byte {
	r.cells = r.cells[:0]
	start := 0
	for _, end := range r.ends {
		r.cells, start = append(r.cells, r.Text[start:end]), end
	}
	return r.cells
}
