package xlsx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A header is a row read as names. The sheet's next row is the one below it.
type header struct {
	*sheet
	names []string
	line  int64
}

// A finder reads a sheet down to its header.
type finder func(*sheet) (header, error)

// A notFound says that a sheet is sound, but does not hold the table.
type notFound struct{ error }

func (n notFound) Unwrap() error { return n.error }

var errEmpty = notFound{message.WithRemedy(errors.New("the sheet is empty"), "A table needs at least a header row.")}

// candidates returns the sheet of the given name, or else all that are visible.
func (b *workbook) candidates(name string, sealed bool) ([]sheetEntry, error) {
	sheets := slices.DeleteFunc(slices.Clone(b.sheets), func(s sheetEntry) bool {
		return name == "" && s.hidden || name != "" && !strings.EqualFold(s.name, name)
	})
	switch {
	case sealed && name != "" && len(sheets) == 0: // sheets may be named after people
		return nil, message.WithRemedy(fmt.Errorf("the workbook has no sheet %.60q", name), "Correct the name after --sheet.")
	case sealed && len(sheets) != 1:
		return nil, message.WithRemedy(errors.New("with --sealed, a workbook of several sheets needs one to be named"), "Add --sheet NAME.")
	case len(sheets) == 0 && name != "":
		return nil, message.WithRemedy(fmt.Errorf("the workbook has no sheet %.60q", name), "It has %s.", listNames(b.sheets))
	case len(sheets) == 0:
		return nil, message.WithRemedy(errors.New("the workbook has no visible sheet"), "Name a hidden one with --sheet.")
	}
	return sheets, nil
}

func listNames(sheets []sheetEntry) string {
	var names []string
	for _, s := range sheets {
		names = append(names, s.name)
	}
	return message.Names(names)
}

// findTable returns the header of the one sheet that has one.
func (b *workbook) findTable(name string, sealed bool, find finder) (found header, err error) {
	sheets, err := b.candidates(name, sealed)
	if err != nil {
		return header{}, err
	}
	var fitting []sheetEntry
	var firstMiss error
	for _, entry := range sheets {
		s, err := b.openSheet(entry)
		if err != nil {
			return header{}, err
		}
		switch h, err := find(s); err.(type) {
		case nil:
			found, fitting = h, append(fitting, entry)
		case notFound:
			if firstMiss == nil || errors.Is(firstMiss, errEmpty) && err != errEmpty {
				firstMiss = err
				if !sealed {
					firstMiss = fmt.Errorf("sheet %.60q: %w", entry.name, err)
				}
			}
		default:
			return header{}, err
		}
	}
	switch len(fitting) {
	case 0:
		return header{}, firstMiss
	case 1:
		return found, nil
	}
	return header{}, message.WithRemedy(fmt.Errorf("any of the sheets %s could be the table", listNames(fitting)), "Name one with --sheet.")
}

// names reads a row as a header, up to its last name.
func (s *sheet) names(r *row) []string {
	if len(r.cells) == 0 {
		return nil
	}
	cells, _ := s.book.newSpeller(r.cells[len(r.cells)-1].column + 1).spell(r)
	names := records.CleanNames(cells)
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

// headerAt finds the header on a stated line, and looks at no other.
func headerAt(line int64, by *schema.Schema) finder {
	return func(s *sheet) (header, error) {
		for r := new(row); ; {
			more, err := s.next(r)
			switch {
			case err != nil:
				return header{}, err
			case !more || r.line > line || r.line == line && len(s.names(r)) == 0:
				return header{}, notFound{message.WithRemedy(fmt.Errorf("row %d, where the header should be, is empty or unreadable", line), "Say where it is with --header-line.")}
			case r.line == line && by.Unmatched(s.names(r)) != nil:
				return header{}, notFound{message.WithRemedy(fmt.Errorf("row %d is not a header that names the columns %s", line, message.Names(by.Wanted())),
					"Give the header's row as --header-line, and check the names.")}
			case r.line == line && by.HeaderLine == 0:
				return s.unlessTitle(header{s, s.names(r), line})
			case r.line == line:
				return header{s, s.names(r), line}, nil
			}
		}
	}
}

// unlessTitle refuses a first row if most rows below it are fuller. It looks at those rows,
// so a sealed run never gets here: that needs a schema or the header's line.
func (s *sheet) unlessTitle(h header) (header, error) {
	below, err := s.take(schema.MaxHeaderLines)
	if err != nil {
		return header{}, err
	}
	wider := 0
	for _, r := range below {
		if names := s.names(&r); len(names) > len(h.names) || records.Filled(names) > records.Filled(h.names)+unnamedIndex(h.names) {
			wider++
		}
	}
	s.peeked = below
	if 2*wider > len(below) {
		return header{}, fmt.Errorf("sheet %.60q: %w", s.name, schema.ErrNoHeader("the rows below the first are fuller than it")) // and not another sheet instead
	}
	return h, nil
}

// unnamedIndex returns 1 if the first column has no name, as when pandas writes its index.
func unnamedIndex(names []string) int { return 1 - records.Filled(names[:min(1, len(names))]) }

// headerNaming finds the first of the top rows that names all of a schema's columns.
func headerNaming(by *schema.Schema, sealed bool) finder {
	return func(s *sheet) (header, error) {
		var nearest header
		fewest, seen := by.Wanted(), 0
		for r := new(row); seen < schema.MaxHeaderLines; seen++ {
			more, err := s.next(r)
			if err != nil {
				return header{}, err
			}
			if !more {
				break
			}
			h := header{s, s.names(r), r.line}
			if lacking := by.Unmatched(h.names); lacking == nil {
				return h, nil
			} else if len(lacking) < len(fewest) {
				fewest, nearest = lacking, h
			}
			// As in a CSV file: this may be a header that does not match, with rows below it.
			if sealed && records.Filled(h.names) >= len(by.Names()) {
				break
			}
		}
		switch {
		case sealed:
			return header{}, notFound{message.WithRemedy(fmt.Errorf("no header names the columns %s", message.Names(by.Wanted())),
				"Check the schema's names. With --sealed, a title above the header must have fewer cells than the schema has columns.")}
		case seen == 0:
			return header{}, errEmpty
		case nearest.names != nil:
			return header{}, notFound{message.WithRemedy(fmt.Errorf("row %d: %w", nearest.line, by.ErrUnmatched(fewest)), "The header has %s.", message.Names(nearest.names))}
		}
		return header{}, notFound{message.WithRemedy(fmt.Errorf("no header: none of the first %d rows names the columns %s", schema.MaxHeaderLines, message.Names(by.Wanted())),
			"Check the schema's names.")}
	}
}

// guessHeader picks the first row that is over half as full as the fullest near the top,
// which a title is not. It looks at the rows, so it serves drafts only.
func guessHeader(s *sheet) (header, error) {
	top, err := s.take(2 * schema.MaxHeaderLines)
	if err != nil {
		return header{}, err
	}
	fullest := 0
	for _, r := range top {
		fullest = max(fullest, records.Filled(s.names(&r)))
	}
	if fullest == 0 {
		return header{}, errEmpty
	}
	at := slices.IndexFunc(top, func(r row) bool { return 2*records.Filled(s.names(&r)) > fullest })
	names := s.names(&top[at])
	if !slices.ContainsFunc(names, spelling.IsWord) {
		return header{}, notFound{message.WithRemedy(errors.New("the sheet seems to have no header"), "Add a first row that names the columns.")}
	}
	s.peeked = top[at+1:]
	return header{s, names, top[at].line}, nil
}
