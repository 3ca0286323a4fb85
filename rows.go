package moraine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/count"
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// realRows are a table's rows once they are coded and capped, in memory or in an engine.
type realRows struct {
	schema  *schema.Schema
	counter count.Counter
	// settle codes them by the schema that was discovered.
	settle func(context.Context, *schema.Schema) (realRows, *table.Tally, error)
}

func inMemory(rows *table.Table) realRows {
	return realRows{rows.Schema, count.NewMemory(rows), func(_ context.Context, s *schema.Schema) (realRows, *table.Tally, error) {
		settled, tally := rows.Settle(s)
		return inMemory(settled), tally, nil
	}}
}

// read is the step that sees exact facts about the table. It passes them to
// the owner alone, and under Sealed to nobody.
func (p plan) read(ctx context.Context, source Source, salt uint64) (realRows, error) {
	ctx = p.reserving(ctx)
	if p.Sealed {
		all, _, err := source.read(ctx, p.reading, true, nil)
		if errors.Is(err, memory.ErrShort) { // which part was too large would say more of the rows
			return realRows{}, source.blame(message.WithRemedy(fmt.Errorf("the table %w", memory.ErrShort), useAnEngine))
		} else if err != nil {
			return realRows{}, err
		}
		return inMemory(p.capRows(all, salt)), nil
	}
	all, tally, err := source.read(ctx, p.reading, false, p.Progress)
	if err != nil {
		return realRows{}, err
	}
	if err = p.screenHeader(all); err == nil {
		err = p.screenText(ctx, inMemory(all))
	}
	if err != nil {
		return realRows{}, source.blame(err)
	}
	tellOwner(p.Notes, slices.Concat(tally.Notes(), tally.RepeatedIDs(), all.NumbersLikeIDs()), "")
	rows := p.capRows(all, salt)
	return inMemory(rows), source.blame(p.review(tally, int64(all.Rows()), int64(rows.Rows())))
}

// review tells the owner of the numbers of rows, before the cap and after it, and stops if too
// many were left out.
func (p plan) review(tally *table.Tally, usable, kept int64) error {
	if p.Notes != nil && kept < usable {
		p.Notes(p.capNote(usable, kept))
	}
	if p.Notes != nil && p.Rows > 0 && slices.Contains([]int64{kept, usable, tally.Records()}, p.Rows) {
		p.Notes(Note{Kind: "true_row_count", Count: p.Rows,
			Message: fmt.Sprintf("--rows %d is the true number of rows, and the output publishes it", p.Rows),
			Remedy:  "The guarantee does not cover that. Unless the number is public already, leave --rows out."})
	}
	if p.AllowDropped {
		return nil
	}
	return tally.Screen()
}

func tellOwner(tell func(Note), notes []table.Note, prefix string) {
	if tell == nil {
		return
	}
	for _, note := range notes {
		tell(Note{note.Kind, note.Column, note.Count, note.FirstLine, prefix + note.Problem + ": " + note.Outcome, note.Remedy})
	}
}
