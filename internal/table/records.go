package table

import (
	"context"
	"iter"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
)

// Text is a table before any schema is applied.
type Text struct {
	Header []string // cleaned
	// Records yields each record's fields, valid until the next is yielded. It yields
	// none for a line that is no record.
	Records iter.Seq2[[][]byte, error]
	// DecimalComma is set if the header makes the comma the default decimal mark.
	DecimalComma bool
	// Opaque marks the fields that hold lists or the like, whose cells come empty.
	Opaque map[int]bool
}

// CleanNames returns a header's fields as names.
func CleanNames[Field string | []byte](fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = string(spelling.Clean([]byte(field)))
	}
	return names
}

// Filled returns the number of cleaned cells that are not empty.
func Filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// FromStrings returns a program's own records as Text.
func FromStrings(header []string, records iter.Seq2[[]string, error]) *Text {
	return &Text{Header: CleanNames(header), Records: func(yield func([][]byte, error) bool) {
		fields := [][]byte{}
		for record, err := range records {
			fields = fields[:0]
			for _, cell := range record {
				fields = append(fields, []byte(cell))
			}
			if !yield(fields, err) {
				return
			}
		}
	}}
}

// Code reads the text by a schema, numbering lines as if the header were line 1.
func (t *Text) Code(ctx context.Context, s *schema.Schema) (*Table, *Tally, error) {
	binding, err := s.Bind(t.Header, t.DecimalComma)
	if err != nil {
		return nil, nil, err
	}
	table, tally, coder, line := NewFor(binding), NewTally(binding), NewCoder(binding), int64(1)
	door := newDoorkeeper(ctx)
	for fields, err := range t.Records {
		if line++; err == nil && line%BatchRows == 0 {
			if err = ctx.Err(); err == nil {
				err = door.flush(coder, table, tally)
			}
		}
		if err != nil {
			return nil, nil, err
		}
		coder.Add(fields, line)
	}
	return table, tally, door.flush(coder, table, tally)
}
