package table

import (
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
)

// A Coder turns records into rows. A record gives one row or none, by a rule
// that looks at that record alone: every sensitivity rests on this.
type Coder struct {
	binding *schema.Binding
	codes   []uint64
	// open lists the open columns. Until a Flush their codes are the rows' lines, and
	// their cells are in texts.
	open  []int
	texts textList
	users textList // of the rows in codes, if there is a user column
	// shown holds the records' shownFields, if there is a Visitor.
	shownFields []int
	shown       textList
	run         run
	Tally       *Tally
}

// NewCoder returns a Coder for records under the bound header.
func NewCoder(binding *schema.Binding) *Coder {
	c := &Coder{binding: binding, Tally: NewTally(binding)}
	for j, column := range binding.Schema.Columns {
		if column.Open {
			c.open = append(c.open, j)
		}
	}
	return c
}

// Add codes a record that starts on the given line.
func (c *Coder) Add(fields [][]byte, line int64) {
	if IsSpacer(fields, c.binding.Width) && !(c.binding.KeepsEmptyRows && len(fields) == c.binding.Width) {
		return
	}
	if len(fields) != c.binding.Width {
		c.Tally.leaveOut(&c.Tally.ragged, line)
		return
	}
	c.remember(fields)
	start, usable := len(c.codes), true
	for j, column := range c.binding.Schema.Columns {
		cell := fields[c.binding.Fields[j]]
		code, reading := column.Encode(cell)
		if reading != codec.Kept {
			c.Tally.cells[j][reading].add(line, cell)
			usable = usable && !leavesRowOut(column, reading)
		}
		c.codes = append(c.codes, code)
	}
	if field := c.binding.UserField; field >= 0 {
		// Rows without an id could be anyone's, so no cap on them would protect a person.
		if id := PersonIn(fields[field]); id == nil {
			c.Tally.noUser.add(line, nil)
			usable = false
		} else if usable {
			c.users.add(id)
		}
	} else if line <= suspectLines {
		c.Tally.watch(fields)
	}
	if c.Tally.records++; !usable {
		c.codes = c.codes[:start]
		c.Tally.leftOut++
		return
	}
	for _, j := range c.open {
		cell := spelling.Clean(fields[c.binding.Fields[j]])
		if len(cell) > codec.MaxTextBytes {
			cell = []byte(codec.Overlong)
		}
		c.texts.add(cell)
		c.codes[start+j] = uint64(line)
	}
}

func leavesRowOut(column *codec.Column, reading codec.Reading) bool {
	return reading >= codec.Empty && !column.Nullable
}

// HasUsers reports whether the records have a user column.
func (c *Coder) HasUsers() bool { return c.binding.UserField >= 0 }

// IsSpacer reports whether a record is an empty row, to be skipped. Under a header
// of one field, an empty record is instead how a missing value is written.
func IsSpacer(fields [][]byte, headerWidth int) bool {
	for _, cell := range fields {
		if !spelling.IsBlank(cell) {
			return false
		}
	}
	return headerWidth > 1 || len(fields) > 1
}

// Flush moves the rows and the tally so far into a table and its tally.
func (c *Coder) Flush(table *Table, tally *Tally) error {
	tally.absorb(c.Tally)
	codes := c.codes
	c.codes = c.codes[:0]
	next := 0
	for cell := range c.texts.drain {
		j := c.open[next%len(c.open)]
		code := &codes[next/len(c.open)*len(table.Columns)+j]
		*code, next = table.Texts[j].add(cell, int64(*code)), next+1
	}
	if table.People != nil {
		table.People.take(&c.users)
	}
	return table.Append(codes)
}
