package parquet

import (
	"slices"

	"github.com/moraine/moraine/internal/sensitive/internal/records"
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

func (b *batch) yield(sink records.Sink) error {
	if sink.TakesRuns(b.firstLine) {
		sink.Run(records.Run{Records: b.rows, FirstLine: b.firstLine, Column: b.column})
		return nil
	}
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
		sink.Record(records.Record{Fields: fields, Line: b.firstLine + int64(row)})
	}
	return nil
}

// column returns the cells of a field that is not skipped. They last until the next call.
func (b *batch) column(field int) records.Cells {
	b.places = slices.Grow(b.places[:0], b.rows)[:b.rows]
	if field >= len(b.columns) {
		clear(b.places)
		return records.Cells{Dictionary: &records.Dictionary{Texts: [][]byte{[]byte(b.constants[field-len(b.columns)])}}, Places: b.places}
	}
	s := &b.columns[field]
	if s.indexes == nil {
		b.text, b.texts = b.text[:0], b.texts[:0]
		for row := range b.rows {
			b.texts = append(b.texts, s.cell(row, &b.text))
		}
		return records.Cells{Texts: b.texts}
	}
	indexes := s.indexes[s.next:]
	if s.levels == nil {
		return records.Cells{Dictionary: s.dictionary, Places: indexes[:b.rows]}
	}
	for row, level := range s.levels[:b.rows] {
		b.places[row] = int32(len(s.dictionary.Texts) - 1)
		if level == s.column.present {
			b.places[row], indexes = indexes[0], indexes[1:]
		}
	}
	return records.Cells{Dictionary: s.dictionary, Places: b.places}
}
