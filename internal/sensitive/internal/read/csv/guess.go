package csv

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// guessHeader picks the first line that is as wide as most rows below it and
// mostly filled, unlike a title that a spreadsheet padded with separators. It looks at
// the rows, so it serves drafts only.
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
	named := records.Filled(candidate.names)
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
			cells := records.CleanNames(shapeOf(schema.Unbound(candidate.names)).fit(s.fields))
			if records.Filled(cells) == 0 {
				continue
			}
			rows++
			if len(cells) != len(candidate.names) || records.Filled(cells) >= 2*named {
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
