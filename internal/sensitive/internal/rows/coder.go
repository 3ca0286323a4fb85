package rows

import (
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A coder turns records into rows.
//
// Privacy: a record gives one row or none, by a rule that looks at that record alone. Every
// sensitivity rests on this.
type coder struct {
	binding *schema.Binding
	tally   *Tally
	codes   []uint64
	// open lists the open columns. Until a flush their codes are the rows' lines, and
	// their cells are in texts.
	open  []int
	texts []textList // for each column
	users textList   // of the rows in codes, if there is a user column
	run   runBuffers
}

func newCoder(binding *schema.Binding) *coder {
	c := &coder{binding: binding, tally: NewTally(binding), texts: make([]textList, len(binding.Schema.Columns))}
	for j, column := range binding.Schema.Columns {
		if column.Open {
			c.open = append(c.open, j)
		}
	}
	return c
}

// add codes a record, and reports whether it has all the header's fields.
func (c *coder) add(r records.Record) (wellFormed bool) {
	c.tally.noteLayout(r)
	fits := len(r.Fields) == c.binding.Width
	switch {
	case r.Malformed:
		c.tally.leaveOut(&c.tally.Malformed, r.Line)
	case records.IsSpacer(r.Fields, c.binding.Width) && !(c.binding.KeepsEmptyRows && fits):
	case !fits:
		c.tally.leaveOut(&c.tally.Ragged, r.Line)
	default:
		c.addFields(r.Fields, r.Line)
		return true
	}
	return false
}

func (c *coder) addFields(fields [][]byte, line int64) {
	start, usable := len(c.codes), true
	for j, column := range c.binding.Schema.Columns {
		cell := fields[c.binding.Fields[j]]
		code, reading := column.Encode(cell)
		if reading != codec.Kept {
			c.tally.addCell(j, reading, line, cell)
			usable = usable && !leavesRowOut(column, reading)
		}
		c.codes = append(c.codes, code)
	}
	usable = usable && c.tally.keepsRules(c.codes[start:], line)
	if field := c.binding.UserField; field >= 0 {
		c.tally.checkText(line, fields[field])
		// Rows without an id could be anyone's, so no cap on them would protect a person.
		if id := records.PersonIn(fields[field]); id == nil {
			c.tally.NoUser.add(line, nil)
			usable = false
		} else if usable {
			c.users.add(id)
		}
	} else {
		c.tally.watch(fields, line)
	}
	c.tally.Records++
	if !usable {
		c.codes = c.codes[:start]
		c.tally.LeftOut++
		return
	}
	for _, j := range c.open {
		c.tally.checkText(line, fields[c.binding.Fields[j]])
		c.texts[j].add(c.binding.Schema.Columns[j].OpenText(fields[c.binding.Fields[j]]))
		c.codes[start+j] = uint64(line)
	}
}

func leavesRowOut(column *codec.Column, reading codec.Reading) bool {
	return reading >= codec.Empty && !column.Nullable
}

type runBuffers struct {
	codes    []uint64
	readings []codec.Reading
	unusable []bool
}

// addRun does what add would do with each record. It is faster, by taking a column at a time.
func (c *coder) addRun(run records.Run) {
	columns, start, b := c.binding.Schema.Columns, len(c.codes), &c.run
	c.codes = resize(c.codes, start+run.Records*len(columns))
	b.codes, b.readings, b.unusable = resize(b.codes, run.Records), resize(b.readings, run.Records), resize(b.unusable, run.Records)
	clear(b.unusable)
	rows, stride, readings := c.codes[start:], len(columns), b.readings
	for j, column := range columns {
		cells := run.Column(c.binding.Fields[j])
		cells.Encode(column, b.codes, readings)
		for i, code := range b.codes {
			rows[i*stride+j] = code
			if readings[i] != codec.Kept {
				c.tally.addCell(j, readings[i], run.FirstLine+int64(i), cells.Text(i))
				b.unusable[i] = b.unusable[i] || leavesRowOut(column, readings[i])
			}
		}
	}
	c.tally.Records += int64(run.Records)
	if !slices.Contains(b.unusable, true) {
		return
	}
	c.codes = c.codes[:start]
	for i, unusable := range b.unusable {
		if unusable {
			c.tally.LeftOut++
		} else {
			c.codes = append(c.codes, rows[i*stride:][:stride]...)
		}
	}
}

// resize keeps what a slice holds.
func resize[T any](slice []T, size int) []T {
	return slices.Grow(slice, max(0, size-len(slice)))[:size]
}

// flush moves the rows and the tally so far into a table and its tally.
func (c *coder) flush(table *Table, tally *Tally) error {
	tally.absorb(c.tally)
	codes := c.codes
	c.codes = c.codes[:0]
	for _, j := range c.open {
		table.Texts[j].take(&c.texts[j], codes[min(j, len(codes)):], len(table.Columns))
	}
	if table.People != nil {
		table.People.take(&c.users)
	}
	return table.Append(codes)
}
