package xlsx

import (
	"fmt"
	"io"
	"slices"

	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Open reads the header of the sheet of the given name. Without a name, that is the one visible
// sheet that has the header, or if sealed, the only visible sheet.
func Open(content *io.SectionReader, sheetName string, request records.Request) (*records.Stream, error) {
	book, err := openWorkbook(content)
	if err != nil {
		return nil, err
	}
	header, err := book.findTable(sheetName, request.IsSealed(), finderFor(request))
	if err != nil {
		return nil, err
	}
	hidden := slices.Clone(header.hiddenColumns[:len(header.names)])
	if !request.IsDraft() {
		request.Schema = request.Schema.Hiding(hidden)
	}
	binding, err := request.Bind(header.names, false)
	if err != nil {
		return nil, err
	}
	header.width = int64(len(binding.Fields))
	styles, used := binding.Styles(), binding.UsedFields()
	origin := records.Origin{
		Layout:    fmt.Sprintf("the sheet %.60q, with its header in row %d", header.name, header.line),
		TrimsIDs:  true,
		Malformed: "A formula there may never have been calculated. Open the workbook in a spreadsheet, and save it again.",
	}
	return &records.Stream{Binding: binding, Origin: origin, Hidden: hidden, Feed: records.InBatches(header.load, func(rows *[]row, sink records.Sink) error {
		speller := speller{book: book, styles: styles, used: used, idFields: binding.IDFields()}
		for i := range *rows {
			if cells, ok := speller.spell(&(*rows)[i]); cells != nil || !ok {
				sink.Record(records.Record{Fields: cells, Malformed: !ok, Line: (*rows)[i].line, Hidden: (*rows)[i].hidden})
			}
		}
		return nil
	})}, nil
}

func finderFor(request records.Request) finder {
	switch s := request.Schema; {
	case request.IsDraft():
		return guessHeader
	case s.HeaderLine > 0 || s.ListsNothing():
		return headerAt(max(1, s.HeaderLine), s)
	default:
		return headerNaming(s, request.IsSealed())
	}
}

// load reads the next few rows into the buffers of the last ones.
func (s *sheet) load(rows *[]row) (bool, error) {
	const batchBytes, batchRows = 128 << 10, 1 << 9
	*rows = slices.Grow((*rows)[:0], batchRows)
	for size := 0; len(*rows) < batchRows && size < batchBytes; {
		r := &(*rows)[:len(*rows)+1][len(*rows)]
		if more, err := s.next(r); !more {
			return len(*rows) > 0, err
		}
		*rows, size = (*rows)[:len(*rows)+1], size+len(r.text)+len(r.cells)
	}
	return true, nil
}
