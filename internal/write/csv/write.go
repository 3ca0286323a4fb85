// Package csv writes delimited text.
package csv

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/write/record"
)

// A CodeWriter writes rows of codes as RFC 4180 text in UTF-8, with Unix line ends.
type CodeWriter struct {
	output    io.Writer
	columns   []speller
	separator byte
	buffers   sync.Pool // of *[]byte, kept from one Write to the next
}

// A speller writes one column's cells.
type speller struct {
	column *codec.Column
	// cells holds every code's text, for a column with few enough codes.
	cells [][]byte
	// short holds them too, if they all fit.
	short []shortCell
	// bare is set if no cell needs quotes.
	bare bool
}

// A shortCell is a text, with its length in the last byte. Copying it whole takes no call.
type shortCell [16]byte

func (c *shortCell) length() int { return int(c[len(c)-1]) }

func shortened(cells [][]byte) []shortCell {
	short := make([]shortCell, len(cells))
	for code, cell := range cells {
		const last = len(shortCell{}) - 1
		if len(cell) > last {
			return nil
		}
		short[code][last] = byte(copy(short[code][:], cell))
	}
	return short
}

// maxListedCodes keeps a column's table of cells quick to build and in cache.
const maxListedCodes = 1 << 13

// NewCodeWriter returns a CodeWriter of the given number of rows, which only guides how
// much it prepares.
func NewCodeWriter(output io.Writer, s *schema.Schema, separator byte, rows int64) *CodeWriter {
	w := &CodeWriter{output: output, separator: separator}
	w.buffers.New = func() any { return new([]byte) }
	for _, column := range s.Columns {
		// The values of an ordered column all have the same punctuation.
		first := column.Append(nil, 0)
		spell := speller{column: column, bare: column.Ordered && len(first) == len(quoteFrom(first, 0))}
		if column.Last() < uint64(min(rows, maxListedCodes)) {
			listed := make([][]byte, column.Last()+1)
			for code := range listed {
				listed[code] = spell.append(nil, uint64(code))
			}
			spell.cells, spell.short = listed, shortened(listed)
		}
		w.columns = append(w.columns, spell)
	}
	return w
}

func (s *speller) append(dst []byte, code uint64) []byte {
	if s.cells != nil {
		return append(dst, s.cells[code]...)
	}
	start := len(dst)
	dst = s.column.Append(dst, code)
	if s.bare {
		return dst
	}
	return quoteFrom(dst, start)
}

// needsQuotes marks the separators that a reader might look for, not only ours.
var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true, '|': true}

// quoteFrom puts the cell that starts at dst[start] in quotes, if it needs them, and marks a formula as text.
func quoteFrom(dst []byte, start int) []byte {
	if len(dst) > start && !isAlphanumeric(dst[start]) && spelling.IsFormula(string(dst[start:])) {
		dst = slices.Insert(dst, start, spelling.TextMark)
	}
	for _, c := range dst[start:] {
		if needsQuotes[c] {
			escaped := bytes.ReplaceAll(dst[start:], []byte(`"`), []byte(`""`)) // a copy
			return append(append(append(dst[:start], '"'), escaped...), '"')
		}
	}
	return dst
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// endRecord turns the separator after the last cell of the record that starts at
// dst[start] into a line end.
func endRecord(dst []byte, start int) []byte {
	if len(dst) == start+1 { // other readers would skip a blank line
		return append(dst[:start], "\"\"\n"...)
	}
	dst[len(dst)-1] = '\n'
	return dst
}

// AppendRecord spells a record of text cells, such as a header.
func AppendRecord(dst []byte, cells []string) []byte { return appendRecord(dst, cells, ',') }

func appendRecord[Cell string | []byte](dst []byte, cells []Cell, separator byte) []byte {
	start := len(dst)
	for _, cell := range cells {
		dst = append(quoteFrom(append(dst, cell...), len(dst)), separator)
	}
	return endRecord(dst, start)
}

// A recordWriter writes records of text, where a CodeWriter writes codes.
type recordWriter struct {
	output    *bufio.Writer
	separator byte
}

// NewWriter writes the header, and returns a writer of the records under it.
func NewWriter(output io.Writer, fields []record.Field, separator byte) record.Writer {
	w := recordWriter{bufio.NewWriterSize(output, 1<<16), separator}
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	w.output.Write(appendRecord(nil, names, separator)) // a failure stays, for the next call to report
	return w
}

func (w recordWriter) Write(cells [][]byte) error {
	_, err := w.output.Write(appendRecord(w.output.AvailableBuffer(), cells, w.separator))
	return err
}

func (w recordWriter) Close() error { return w.output.Flush() }

type writeJob struct {
	codes []uint64
	text  *[]byte
}

// Write writes rows, given as one row's codes after another's, on all cores.
func (w *CodeWriter) Write(ctx context.Context, codes []uint64) error {
	const cellsPerJob = 1 << 15
	step := max(1, cellsPerJob/len(w.columns)) * len(w.columns)
	return parallel.Stream(ctx,
		func(job *writeJob) (bool, error) {
			n := min(step, len(codes))
			job.codes, codes = codes[:n], codes[n:]
			return n > 0, nil
		},
		func(job *writeJob) {
			job.text = w.buffers.Get().(*[]byte)
			*job.text = w.appendRows((*job.text)[:0], job.codes)
		},
		func(job *writeJob) error {
			defer w.buffers.Put(job.text)
			_, err := w.output.Write(*job.text)
			return err
		})
}

func (w *CodeWriter) appendRows(dst []byte, codes []uint64) []byte {
	columns, separator := w.columns, w.separator
	for ; len(codes) > 0; codes = codes[len(columns):] {
		start := len(dst)
		for j, code := range codes[:len(columns)] {
			if short, at := columns[j].short, len(dst); code < uint64(len(short)) && at+len(shortCell{}) <= cap(dst) {
				*(*shortCell)(dst[at : at+len(shortCell{})]) = short[code]
				dst = dst[:at+short[code].length()]
			} else {
				dst = columns[j].append(dst, code)
			}
			dst = append(dst, separator)
		}
		dst = endRecord(dst, start)
	}
	return dst
}
