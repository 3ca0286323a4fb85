// Package jsonl writes JSON Lines.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/write/record"
)

type writer struct {
	output *bufio.Writer
	keys   [][]byte // each with the punctuation around it
	bare   []bool   // for a number or a boolean
}

// NewWriter returns a writer of one object for each record. A missing value is null.
func NewWriter(output io.Writer, fields []record.Field) record.Writer {
	w, before := &writer{output: bufio.NewWriterSize(output, 1<<16)}, "{"
	for _, field := range fields {
		w.keys, before = append(w.keys, append(appendString([]byte(before), []byte(field.Name)), ':')), ","
		w.bare = append(w.bare, field.Boolean || field.Type == codec.Integer || field.Type == codec.Number)
	}
	return w
}

func appendString(dst, text []byte) []byte {
	if bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == '\u2028' || r == '\u2029' }) {
		quoted, _ := json.Marshal(string(text)) // any string can be
		return append(dst, quoted...)
	}
	return append(append(append(dst, '"'), text...), '"')
}

func (w *writer) Write(cells [][]byte) error {
	line := w.output.AvailableBuffer()
	for j, cell := range cells {
		line = append(line, w.keys[j]...)
		switch {
		case len(cell) == 0:
			line = append(line, "null"...)
		case w.bare[j]:
			line = append(line, cell...)
		default:
			line = appendString(line, cell)
		}
	}
	_, err := w.output.Write(append(line, "}\n"...))
	return err
}

func (w *writer) Close() error { return w.output.Flush() }
