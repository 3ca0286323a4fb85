package table

import (
	"slices"
	"sync"

	"github.com/moraine/moraine/internal/codec"
)

// Cells are one field of a run of records: either a text for each record, or each record's
// place in a dictionary.
type Cells struct {
	Texts      [][]byte
	Dictionary *Dictionary
	Places     []int32
}

// A Dictionary is the texts that one field's cells are drawn from. Each is coded once.
type Dictionary struct {
	Texts    [][]byte
	once     sync.Once
	codes    []uint64
	readings []codec.Reading
}

func (c *Cells) text(record int) []byte {
	if c.Dictionary != nil {
		return c.Dictionary.Texts[c.Places[record]]
	}
	return c.Texts[record]
}

func (c *Cells) encode(column *codec.Column, codes []uint64, readings []codec.Reading) {
	d := c.Dictionary
	if d == nil {
		column.EncodeAll(c.Texts, codes, readings)
		return
	}
	d.once.Do(func() {
		d.codes, d.readings = make([]uint64, len(d.Texts)), make([]codec.Reading, len(d.Texts))
		column.EncodeAll(d.Texts, d.codes, d.readings)
	})
	for i, place := range c.Places {
		codes[i], readings[i] = d.codes[place], d.readings[place]
	}
}

// A run is the scratch space of AddRun.
type run struct {
	codes    []uint64
	readings []codec.Reading
	unusable []bool
}

// TakesRuns reports whether AddRun may stand in for Add from a line on: nothing is wanted
// of those records but their codes.
func (c *Coder) TakesRuns(line int64) bool {
	return len(c.open) == 0 && len(c.shownFields) == 0 && !c.HasUsers() && (line > suspectLines || len(c.Tally.suspects) == 0)
}

// AddRun does what Add would do with records on consecutive lines, which all have the
// header's width and of which none is a spacer. It is faster, by taking a column at a time.
//
// Privacy: as in Add, each cell is coded alone, and a record is left out by its own cells.
func (c *Coder) AddRun(records int, firstLine int64, cellsOf func(field int) Cells) {
	columns, start, r := c.binding.Schema.Columns, len(c.codes), &c.run
	c.codes = resize(c.codes, start+records*len(columns))
	r.codes, r.readings, r.unusable = resize(r.codes, records), resize(r.readings, records), resize(r.unusable, records)
	clear(r.unusable)
	for j, column := range columns {
		cells, rows, stride, readings := cellsOf(c.binding.Fields[j]), c.codes[start:], len(columns), r.readings
		cells.encode(column, r.codes, readings)
		for i, code := range r.codes {
			if rows[i*stride+j] = code; readings[i] != codec.Kept {
				c.Tally.cells[j][readings[i]].add(firstLine+int64(i), cells.text(i))
				r.unusable[i] = r.unusable[i] || leavesRowOut(column, readings[i])
			}
		}
	}
	c.Tally.records += int64(records)
	if !slices.Contains(r.unusable, true) {
		return
	}
	rows := c.codes[start:]
	c.codes = c.codes[:start]
	for i, unusable := range r.unusable {
		if unusable {
			c.Tally.leftOut++
		} else {
			c.codes = append(c.codes, rows[i*len(columns):][:len(columns)]...)
		}
	}
}

// resize keeps what a slice holds.
func resize[T any](slice []T, size int) []T {
	return slices.Grow(slice, max(0, size-len(slice)))[:size]
}
