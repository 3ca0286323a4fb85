// Package csv reads delimited text.
//
// The dialect comes from the header line alone, never
// from a row, so that no row can change how another is read.
package csv

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Limits on the input, far above real use.
const (
	MaxRecordBytes = records.MaxRecordBytes
	MaxFields      = 100_000
)

// A dialect is how one file separates fields and records.
type dialect struct {
	separator byte
	lineEnd   byte // '\n', with any '\r' before it, or '\r' alone
	mode      mode
}

// A mode says what becomes of a record that breaks RFC 4180.
type mode uint8

const (
	strict mode = iota // it is an error
	// lenient leaves its first line out, and goes on with the next.
	lenient
	// oneLine does so too, and ends every record at the line's end, even inside quotes.
	oneLine
)

// A flaw is what keeps a record from being read.
type flaw uint8

const (
	sound flaw = iota
	unclosedQuote
	textAfterQuote
	tooLong
)

func (f flaw) at(line int64) error {
	const quoting = `Close it, and write a quote inside quotes as two (""). With --sealed, such a line is left out instead.`
	switch f {
	case unclosedQuote:
		return message.WithRemedy(fmt.Errorf("line %d: a quoted field is never closed", line), quoting)
	case textAfterQuote:
		return message.WithRemedy(fmt.Errorf("line %d: a quoted field is not closed properly: text follows the next quote", line), quoting)
	}
	return message.WithRemedy(fmt.Errorf("line %d: the row is longer than %d MiB, or has more than %s", line, MaxRecordBytes>>20, message.Count(MaxFields, "field")),
		"Check that this is a CSV file, with the same line ends throughout.")
}

// A scanner splits text into records, following RFC 4180.
type scanner struct {
	dialect
	rest []byte
	line int64 // the number of the line that rest starts on

	fields    [][]byte // of the last record
	unescaped []byte
}

// next reads a record into s.fields. After a flaw, s.rest starts on the record's
// second line, and s.line is that of the flawed field.
func (s *scanner) next() flaw {
	s.fields, s.unescaped = s.fields[:0], s.unescaped[:0]
	text, at, firstLine := s.rest, 0, s.line
	if s.mode == oneLine {
		text, _, _ = bytes.Cut(text, []byte{s.lineEnd})
	}
	for len(s.fields) < MaxFields {
		var field []byte
		if at < len(text) && text[at] == '"' {
			var problem flaw
			field, at, problem = s.quoted(text, at)
			if problem != sound {
				return s.skipLine(problem)
			}
		} else {
			start := at
			at = s.fieldEnd(text, at)
			field = text[start:at]
			if s.line > firstLine && s.mode == lenient && bytes.IndexByte(field, '"') >= 0 && text[start-2] == '"' && (text[start-3] == s.separator || text[start-3] == s.lineEnd) {
				return s.skipLine(textAfterQuote) // a stray quote has paired with one that opens a field
			}
			if at == len(text) || text[at] != s.separator {
				for len(field) > 0 && field[len(field)-1] == '\r' {
					field = field[:len(field)-1]
				}
			}
		}
		s.fields = append(s.fields, field)
		if at > MaxRecordBytes {
			break
		}
		if at == len(text) || text[at] != s.separator {
			s.rest = s.rest[min(at+1, len(s.rest)):]
			s.line++
			return sound
		}
		at++
	}
	return s.skipLine(tooLong)
}

func (s *scanner) skipLine(problem flaw) flaw {
	_, s.rest, _ = bytes.Cut(s.rest, []byte{s.lineEnd})
	return problem
}

// fieldEnd finds the next separator or line end, eight bytes at a time.
func (s *scanner) fieldEnd(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	separators, lineEnds := ones*uint64(s.separator), ones*uint64(s.lineEnd)
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		a, b := word^separators, word^lineEnds
		if zeros := ((a-ones)&^a | (b-ones)&^b) & highs; zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
	for at < len(text) && text[at] != s.separator && text[at] != s.lineEnd {
		at++
	}
	return at
}

// quoted reads the field whose opening quote is at text[open], and returns the
// place of the separator or line end after it.
func (s *scanner) quoted(text []byte, open int) (field []byte, end int, problem flaw) {
	closing := closingQuote(text, open)
	if closing < 0 {
		return nil, 0, unclosedQuote
	}
	for end = closing + 1; end < len(text) && text[end] == '\r' && s.lineEnd == '\n'; {
		end++
	}
	if end < len(text) && text[end] != s.lineEnd && (text[end] != s.separator || end > closing+1) {
		return nil, 0, textAfterQuote
	}
	field = text[open+1 : closing]
	s.line += int64(bytes.Count(field, []byte{s.lineEnd}))
	if bytes.IndexByte(field, '"') < 0 {
		return field, end, sound
	}
	start := len(s.unescaped)
	for i := 0; i < len(field); i++ {
		s.unescaped = append(s.unescaped, field[i])
		if field[i] == '"' {
			i++
		}
	}
	return s.unescaped[start:], end, sound
}

// closingQuote returns the place of the quote that closes text[open], or -1.
func closingQuote(text []byte, open int) int {
	for at := open + 1; ; at += 2 {
		gap := bytes.IndexByte(text[at:], '"')
		if gap < 0 {
			return -1
		}
		at += gap
		if at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

// wholeRecords returns the length of the complete records that text starts with.
// It hops from quote to quote, so it is much faster than scanning them.
func (d dialect) wholeRecords(text []byte) (length int) {
	if d.mode == lenient && bytes.IndexByte(text, '"') >= 0 {
		return d.settledRecords(text)
	}
	for at := 0; ; at++ {
		unquoted := text[at:]
		gap := bytes.IndexByte(unquoted, '"')
		if d.mode == oneLine {
			gap = -1
		} else if gap >= 0 {
			unquoted = unquoted[:gap]
		}
		if last := bytes.LastIndexByte(unquoted, d.lineEnd); last >= 0 {
			length = at + last + 1
		}
		if gap < 0 {
			return length
		}
		at += gap
		if at == 0 || text[at-1] == d.separator || text[at-1] == d.lineEnd {
			at = closingQuote(text, at)
			if at < 0 {
				return length
			}
		}
	}
}

// settledRecords is wholeRecords where flawed lines are left out, which only scanning can tell.
// It stops at the first record that more text could make read otherwise.
func (d dialect) settledRecords(text []byte) (length int) {
	s := scanner{dialect: d, rest: text[:bytes.LastIndexByte(text, d.lineEnd)+1]}
	for end := len(s.rest); len(s.rest) > 0; length = end - len(s.rest) {
		if s.next() == unclosedQuote && len(text)-length <= MaxRecordBytes {
			break
		}
	}
	return length
}
