package csv

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/table"
)

// Guess opens a table that has no schema yet. It looks at the rows to tell the
// header from a title above it, so it serves drafts only, never a release.
func Guess(input io.Reader) (*table.Text, error) {
	head, err := readHead(input)
	if err != nil {
		return nil, err
	}
	header, err := head.guessHeader()
	if err != nil {
		return nil, err
	}
	text := &table.Text{Header: header.names, DecimalComma: header.separator == ';'}
	if len(header.names) == 1 {
		header.separator = ';' // so that decimal commas are seen
	}
	chunks, shape := head.chunks(header), shapeOf(header.names)
	text.Records = func(yield func([][]byte, error) bool) {
		var buffer []byte
		for s := new(scanner); ; {
			if len(s.rest) == 0 {
				if more, err := chunks.next(&buffer, s); !more {
					if err != nil {
						yield(nil, err)
					}
					return
				}
			}
			if problem := s.next(); problem != sound {
				yield(nil, problem.at(s.line))
				return
			}
			if !yield(shape.fit(s.fields), nil) {
				return
			}
		}
	}
	return text, nil
}

// guessHeader picks the first line that is as wide as most rows below it and
// mostly filled, unlike a title that a spreadsheet padded with separators.
func (h *head) guessHeader() (header, error) {
	if len(bytes.TrimSpace(h.text)) == 0 {
		return header{}, errEmpty
	}
	for readings := range h.headers(false) {
		if len(readings) == 0 || !h.headsRows(readings[0]) {
			continue
		}
		names := readings[0].names
		if slices.ContainsFunc(names, func(name string) bool { return strings.ContainsRune(name, 0) }) {
			return header{}, errNotText
		}
		if slices.ContainsFunc(names, spelling.IsWord) {
			return readings[0], nil
		}
		break
	}
	return header{}, message.WithRemedy(errors.New("the file seems to have no header"), "Add a first line that names the columns.")
}

func (h *head) headsRows(candidate header) bool {
	const rowsToSee = 200
	named := table.Filled(candidate.names)
	if named == 0 || candidate.declaresSeparator() {
		return false
	}
	// A lone name is a title if any separator splits the rows below into words.
	tried := []byte{candidate.separator}
	if len(candidate.names) == 1 {
		tried = separators
	}
	for _, separator := range tried {
		s := scanner{dialect: candidate.dialect, rest: h.text[candidate.end:]}
		s.separator = separator
		rows, misfits, worded := 0, 0, len(candidate.names) > 1
		for rows < rowsToSee && len(s.rest) > 0 && s.next() == sound {
			cells := table.CleanNames(shapeOf(candidate.names).fit(s.fields))
			if table.Filled(cells) == 0 {
				continue
			}
			if rows++; len(cells) != len(candidate.names) || table.Filled(cells) >= 2*named {
				misfits++
				worded = worded || slices.ContainsFunc(cells, spelling.IsWord)
			}
		}
		if 2*misfits > rows && worded {
			return false
		}
	}
	return true
}
