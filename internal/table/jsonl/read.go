// Package jsonl reads JSON Lines: one object on each line.
//
// There is no header, and the keys are part of the rows, so they are private. The
// columns and their order are the schema's, and each line is read on its own.
package jsonl

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// Read codes a table, on all cores. No line can cause an error: one that is not an
// object is left out.
func Read(ctx context.Context, input io.Reader, s *schema.Schema, sealed bool, visit table.Visitor) (*table.Table, *table.Tally, error) {
	if len(s.Names()) == 0 {
		return nil, nil, message.WithRemedy(errors.New("JSON Lines has no header, and keys taken from the rows would not be private"),
			"Give a --schema that names the columns. `moraine schema` drafts one.")
	}
	binding, err := s.Bind(table.CleanNames(s.Wanted()), false)
	if err != nil {
		return nil, nil, err
	}
	binding.KeepsEmptyRows = true // an object of nulls is a row, not a spacer
	lines := newLineReader(input, len(binding.Header))
	if !sealed {
		// These keys make no column. They are there for the owner's warning about ids.
		start, err := lines.input.Peek(batchBytes)
		if err != nil && err != io.EOF {
			return nil, nil, err
		}
		binding.Header = addKeys(slices.Clone(binding.Header), &batch{text: start}, len(binding.Header)+maxWatchedKeys)
		binding.Width = len(binding.Header)
	}
	names, styles, used := newNames(binding.Header), binding.Styles(), table.UsedFields(binding)
	return table.Fill(ctx, binding, origin, visit, lines.load, func(b *batch, coder *table.Coder) error {
		r := newRecord(names, styles, used)
		for line, ok := range b.objects {
			if ok && r.fill(b.members) {
				coder.Add(r.cells, line)
			} else {
				coder.Tally.Malformed(line)
			}
		}
		return nil
	})
}

var origin = table.Origin{
	Layout:    "JSON Lines",
	Malformed: "Each line must be one whole JSON object of at most 16 MiB, with no key twice.",
	Missing:   "Check that the schema names the key as the lines do. A key inside another object is not read.",
}

const (
	maxWatchedKeys = 100
	// draftBytes is how far a draft looks for keys.
	draftBytes = 8 << 20
)

// addKeys appends the keys in a batch that are unlike any name so far, up to a limit.
func addKeys(header []string, b *batch, limit int) []string {
	known := newNames(header)
	for _, ok := range b.objects {
		for i := 0; ok && i < len(b.members) && len(header) < limit; i++ {
			if key := b.members[i].key; known.find(key).quality == noMatch {
				header = append(header, string(spelling.Clean(key)))
				known.add(header[len(header)-1], len(header)-1)
			}
		}
	}
	return header
}

// Text opens a table that has no schema yet. Its columns are the keys in the first
// lines, so it serves drafts only, never a release.
func Text(input io.Reader) (*table.Text, error) {
	start, err := io.ReadAll(io.LimitReader(input, draftBytes))
	if err != nil {
		return nil, err
	}
	header := addKeys(nil, &batch{text: start}, schema.MaxColumns+1)
	if len(header) == 0 {
		return nil, message.WithRemedy(errors.New("no line at the top is a JSON object with keys"), "Put one whole object on each line.")
	}
	lines := newLineReader(io.MultiReader(bytes.NewReader(start), input), len(header))
	return &table.Text{Header: header, Records: func(yield func([][]byte, error) bool) {
		r := newRecord(newNames(header), make([]spelling.Style, len(header)), slices.Repeat([]bool{true}, len(header)))
		for b := new(batch); ; {
			more, err := lines.load(b)
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
			for _, ok := range b.objects {
				var cells [][]byte
				if ok && r.fill(b.members) {
					cells = r.cells
				}
				if !yield(cells, nil) {
					return
				}
			}
		}
	}}, nil
}
