package rows

import (
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
)

// Texts are the distinct cleaned cells of an open column. A row's code is its cell's place here.
type Texts struct {
	Distinct
	firstLines []int64
}

// take empties a list of the next rows' cells. In every stride-th of the codes, it puts a cell's number in place of its line.
func (t *Texts) take(cells *textList, codes []uint64, stride int) {
	if len(t.firstLines)+len(cells.ends) > cap(t.firstLines) { // append would grow it by a quarter, and so copy more
		t.firstLines = slices.Grow(t.firstLines, len(t.firstLines)+len(cells.ends))
	}
	for i, number := range t.number(cells) {
		if int(number) == len(t.firstLines) {
			t.firstLines = append(t.firstLines, int64(codes[i*stride]))
		}
		codes[i*stride] = uint64(number)
	}
}

// TextCounts returns how many rows hold each of an open column's texts. After a cap, some may have none.
func (t *Table) TextCounts(column int) []int64 {
	counts := make([]int64, t.Texts[column].Len())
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
		recoded[j] = make([]recoding, texts.Len())
		for number, count := range t.TextCounts(sources[j]) {
			cell := texts.At(number)
			code, reading := column.Encode(cell)
			recoded[j][number] = recoding{code, !leavesRowOut(column, reading)}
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
