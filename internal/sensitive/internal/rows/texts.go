package rows

import (
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
)

// Texts are the distinct cleaned cells of an open column. A row's code is its cell's place here.
type Texts struct {
	Values     []string
	firstLines []int64
	numbers    map[string]uint32
}

func (t *Texts) add(cell []byte, line int64) uint64 {
	number := numberOf(cell, &t.Values, t.numbers)
	if int(number) == len(t.firstLines) {
		t.firstLines = append(t.firstLines, line)
	}
	return uint64(number)
}

// TextCounts returns how many rows hold each of an open column's texts. After a cap, some may have none.
func (t *Table) TextCounts(column int) []int64 {
	counts := make([]int64, len(t.Texts[column].Values))
	for row := range uint32(t.rows) {
		counts[t.Columns[column].At(row)]++
	}
	return counts
}

// Settle codes the table by the schema that was discovered for it, which has some of its
// columns in their order. The tally covers the columns that were open.
//
// Privacy: as in a coder, a row gives one row or none, by its own cells and the schema.
func (t *Table) Settle(s *schema.Schema) (*Table, *Tally) {
	settled, tally := New(s), NewTally(&schema.Binding{Schema: s})
	type recoding struct {
		code   uint64
		usable bool
	}
	sources, recoded := make([]int, len(s.Columns)), make([][]recoding, len(s.Columns))
	for j, column := range s.Columns {
		sources[j] = slices.Index(t.Schema.Names(), column.Name)
		texts := t.Texts[sources[j]]
		if texts == nil {
			continue
		}
		for number, count := range t.TextCounts(sources[j]) {
			cell := []byte(texts.Values[number])
			code, reading := column.Encode(cell)
			recoded[j] = append(recoded[j], recoding{code, !leavesRowOut(column, reading)})
			if reading != codec.Kept && count > 0 {
				tally.Cells[j][reading].add(texts.firstLines[number], cell)
				tally.Cells[j][reading].Count += count - 1
			}
		}
	}
	var codes []uint64
	for row := range uint32(t.rows) {
		start, usable := len(codes), true
		for j, source := range sources {
			cell := recoding{t.Columns[source].At(row), true}
			if t.Texts[source] != nil {
				cell = recoded[j][cell.code]
			}
			codes, usable = append(codes, cell.code), usable && cell.usable
		}
		if !usable || !tally.keepsRules(codes[start:], 0) {
			codes = codes[:start]
		}
		if (row+1)%BatchRows == 0 || int(row)+1 == t.rows {
			settled.Append(codes) // cannot fail: it has no more rows than t
			codes = codes[:0]
		}
	}
	tally.Records, tally.LeftOut = int64(t.rows), int64(t.rows-settled.rows)
	return settled, tally
}

// A textList holds cells end to end, so that coding a row allocates nothing.
type textList struct {
	text []byte
	ends []int
}

func (l *textList) add(id []byte) {
	l.text = append(l.text, id...)
	l.ends = append(l.ends, len(l.text))
}

// drain yields the cells, and then empties the list.
func (l *textList) drain(yield func([]byte) bool) {
	start := 0
	for _, end := range l.ends {
		yield(l.text[start:end])
		start = end
	}
	l.text, l.ends = l.text[:0], l.ends[:0]
}

// numberOf returns a text's place in a list, which it joins if it is new.
func numberOf(text []byte, list *[]string, numbers map[string]uint32) uint32 {
	number, known := numbers[string(text)]
	if !known {
		number, *list = uint32(len(*list)), append(*list, string(text))
		numbers[(*list)[number]] = number
	}
	return number
}
