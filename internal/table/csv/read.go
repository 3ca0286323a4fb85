package csv

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// Read codes a table, on all cores. If sealed, a record is one line, and nothing
// that follows the header can cause an error.
func Read(ctx context.Context, input io.Reader, s *schema.Schema, sealed bool) (*table.Table, *table.Tally, error) {
	return Visit(ctx, input, s, sealed, nil)
}

// Visit is Read, with the records shown to a visitor if there is one, as in table.Fill.
func Visit(ctx context.Context, input io.Reader, s *schema.Schema, sealed bool, visit table.Visitor) (*table.Table, *table.Tally, error) {
	head, err := readHead(input)
	if err != nil {
		return nil, nil, err
	}
	header, err := head.findHeader(s, sealed)
	if err != nil {
		return nil, nil, err
	}
	binding, err := s.Bind(header.names, header.separator == ';')
	if err != nil {
		return nil, nil, err
	}
	// A lone name shows no separator. It is not the comma if the numbers use that.
	if binding.Width == 1 && binding.Schema.Columns[0].UsesComma() {
		header.separator = ';'
	}
	rows, tally, err := code(ctx, head.chunks(header), binding, visit)
	tally.Origin.Layout = fmt.Sprintf("text separated by %s, with its header on line %d", separatorNames[header.separator], header.line)
	return rows, tally, err
}

var separatorNames = map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", '|': "bars"}

type chunk struct {
	buffer   []byte
	scanner  scanner
	splitter splitter
}

func code(ctx context.Context, chunks *chunker, binding *schema.Binding, visit table.Visitor) (*table.Table, *table.Tally, error) {
	shape := shapeOf(binding.Header)
	return table.Fill(ctx, binding, table.Origin{}, visit,
		func(c *chunk) (bool, error) { return chunks.next(&c.buffer, &c.scanner) },
		func(c *chunk, coder *table.Coder) error {
			if coder.TakesRuns(c.scanner.line) && isPlain(c.scanner.rest) {
				return c.splitter.code(&c.scanner, shape, coder)
			}
			return codeChunk(&c.scanner, shape, coder)
		})
}

func codeChunk(s *scanner, shape shape, coder *table.Coder) error {
	for len(s.rest) > 0 {
		if err := codeRecord(s, shape, coder); err != nil {
			return err
		}
	}
	return nil
}

func codeRecord(s *scanner, shape shape, coder *table.Coder) error {
	line, text := s.line, s.rest
	switch problem := s.next(); {
	// The last line of a quoted cell could pass for a row with an id of its own, and so escape the cap.
	case problem == sound && s.oneLine && coder.HasUsers() && bytes.Count(text[:len(text)-len(s.rest)], []byte(`"`))%2 == 1:
		coder.Tally.Malformed(line)
	case problem == sound:
		if count := len(s.fields); count != shape.width {
			if s.fields = shape.fit(s.fields); len(s.fields) < count {
				coder.Tally.Trimmed(line)
			}
		}
		if coder.Add(s.fields, line); s.line > line+1 {
			coder.Tally.Multiline(line, s.line-line)
		}
	case s.oneLine:
		coder.Tally.Malformed(line)
		s.line = line + 1
	default:
		return problem.at(s.line)
	}
	return nil
}
