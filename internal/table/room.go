package table

import (
	"context"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
)

// A Purpose is what a table is read for. It lets reading stop as soon as it is plain that the
// work would not fit in memory.
type Purpose struct {
	// Needs returns the most bytes that the work will take beside a table of the rows so far.
	Needs func(*Table) int64
	// Remedy is what to do if they are not there.
	Remedy string
}

type purposeKey struct{}

// For returns a context in which tables are read for a purpose.
func For(ctx context.Context, p Purpose) context.Context {
	return context.WithValue(ctx, purposeKey{}, p)
}

// A doorkeeper lets rows into a table while there is room.
type doorkeeper struct {
	Purpose
	guard memory.Guard
}

func newDoorkeeper(ctx context.Context) *doorkeeper {
	p, stated := ctx.Value(purposeKey{}).(Purpose)
	if !stated {
		p = Purpose{func(*Table) int64 { return 0 }, "Allow it more memory, or use a part of the table."}
	}
	return &doorkeeper{Purpose: p}
}

// flush is Coder.Flush, and then asks whether the table can still be worked on.
func (d *doorkeeper) flush(c *Coder, t *Table, tally *Tally) error {
	const perText = 128 // at most, for its places in a list and a map
	taken := 8*len(c.codes) + len(c.texts.text) + len(c.users.text) + perText*(len(c.texts.ends)+len(c.users.ends))
	if err := c.Flush(t, tally); err != nil {
		return err
	}
	if err := d.guard.Admit("the table", int64(taken), t.nextPages()+max(t.regrowth(), d.Needs(t))); err != nil {
		return message.WithRemedy(err, "%s", d.Remedy)
	}
	return nil
}

// nextPages is the bytes that the columns may take next, which they do all at once. Their
// first pages grow by copying.
func (t *Table) nextPages() int64 { return min(3*int64(t.rows), PageRows) * t.RowBytes() }

// regrowth is the bytes of the longer copies that the table's lists may need next.
func (t *Table) regrowth() int64 {
	const perText, perRow = 30, 5
	if t.People == nil {
		return perText * t.DistinctTexts()
	}
	return perText*(t.DistinctTexts()+int64(len(t.People.IDs))) + perRow*int64(t.rows)
}

// DistinctTexts returns their number in all open columns together.
func (t *Table) DistinctTexts() (n int64) {
	for _, texts := range t.Texts {
		if texts != nil {
			n += int64(len(texts.Values))
		}
	}
	return n
}

// RowBytes returns the size of a row's codes.
func (t *Table) RowBytes() (n int64) {
	for j := range t.Columns {
		n += int64(t.Columns[j].width)
	}
	return n
}
