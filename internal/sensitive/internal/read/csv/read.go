package csv

import (
	"fmt"
	"io"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Open reads the header of decoded text. If sealed, nothing that follows the header can cause an error.
func Open(text io.Reader, request records.Request) (*records.Stream, error) {
	head, err := readHead(text)
	if err != nil {
		return nil, err
	}
	header, err := head.findHeader(request)
	if err != nil {
		return nil, err
	}
	stream := &records.Stream{DecimalComma: header.separator == ';'}
	stream.Binding, err = request.Bind(header.names, stream.DecimalComma)
	if err != nil {
		return nil, err
	}
	// A lone name shows no separator. It is not the comma if the numbers may use that.
	if len(header.names) == 1 && (request.IsDraft() || slices.ContainsFunc(stream.Binding.Schema.Columns, (*codec.Column).UsesComma)) {
		header.separator = ';'
	}
	// A stranger who names the columns also picks the separator, and with it what is quoted.
	if request.IsSealed() && !request.Untrusted {
		header.mode = lenient
	}
	stream.Origin.Layout = fmt.Sprintf("text separated by %s, with its header on line %d", separatorNames[header.separator], header.line)
	chunks, shape := head.chunks(header), shapeOf(stream.Binding)
	stream.Feed = records.InBatches(
		func(c *chunk) (bool, error) { return chunks.next(&c.buffer, &c.scanner) },
		func(c *chunk, sink records.Sink) error {
			if sink.TakesRuns(c.scanner.line) && isPlain(c.scanner.rest) {
				return c.splitter.yield(&c.scanner, shape, sink)
			}
			return yieldAll(&c.scanner, shape, sink)
		})
	return stream, nil
}

var separatorNames = map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", '|': "bars"}

type chunk struct {
	buffer   []byte
	scanner  scanner
	splitter splitter
}

func yieldAll(s *scanner, shape shape, sink records.Sink) error {
	for len(s.rest) > 0 {
		if err := yieldNext(s, shape, sink); err != nil {
			return err
		}
	}
	return nil
}

func yieldNext(s *scanner, shape shape, sink records.Sink) error {
	record, text := records.Record{Line: s.line}, s.rest
	switch problem := s.next(); {
	case problem == sound:
		record.Fields, record.MoreLines = s.fields, s.line-record.Line-1
		if record.MoreLines > 1 {
			record.Swallowed = s.rowsInside(text[:len(text)-len(s.rest)], shape)
		}
		if len(s.fields) != shape.width {
			record.Fields = shape.fit(s.fields)
			record.Trimmed = len(record.Fields) < len(s.fields)
		}
	case s.mode != strict:
		record.Malformed, s.line = true, record.Line+1
	default:
		return problem.at(s.line)
	}
	sink.Record(record)
	return nil
}
