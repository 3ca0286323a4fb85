// Package xlsx writes Excel workbooks.
package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/write/record"
)

// MaxRows is the most that a sheet holds, the header included.
const MaxRows = 1 << 20

// ErrTooManyRows is the refusal of a table that no sheet can hold.
var ErrTooManyRows = message.WithRemedy(fmt.Errorf("a workbook holds at most %s under its header", message.Count(MaxRows-1, "row")),
	"Write CSV or Parquet, or ask for fewer with --rows.")

// noDate is the earliest that a zip file can state.
var noDate = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

type writer struct {
	archive *zip.Writer
	sheet   *bufio.Writer
	fields  []record.Field
	letters []string
	rows    int
}

// NewWriter starts a workbook of one sheet. It holds no formula, author or time of writing.
func NewWriter(output io.Writer, fields []record.Field, about string) (record.Writer, error) {
	w := &writer{archive: zip.NewWriter(output)}
	w.archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.DefaultCompression) })
	for _, part := range append([]part{propertiesPart(about)}, fixedParts...) {
		content, err := w.archive.CreateHeader(&zip.FileHeader{Name: part.name, Method: zip.Deflate, Modified: noDate})
		if err == nil {
			_, err = io.WriteString(content, xmlHeader+part.text)
		}
		if err != nil {
			return nil, err
		}
		w.sheet = bufio.NewWriterSize(content, 1<<16) // the sheet comes last
	}
	var names [][]byte
	for j, field := range fields {
		// Too narrow a column would show a date as ####.
		const leastWidth, timeWidth, mostWidth = 12, 24, 60
		width := min(max(leastWidth, utf8.RuneCountInString(field.Name)+2), mostWidth)
		if field.Type == codec.Datetime {
			width = max(width, timeWidth)
		}
		fmt.Fprintf(w.sheet, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, j+1, width)
		names, w.letters = append(names, []byte(field.Name)), append(w.letters, columnLetters(j))
	}
	w.sheet.WriteString("</cols><sheetData>")
	w.fields = make([]record.Field, len(fields)) // names are text
	err := w.Write(names)
	w.fields = fields
	return w, err
}

func columnLetters(column int) string {
	if column < 26 {
		return string(rune('A' + column))
	}
	return columnLetters(column/26-1) + columnLetters(column%26)
}

func (w *writer) Write(cells [][]byte) error {
	w.rows++
	if w.rows > MaxRows {
		return ErrTooManyRows
	}
	var scratch [8]byte
	line := strconv.AppendInt(scratch[:0], int64(w.rows), 10)
	xml := append(append(append(w.sheet.AvailableBuffer(), `<row r="`...), line...), `">`...)
	isEmpty := true
	for j, cell := range cells {
		// A row of missing values gets one empty text, or it would be no row at all.
		isEmpty = isEmpty && len(cell) == 0
		if len(cell) > 0 || isEmpty && j == len(cells)-1 {
			xml = append(append(append(xml, `<c r="`...), w.letters[j]...), line...)
			xml = append(appendValue(xml, cell, w.fields[j].Storage), "</c>"...)
		}
	}
	_, err := w.sheet.Write(append(xml, "</row>"...))
	return err
}

// appendValue goes on from a cell's reference. What a spreadsheet would round or misdate
// is written as text.
func appendValue(xml, cell []byte, storage codec.Storage) []byte {
	switch {
	case len(cell) == 0:
	case storage.Boolean && string(cell) == "true":
		return append(xml, `" t="b"><v>1</v>`...)
	case storage.Boolean:
		return append(xml, `" t="b"><v>0</v>`...)
	case storage.Type == codec.Integer || storage.Type == codec.Number:
		if storage.Type == codec.Number && !storage.Exact || fitsFloat(cell) {
			return append(append(append(xml, `"><v>`...), cell...), "</v>"...)
		}
	case storage.Type == codec.Date || storage.Type == codec.Datetime:
		at, ok := spelling.ParseISO(cell)
		if days := spelling.Excel.Number(at); ok && days >= spelling.FirstExcelDay && at.Nanos%int32(time.Millisecond) == 0 {
			xml = append(append(append(xml, `" s="`...), timeStyle(storage)), `"><v>`...)
			return append(strconv.AppendFloat(xml, days, 'f', -1, 64), "</v>"...)
		}
	}
	xml = append(xml, `" s="`+string(textStyle)+`" t="inlineStr"><is><t xml:space="preserve">`...)
	return append(appendEscaped(xml, cell), "</t></is>"...)
}

func fitsFloat(cell []byte) bool {
	if len(cell) <= codec.FloatDigits {
		return true
	}
	number, ok := spelling.ParseDecimal(cell, spelling.Marks{Decimal: '.'}, nil)
	return ok && len(bytes.TrimRight(number.Digits, "0")) <= codec.FloatDigits
}

func timeStyle(storage codec.Storage) byte {
	switch {
	case storage.Type == codec.Date:
		return dateStyle
	case storage.Unit < time.Second:
		return millisecondStyle
	}
	return secondStyle
}

// escapeLike matches text that a reader would take for an escaped character.
var escapeLike = regexp.MustCompile(`^_x[0-9A-Fa-f]{4}`)

func appendEscaped(xml, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '&' || r == '<' || r == '>' || r == '\r':
			xml = append(strconv.AppendInt(append(xml, "&#"...), int64(r), 10), ';')
		case r < ' ' && r != '\t' && r != '\n' || r == 0xFFFE || r == 0xFFFF || r == '_' && escapeLike.Match(text):
			xml = fmt.Appendf(xml, "_x%04X_", r)
		default:
			xml = utf8.AppendRune(xml, r)
		}
		text = text[size:]
	}
	return xml
}

func (w *writer) Close() error {
	w.sheet.WriteString("</sheetData></worksheet>")
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.archive.Close()
}
