package csv

import (
	"context"
	"io"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// Visit reads a table by the same rules as Read, but keeps no rows. Instead it shows
// every record that is as wide as the header to a visitor, readable or not. The fields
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
		chunk, again         scanner
	)
	for ctx.Err() == nil {
		if more, err := chunks.next(&buffer, &chunk); !more {
			return binding, tally, err
		}
		again.dialect, again.rest = chunk.dialect, chunk.rest
		if err := codeChunk(&chunk, coder); err != nil {
			return nil, nil, err
		}
		if err := coder.Flush(table.NewFor(binding), tally); err != nil {
			return nil, nil, err
		}
		for len(again.rest) > 0 {
			if again.next() == sound && len(again.fields) == binding.Width && !table.IsSpacer(again.fields, binding.Width) {
				visit(binding, again.fields)
			}
		}
	}
	return nil, nil, ctx.Err()
}
