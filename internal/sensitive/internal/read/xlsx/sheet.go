package xlsx

import (
	"bytes"
	"math"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// maxColumns is the width of a sheet.
const maxColumns = 1 << 14

// A sheet is read from its top to its end.
type sheet struct {
	book          *workbook
	name          string
	tags          *tokenizer
	lastLine      int64
	width         int64 // what each row costs against the limit on unpacking, as its empty cells take memory too
	complete      bool  // the end of its rows was seen
	hiddenColumns [maxColumns]bool
	peeked        []row // read already, and to be returned first
}

// A row holds the cells that have a value, as the file has them.
type row struct {
	line   int64
	cells  []cell
	text   []byte
	flawed bool // its XML is broken outside any one cell
	hidden bool // by hand, or by a filter
}

type cell struct {
	column, style int
	kind          cellKind
	start, end    int // of its value, in the row's text
}

type cellKind uint8

const (
	number cellKind = iota
	shared
	inline
	boolean
	isoDate
	broken
)

func (b *workbook) openSheet(entry sheetEntry) (*sheet, error) {
	content, err := b.open(entry.part, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return &sheet{book: b, name: entry.name, tags: newTokenizer(content)}, nil
}

// next reads the next row that has a value, and reports false at the end.
//
// Rows that the file skips are never made up: one row far down would then add many.
func (s *sheet) next(r *row) (bool, error) {
	if len(s.peeked) > 0 {
		*r, s.peeked = s.peeked[0], s.peeked[1:]
		return true, nil
	}
	for t := s.tags; t.next(); { // past the rows too, for the checksum at the end
		switch {
		case string(t.name) == "sheetData":
			s.complete = t.closes || t.isEmpty
		case string(t.name) == "col" && !t.closes:
			s.readColumns()
			if s.book.allowance < 0 {
				return false, records.ErrOverpacked
			}
		case string(t.name) == "row" && !t.closes && !s.complete:
			s.readRow(r)
			if len(r.cells) > 0 || r.flawed {
				s.book.allowance -= s.width
				err := s.book.payForRepeats(r)
				return err == nil, err
			}
		}
	}
	if s.tags.err != nil || !s.complete {
		return false, errDamaged
	}
	return false, nil
}

// take reads the next rows, up to a limit, each into its own buffers.
func (s *sheet) take(limit int) (rows []row, err error) {
	for len(rows) < limit {
		var r row
		if more, err := s.next(&r); !more {
			return rows, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (b *workbook) payForRepeats(r *row) error {
	for _, c := range r.cells {
		if c.kind == shared {
			text, _ := b.strings.at(parseIndex(r.text[c.start:c.end]))
			b.allowance -= records.RepeatCost(text)
		}
	}
	if b.allowance < 0 {
		return records.ErrOverpacked
	}
	return nil
}

// hides reports whether an attribute hides a row or a column, or gives it no size.
func hides(name, value []byte, size string) bool {
	return string(name) == "hidden" && (string(value) == "1" || string(value) == "true") || string(name) == size && parseIndex(value) == 0
}

// readColumns notes which of a range of columns are hidden.
func (s *sheet) readColumns() {
	first, last, hidden := 1, 0, false
	for name, value := range s.tags.eachAttribute {
		if string(name) == "min" {
			first = max(1, parseIndex(value))
		} else if string(name) == "max" {
			last = min(parseIndex(value), maxColumns)
		}
		hidden = hidden || hides(name, value, "width")
	}
	for ; hidden && first <= last; first++ {
		s.hiddenColumns[first-1] = true
		s.book.allowance-- // so that many wide ranges cannot take long
	}
}

func (s *sheet) readRow(r *row) {
	t := s.tags
	s.lastLine++
	hidden := false
	for name, value := range t.eachAttribute {
		if string(name) == "r" {
			s.lastLine = int64(max(1, parseIndex(value)))
		}
		hidden = hidden || hides(name, value, "ht")
	}
	*r = row{line: s.lastLine, hidden: hidden, cells: r.cells[:0], text: r.text[:0]}
	if t.isEmpty {
		return
	}
	for column := -1; t.next(); {
		r.flawed = r.flawed || t.flawed
		switch string(t.name) {
		case "row", "sheetData":
			t.held = !t.closes || string(t.name) != "row"
			r.flawed = r.flawed || t.held
			return
		case "c":
			if !t.closes {
				column = r.readCell(t, column+1)
			}
		}
	}
}

// readCell returns the cell's column, which is at least the given one in a sound row.
func (r *row) readCell(t *tokenizer, least int) int {
	c := cell{column: least, start: len(r.text)}
	for name, value := range t.eachAttribute {
		switch string(name) {
		case "r":
			c.column = parseColumn(value)
		case "s":
			c.style = parseIndex(value)
		case "t":
			c.kind = kindOf(value)
		}
	}
	content := t.appendContent(r.text, "c")
	r.text, c.end = content.text, len(content.text)
	// A program that does not calculate leaves a formula without its result.
	if !content.sound || content.hasFormula && c.start == c.end && (c.kind != inline || !content.hasValue) {
		c.kind = broken
	}
	if c.column < least || c.column >= maxColumns || len(r.text) > records.MaxRecordBytes {
		r.flawed, r.text = true, r.text[:c.start]
		return least - 1
	}
	if c.start < c.end || c.kind == inline || c.kind == broken { // others only have a style
		r.cells = append(r.cells, c)
	}
	return c.column
}

func kindOf(attribute []byte) cellKind {
	switch string(attribute) {
	case "n":
		return number
	case "s":
		return shared
	case "inlineStr", "str", "e": // an error is its own text, such as #N/A
		return inline
	case "b":
		return boolean
	case "d":
		return isoDate
	}
	return broken
}

// parseIndex returns -1 for anything but a whole number from 0 on.
func parseIndex(text []byte) int {
	index, fit := spelling.PlainNumber(bytes.TrimSpace(text), 0, 0)
	if fit != spelling.Exact || index < 0 || index > math.MaxInt32 {
		return -1
	}
	return int(index)
}

// parseColumn reads the letters of a reference such as AB12.
func parseColumn(reference []byte) int {
	column := 0
	for _, c := range reference {
		if letter := c&^0x20 - 'A'; letter < 26 && column <= maxColumns {
			column = 26*column + int(letter) + 1
		}
	}
	return column - 1
}
