package xlsx

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// Read codes the sheet of the given name. Without a name, that is the one visible sheet
// that has the header, or if sealed, the only visible sheet.
func Read(ctx context.Context, content *io.SectionReader, sheetName string, s *schema.Schema, sealed bool, visit table.Visitor) (*table.Table, *table.Tally, error) {
	book, err := openWorkbook(content)
	if err != nil {
		return nil, nil, err
	}
	find := headerNaming(s, sealed)
	if s.HeaderLine > 0 || len(s.Columns) == 0 {
		find = headerAt(max(1, s.HeaderLine), s)
	}
	header, err := book.findTable(sheetName, sealed, find)
	if err != nil {
		return nil, nil, err
	}
	binding, err := s.Bind(header.names, false)
	if err != nil {
		return nil, nil, err
	}
	header.width = int64(len(binding.Fields))
	styles, used := binding.Styles(), table.UsedFields(binding)
	origin := table.Origin{
		Layout:    fmt.Sprintf("the sheet %.60q, with its header in row %d", header.name, header.line),
		Malformed: "A formula there may never have been calculated. Open the workbook in a spreadsheet, and save it again.",
	}
	return table.Fill(ctx, binding, origin, visit, header.load, func(rows *[]row, coder *table.Coder) error {
		speller := speller{book: book, styles: styles, used: used, userField: binding.UserField}
		for i := range *rows {
			if cells, ok := speller.spell(&(*rows)[i]); !ok {
				coder.Tally.Malformed((*rows)[i].line)
			} else if cells != nil {
				coder.Add(cells, (*rows)[i].line)
			}
		}
		return nil
	})
}

// load reads the next few rows into the buffers of the last ones.
func (s *sheet) load(rows *[]row) (bool, error) {
	const batchBytes = 128 << 10
	*rows = slices.Grow((*rows)[:0], table.BatchRows)
	for size := 0; len(*rows) < table.BatchRows && size < batchBytes; {
		r := &(*rows)[:len(*rows)+1][len(*rows)]
		if more, err := s.next(r); !more {
			return len(*rows) > 0, err
		}
		*rows, size = (*rows)[:len(*rows)+1], size+len(r.text)+len(r.cells)
	}
	return true, nil
}

// Text opens a sheet that has no schema yet. It serves drafts only, never a release.
func Text(content *io.SectionReader, sheetName string) (*table.Text, error) {
	book, err := openWorkbook(content)
	if err != nil {
		return nil, err
	}
	header, err := book.findTable(sheetName, false, guessHeader)
	if err != nil {
		return nil, err
	}
	return &table.Text{Header: header.names, Records: func(yield func([][]byte, error) bool) {
		speller := book.newSpeller(len(header.names))
		speller.used = slices.Repeat([]bool{true}, len(header.names))
		for r := new(row); ; {
			more, err := header.next(r)
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
			if cells, ok := speller.spell(r); (cells != nil || !ok) && !yield(cells, nil) {
				return
			}
		}
	}}, nil
}
