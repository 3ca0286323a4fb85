package table

import "github.com/moraine/moraine/internal/schema"

// A Visitor is shown every well-formed record, readable or not, in order. Only the used
// fields are sure to be filled, and only during the call.
type Visitor func(binding *schema.Binding, fields [][]byte)

// remember keeps a record's used fields for show.
func (c *Coder) remember(fields [][]byte) {
	for _, field := range c.shownFields {
		c.shown.add(fields[field])
	}
}

// show empties the records that were kept into a visitor.
func (c *Coder) show(visit Visitor) {
	fields, next := make([][]byte, c.binding.Width), 0
	for cell := range c.shown.drain {
		fields[c.shownFields[next]] = cell
		if next = (next + 1) % len(c.shownFields); next == 0 {
			visit(c.binding, fields)
		}
	}
}

// Binding returns how the schema met the header.
func (t *Tally) Binding() *schema.Binding { return t.binding }
