package csv

import (
	"context"
	"io"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// Visit reads a table by the same rules as Read, but keeps no rows. Instead it shows
// every well-formed record to a visitor, readable or not. The fields
// are valid during that call only.
func Visit(ctx context.Context, input io.Reader, s *schema.Schema, sealed bool, visit func(*schema.Binding, [][]byte)) (*schema.Binding, *table.Tally, error) {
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
	var (
		chunks, tally, coder = head.chunks(header), table.NewTally(binding), table.NewCoder(binding)
		buffer               []byte
		chunk, record        scanner
	)
	for ctx.Err() == nil {
		if more, err := chunks.next(&buffer, &chunk); !more {
			return binding, tally, err
		}
		// The coder gets one record at a time, and so alone decides which are well formed.
		for record.dialect, record.line = chunk.dialect, chunk.line; len(chunk.rest) > 0; {
			record.rest = chunk.rest
			if chunk.next() == sound || chunk.oneLine {
				record.rest = record.rest[:len(record.rest)-len(chunk.rest)]
			}
			before := coder.WellFormed()
			if err := codeChunk(&record, shapeOf(binding.Header), coder); err != nil {
				return nil, nil, err
			}
			if coder.WellFormed() > before {
				visit(binding, record.fields)
			}
		}
		if err := coder.Flush(table.NewFor(binding), tally); err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, ctx.Err()
}
