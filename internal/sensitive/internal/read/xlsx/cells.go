package xlsx

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A speller turns rows into records of a fixed width. It ignores cells beyond that.
type speller struct {
	book   *workbook
	styles []spelling.Style
	used   []bool
	// idFields are read without styles or leading zeros, which would give a person several ids.
	idFields []int
	cells    [][]byte
	text     []byte
}

// newSpeller returns one for a table without a schema, for which no cell is needed.
func (b *workbook) newSpeller(width int) *speller {
	return &speller{book: b, styles: make([]spelling.Style, width), used: make([]bool, width)}
}

// spell returns a row's cells, valid until the next call. It reports false if a used one
// cannot be read, and returns none if the row only has cells beside the table.
func (s *speller) spell(r *row) (cells [][]byte, ok bool) {
	width := len(s.styles)
	if r.flawed || r.cells[0].column >= width {
		return nil, !r.flawed
	}
	s.cells, s.text = slices.Grow(s.cells[:0], width)[:width], s.text[:0]
	clear(s.cells)
	for _, c := range r.cells {
		if c.column >= width {
			break
		}
		s.cells[c.column], ok = s.spellCell(c, r.text[c.start:c.end])
		if !ok && s.used[c.column] {
			return nil, false
		}
		if !slices.Contains(s.idFields, c.column) {
			continue
		}
		if id := records.PersonIn(s.cells[c.column]); len(id) > 0 && len(bytes.Trim(id, "0123456789")) == 0 {
			s.cells[c.column] = id[min(len(id)-len(bytes.TrimLeft(id, "0")), len(id)-1):]
		}
	}
	return s.cells, true
}

func (s *speller) spellCell(c cell, value []byte) ([]byte, bool) {
	start, style := len(s.text), s.styles[c.column]
	switch c.kind {
	case inline:
		return value, true
	case shared:
		return s.book.strings.at(parseIndex(value))
	case boolean:
		s.text = strconv.AppendBool(s.text, isTrue(string(value)))
	case isoDate:
		at, ok := spelling.ParseISO(value)
		if !ok {
			return value, true // a time of day
		}
		s.text = appendMoment(s.text, at, false, style)
	case number:
		var format numberFormat
		if !slices.Contains(s.idFields, c.column) && 0 <= c.style && c.style < len(s.book.formats) {
			format = s.book.formats[c.style]
		}
		s.text = s.book.appendNumber(s.text, bytes.TrimSpace(value), format, style)
	default:
		return nil, false
	}
	return s.text[start:], true
}

func (b *workbook) appendNumber(dst, value []byte, format numberFormat, style spelling.Style) []byte {
	if !format.date && !format.clock && !bytes.ContainsFunc(value, func(r rune) bool { return r < '0' || r > '9' }) {
		for range format.digits - len(value) {
			dst = append(dst, '0')
		}
		return append(dst, value...) // not by way of a float, which would lose digits
	}
	float, err := strconv.ParseFloat(string(value), 64)
	if err != nil {
		return append(dst, value...)
	}
	// A cell that shows only the time may still hold a date.
	const longestDuration = 366 // days
	if format.clock && !format.date && (float < longestDuration || format.elapsed && float < 1e9) {
		return spelling.AppendClock(dst, spelling.MomentAt(int64(math.Round(max(-1, float)*86400e3)), time.Millisecond))
	}
	if !format.date && !format.clock {
		return style.AppendFloat(dst, float, 64)
	}
	if at, ok := b.serial.Moment(float); ok {
		return appendMoment(dst, at, format.clock, style)
	}
	return append(dst, "infinity"...)
}

func appendMoment(dst []byte, at spelling.Moment, showsClock bool, style spelling.Style) []byte {
	if days, _ := at.Units(spelling.Day); !showsClock && spelling.MomentAt(days, spelling.Day) == at {
		return style.AppendDate(dst, at)
	}
	return style.AppendMoment(dst, at)
}
