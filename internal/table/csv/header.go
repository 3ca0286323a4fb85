package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"golang.org/x/text/encoding/unicode"

	"github.com/moraine/moraine/internal/advice"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// The header must end within these limits.
const (
	MaxHeaderLines = 50
	MaxHeaderBytes = 2 << 20
)

var separators = []byte{',', ';', '\t', '|'}

// A head is the start of a file, decoded, in which to look for the header.
type head struct {
	text []byte
	rest io.Reader // nil if text is the whole file
}

// signatures name files that are not text by their first bytes.
var signatures = []struct{ prefix, kind string }{
	{"\x1f\x8b", "gzip"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\xfd7zXZ\x00", "xz"}, {"PAR1\x15", "Parquet"},
	{"PK\x03\x04", "a zip archive or Excel workbook"}, {"\xd0\xcf\x11\xe0", "an Excel workbook"},
	{"\xff\xfe\x00\x00", "UTF-32"}, {"\x00\x00\xfe\xff", "UTF-32"},
}

func readHead(input io.Reader) (*head, error) {
	h := &head{rest: input}
	if err := h.fill(); err != nil {
		return nil, err
	}
	for _, signature := range signatures {
		if bytes.HasPrefix(h.text, []byte(signature.prefix)) {
			return nil, advice.With(fmt.Errorf("the file is %s, not CSV that Moraine can read", signature.kind), "Unpack it, or save it as CSV in UTF-8.")
		}
	}
	if bytes.HasPrefix(h.text, []byte("\xff\xfe")) || bytes.HasPrefix(h.text, []byte("\xfe\xff")) {
		h.rest = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(h.from(0))
		if err := h.fill(); err != nil {
			return nil, err
		}
	}
	h.text = bytes.TrimPrefix(h.text, []byte("\ufeff"))
	return h, nil
}

func (h *head) fill() (err error) {
	if h.text, err = io.ReadAll(io.LimitReader(h.rest, MaxHeaderBytes)); len(h.text) < MaxHeaderBytes {
		h.rest = nil
	}
	return err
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
	names    []string
	end      int // of the line, in the head
	nextLine int64
}

// headers yields, for each of the top lines, its reading with each separator.
func (h *head) headers(oneLine bool) iter.Seq[[]header] {
	return func(yield func([]header) bool) {
		text := h.text
		for line := int64(1); line <= MaxHeaderLines && len(text) > 0; line++ {
			lineEnd, after := firstLineEnd(text)
			var readings []header
			for _, separator := range separators {
				s := scanner{dialect: dialect{separator, lineEnd, oneLine}, rest: text, line: line}
				if s.next() == sound && (len(s.rest) > 0 || h.rest == nil) {
					readings = append(readings, header{s.dialect, table.CleanNames(s.fields), len(h.text) - len(s.rest), s.line})
				}
			}
			slices.SortStableFunc(readings, func(a, b header) int { return len(b.names) - len(a.names) })
			if !yield(readings) {
				return
			}
			text = after
		}
	}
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
func (h *head) findHeader(s *schema.Schema, sealed bool) (header, error) {
	fewest := s.Names()
	var nearest header
	for readings := range h.headers(sealed) {
		for _, reading := range readings {
			lacking := s.Unmatched(reading.names)
			if lacking == nil {
				return reading, nil
			}
			if len(lacking) < len(fewest) {
				fewest, nearest = lacking, reading
			}
		}
	}
	// Any of these lines may be a row, so a sealed run says nothing about them.
	switch {
	case sealed:
	case len(h.text) == 0:
		return header{}, errEmpty
	case nearest.names != nil:
		return header{}, advice.With(fmt.Errorf("line %d: %w", nearest.nextLine-1, schema.ErrUnmatched(fewest)),
			"The header has %s.", advice.Names(nearest.names))
	case bytes.IndexByte(h.text, 0) >= 0:
		return header{}, errNotText
	}
	return header{}, advice.With(
		fmt.Errorf("no header: none of the first %d lines (%d MiB) names the columns %s", MaxHeaderLines, MaxHeaderBytes>>20, advice.Names(s.Names())),
		"Check the schema's names, and that commas, semicolons, tabs or bars separate the fields.")
}

var (
	errEmpty   = advice.With(errors.New("the file is empty"), "A table needs at least a header line.")
	errNotText = advice.With(errors.New("the file is not text, or is UTF-16 without a byte-order mark"), "Save it as CSV in UTF-8.")
)

// chunks returns the records after a header.
func (h *head) chunks(after header) *chunker {
	size := chunkBytes
	if h.rest == nil {
		size = min(size, len(h.text)+1)
	}
	return &chunker{dialect: after.dialect, input: h.from(after.end), size: size, line: after.nextLine}
}
