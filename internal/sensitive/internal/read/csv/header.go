package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// The header must end within these limits.
const (
	MaxHeaderLines = schema.MaxHeaderLines
	MaxHeaderBytes = 2 << 20
)

var separators = []byte{',', ';', '\t', '|'}

// A head is the start of a file, decoded, in which to look for the header.
type head struct {
	text []byte
	rest io.Reader // nil if text is the whole file
}

func readHead(input io.Reader) (*head, error) {
	text, err := io.ReadAll(io.LimitReader(input, MaxHeaderBytes))
	if len(text) < MaxHeaderBytes {
		input = nil
	}
	return &head{text: text, rest: input}, err
}

// from returns the file from an offset in the head on.
func (h *head) from(offset int) io.Reader {
	if h.rest == nil {
		return bytes.NewReader(h.text[offset:])
	}
	return io.MultiReader(bytes.NewReader(h.text[offset:]), h.rest)
}

// A header is one way to read one line as the names of the columns.
type header struct {
	dialect
	names          []string
	end            int // of the record, in the head
	line, nextLine int64
	balanced       bool // in its quotes, so not the tail of a quoted name
}

// declaresSeparator reports whether the line is Excel's "sep=;".
func (h header) declaresSeparator() bool { return records.Filled(h.names) == 1 && h.names[0] == "sep=" }

// headers yields, for each of the top lines, its reading with each separator.
func (h *head) headers(sealed bool) iter.Seq[[]header] {
	how := strict
	if sealed { // so that no row can close a quote of the header's
		how = oneLine
	}
	return func(yield func([]header) bool) {
		text := h.text
		for line := int64(1); line <= MaxHeaderLines && len(text) > 0; line++ {
			var readings []header
			for _, separator := range separators {
				s := scanner{dialect: dialect{separator: separator, mode: how}, rest: text, line: line}
				s.lineEnd, _ = firstLineEnd(text[s.skipQuoted(text):])
				if s.next() == sound && (len(s.rest) > 0 || h.rest == nil) {
					record := bytes.TrimRight(text[:len(text)-len(s.rest)], "\r\n")
					// Breaks of both kinds count, whichever the closing quote is followed by.
					breaks := bytes.Count(record, []byte("\n")) + bytes.Count(record, []byte("\r")) - bytes.Count(record, []byte("\r\n"))
					quotes := bytes.Count(record, []byte(`"`))
					readings = append(readings, header{s.dialect, records.CleanNames(s.fields), len(h.text) - len(s.rest), line, line + int64(breaks) + 1, quotes%2 == 0})
				}
			}
			slices.SortStableFunc(readings, func(a, b header) int { return len(b.names) - len(a.names) })
			if !yield(readings) {
				return
			}
			_, text = firstLineEnd(text)
		}
	}
}

// skipQuoted returns the place after the last quoted field of the first record, so
// that a line break inside a name is not taken for the file's line end.
func (d dialect) skipQuoted(text []byte) (after int) {
	for at := 0; at < len(text) && text[at] != '\r' && text[at] != '\n' && d.mode != oneLine; at++ {
		if text[at] == '"' && (at == 0 || text[at-1] == d.separator) {
			at = closingQuote(text, at)
			if at < 0 {
				break
			}
			after = at + 1
		}
	}
	return after
}

func firstLineEnd(text []byte) (lineEnd byte, after []byte) {
	at := bytes.IndexAny(text, "\r\n")
	if at < 0 {
		return '\n', nil
	}
	if after, ok := bytes.CutPrefix(bytes.TrimLeft(text[at:], "\r"), []byte("\n")); ok {
		return '\n', after
	}
	return '\r', text[at+1:]
}

