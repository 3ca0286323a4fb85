package table

import (
	"slices"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/spelling"
)

// A Coder turns records into rows. A record gives one row or none, by a rule
// that looks at that record alone: every sensitivity rests on this.
type Coder struct {
	binding *schema.Binding
	codes   []uint64
	Tally   *Tally
}

// NewCoder returns a Coder for records under the bound header.
func NewCoder(binding *schema.Binding) *Coder {
	return &Coder{binding: binding, Tally: NewTally(binding.Schema)}
}

// Add codes a record that starts on the given line.
func (c *Coder) Add(fields [][]byte, line int64) {
	// In a one-column table, an empty record is how a missing value is written.
	if (c.binding.Width > 1 || len(fields) > 1) && !slices.ContainsFunc(fields, isFilled) {
		return
	}
	if len(fields) != c.binding.Width {
		c.Tally.leaveOut(&c.Tally.ragged, line)
		return
	}
	start, usable := len(c.codes), true
	for j, column := range c.binding.Schema.Columns {
		cell := fields[c.binding.Fields[j]]
		code, reading := column.Encode(cell)
		if reading != schema.Kept {
			c.Tally.cells[j][reading].add(line, cell)
			usable = usable && (reading < schema.Empty || column.Nullable)
		}
		c.codes = append(c.codes, code)
	}
	if c.Tally.records++; !usable {
		c.codes = c.codes[:start]
		c.Tally.leftOut++
	}
}

func isFilled(cell []byte) bool { return !spelling.IsBlank(cell) }

// Flush moves the rows and the tally so far into a table and its tally.
func (c *Coder) Flush(table *Table, tally *Tally) error {
	tally.absorb(c.Tally)
	codes := c.codes
	c.codes = c.codes[:0]
	return table.Append(codes)
}
