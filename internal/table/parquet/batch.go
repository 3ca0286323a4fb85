package parquet

import (
	"slices"

	"github.com/moraine/moraine/internal/table"
)

// A batch is a few rows of every column.
type batch struct {
	rows      int
	firstLine int64
	columns   []stretch // without rows for a column that is skipped
	constants []string  // the cells after those

	text   []byte
	texts  [][]byte
	places []int32
}

func (b *batch) code(coder *table.Coder) error {
	if coder.TakesRuns(b.firstLine) {
		coder.AddRun(b.rows, b.firstLine, b.column)
	} else {
		b.each(func(fields [][]byte, line int64) bool { coder.Add(fields, line); return true })
	}
	return nil
}

// each spells the rows and yields them, until yield returns false.
func (b *batch) each(yield func(fields [][]byte, line int64) bool) bool {
	fields := make([][]byte, len(b.columns), len(b.columns)+len(b.constants))
	for _, value := range b.constants {
		fields = append(fields, []byte(value))
	}
	for row := range b.rows {
		b.text = b.text[:0]
		for field := range b.columns {
			if s := &b.columns[field]; s.rows > 0 {
				fields[field] = s.cell(row, &b.text)
			}
		}
		if !yield(fields, b.firstLine+int64(row)) {
			return false
		}
	}
	return true
}

// column returns the cells of a field that is not skipped. They last until the next call.
func (b *batch) column(field int) table.Cells {
	b.places = slices.Grow(b.places[:0], b.rows)[:b.rows]
	if field >= len(b.columns) {
		clear(b.places)
		return table.Cells{Dictionary: &table.Dictionary{Texts: [][]byte{[]byte(b.constants[field-len(b.columns)])}}, Places: b.places}
	}
	s := &b.columns[field]
	if s.indexes == nil {
		b.text, b.texts = b.text[:0], b.texts[:0]
		for row := range b.rows {
			b.texts = append(b.texts, s.cell(row, &b.text))
		}
		return table.Cells{Texts: b.texts}
	}
	indexes := s.indexes[s.next:]
	if s.levels == nil {
		return table.Cells{Dictionary: s.dictionary, Places: indexes[:b.rows]}
	}
	for row, level := range s.levels[:b.rows] {
		if b.places[row] = int32(len(s.dictionary.Texts) - 1); level == s.column.present {
			b.places[row], indexes = indexes[0], indexes[1:]
		}
	}
	return table.Cells{Dictionary: s.dictionary, Places: b.places}
}
