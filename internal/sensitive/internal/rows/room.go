package rows

import (
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
)

// Room lets reading stop as soon as it is plain that the work would not fit in memory. It sees
// true counts, and decides only whether reading goes on.
type Room struct {
	// Work is what the job takes beside the table, by the rows that a cap keeps.
	Work           memory.Footprint
	MaxRowsPerUser int
	// Remedy is what to do if it does not fit.
	Remedy string
}

// admit flushes a coder, and then asks whether the table can still be worked on.
func (r Room) admit(guard *memory.Guard, c *coder, t *Table, tally *Tally) error {
	const perText = 128 // at most, for its places in a list and a numbering
	taken := 8*len(c.codes) + len(c.users.text) + perText*len(c.users.ends)
	for _, cells := range c.texts {
		taken += len(cells.text) + perText*len(cells.ends)
	}
	if err := c.flush(t, tally); err != nil {
		return err
	}
	if err := guard.Admit("the table", int64(taken), int64(r.ahead(t))); err != nil {
		return message.WithRemedy(err, "%s", r.Remedy)
	}
	return nil
}

// ahead returns the most bytes that will be needed beside a table of the rows so far.
func (r Room) ahead(t *Table) float64 {
	const (
		toRecodeText, toGroupPerson = 100, 40
		toGrowText, toGrowRow       = 70, 5 // for the longer copy that a list or a numbering may need next
	)
	var rowBytes, texts float64
	for j, column := range t.Columns {
		rowBytes += float64(column.width)
		if t.Texts[j] != nil {
			texts += float64(t.Texts[j].Len())
		}
	}
	rows := float64(t.rows)
	kept, growth, copies, grouping := rows, toGrowText*texts, toRecodeText*texts, 0.0
	if t.People != nil {
		people := float64(t.People.IDs.Len())
		growth, grouping = growth+toGrowText*people+toGrowRow*rows, toGroupPerson*people
		if r.MaxRowsPerUser > 0 {
			kept = min(rows, people*float64(r.MaxRowsPerUser))
			copies, grouping = copies+kept*rowBytes, grouping+toGrowRow*rows
		}
	}
	if texts > 0 && r.Work != nil { // discovery codes the rows again
		copies += kept * rowBytes
	}
	// The columns take their next pages all at once, and their first ones grow by copying.
	nextPages := min(3*rows, PageRows) * rowBytes
	return nextPages + max(growth, copies+max(grouping, r.Work.Bytes(kept)))
}