// findHeader returns the first line that names all of the schema's columns.
func (h *head) findHeader(request records.Request) (header, error) {
	if request.IsDraft() {
		return h.guessHeader()
	}
	s, sealed := request.Schema, request.IsSealed()
	if s.HeaderLine > 0 || s.ListsNothing() {
		return h.headerAt(s, sealed)
	}
	fewest := s.Wanted()
	var nearest, wrapped header
	for readings := range h.headers(sealed) {
		for _, reading := range readings {
			if wrapped.names != nil && reading.line >= wrapped.nextLine {
				return wrapped, nil
			}
			// A header of several lines may be a title's stray quote, closed by a row.
			// It yields to a header of one line inside it.
			switch lacking, isWrapped := s.Unmatched(reading.names), reading.nextLine > reading.line+1; {
			case lacking == nil && !isWrapped && (wrapped.names == nil || reading.balanced):
				return reading, nil
			case lacking == nil && wrapped.names == nil:
				wrapped = reading
			case lacking != nil && len(lacking) < len(fewest):
				fewest, nearest = lacking, reading
			}
		}
		// A line too wide for a title may be a header that does not match. Rows would
		// follow, and under seal no row may decide the outcome or be taken for names.
		if sealed && slices.ContainsFunc(readings, func(r header) bool { return records.Filled(r.names) >= len(s.Columns) }) &&
			!slices.ContainsFunc(readings, header.declaresSeparator) {
			break
		}
	}
	if wrapped.names != nil && wrapped.nextLine <= MaxHeaderLines+1 {
		return wrapped, nil
	}
	// Any of these lines may be a row, so a sealed run says nothing about them.
	switch {
	case sealed:
		return header{}, message.WithRemedy(fmt.Errorf("no header names the columns %s", message.Names(s.Wanted())),
			"Check the schema's names. With --sealed, a title above the header must have fewer fields than the schema has columns, and JSON Lines must be named .jsonl.")
	case len(h.text) == 0:
		return header{}, errEmpty
	case !utf8.Valid(h.text[:nearest.end]) || nearest.names == nil && bytes.IndexByte(h.text, 0) < 0 && !utf8.Valid(bytes.SplitN(h.text, []byte("\n"), 2)[0]):
		return header{}, spelling.ErrNotUTF8("the header")
	case nearest.names != nil:
		return header{}, message.WithRemedy(fmt.Errorf("line %d: %w", nearest.line, s.ErrUnmatched(fewest)),
			"The header has %s.", message.Names(nearest.names))
	case bytes.IndexByte(h.text, 0) >= 0:
		return header{}, errNotText
	}
	return header{}, message.WithRemedy(
		fmt.Errorf("no header: none of the first %d lines (%d MiB) names the columns %s", MaxHeaderLines, MaxHeaderBytes>>20, message.Names(s.Wanted())),
		"Check the schema's names, and that commas, semicolons, tabs or bars separate the fields.")
}

// headerAt returns the line that was named, or else the first. Its separator is the one
// that gives the wanted names, or the most fields.
func (h *head) headerAt(s *schema.Schema, sealed bool) (header, error) {
	line, want := int64(0), max(1, s.HeaderLine)
	for readings := range h.headers(sealed) {
		line++
		if line == 1 && s.HeaderLine == 0 && slices.ContainsFunc(readings, header.declaresSeparator) {
			want++
		}
		if line < want {
			continue
		}
		for _, reading := range readings {
			if slices.ContainsFunc(reading.names, func(name string) bool { return strings.ContainsRune(name, 0) }) {
				return header{}, errNotText
			}
			if s.Unmatched(reading.names) == nil {
				return reading, nil
			}
		}
		break
	}
	if len(h.text) == 0 {
		return header{}, errEmpty
	}
	cause := fmt.Errorf("line %d cannot be read as a header", want)
	if len(s.Wanted()) > 0 {
		cause = fmt.Errorf("line %d is not a header that names the columns %s", want, message.Names(s.Wanted()))
	}
	return header{}, message.WithRemedy(cause, "Give the header's line as --header-line, and check the names.")
}

var (
	errEmpty   = message.WithRemedy(errors.New("the file is empty"), "A table needs at least a header line.")
	errNotText = message.WithRemedy(errors.New("the file is not text, or is UTF-16 without a byte-order mark"), "Save it as CSV in UTF-8, or add --encoding utf-16le.")
)

// chunks returns the records after a header.
func (h *head) chunks(after header) *chunker {
	size := chunkBytes
	if h.rest == nil {
		size = min(size, len(h.text)+1)
	}
	return &chunker{dialect: after.dialect, input: h.from(after.end), size: size, line: after.nextLine}
}
