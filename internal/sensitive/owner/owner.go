// Package owner works out the exact facts that only a table's owner may see: notes and stops
// before a release, and the results of check, schema and eval. Nothing here is private, and
// nothing here goes into a release.
package owner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// An Owner is whoever may see exact facts about a table that is being released.
type Owner struct {
	Notes    func(Note)
	Progress message.Listener
	// AllowDropped goes on even if much of the table is unreadable.
	AllowDropped bool
	// HasDelta says that the release may discover categories.
	HasDelta bool
	// Rows is the number of synthetic rows that was asked for, if any, unless the true one is public.
	Rows int64
	// RowsAreTheUnit goes on even if people seem to have several rows.
	RowsAreTheUnit bool
	// Checkup, if set, is given the notes and any stop instead, and the run goes on. Nothing of it may then be released.
	Checkup *Checkup
}

// Tell passes notes on, with a prefix to each message.
func (o *Owner) Tell(prefix string, notes ...Note) {
	for _, note := range notes {
		if o.Notes != nil {
			note.Message = prefix + note.Message
			o.Notes(note)
		}
	}
}

// Review tells the owner how a table was read, and stops a run that would go wrong.
func (o *Owner) Review(ctx context.Context, reading source.Reading, s *source.Survey) error {
	if o.Checkup != nil {
		return o.Checkup.fill(ctx, *o, reading, s)
	}
	if err := errNoHeader(reading.Schema, s); err != nil {
		return err
	}
	o.Tell("", unlistedByName(s.Tally.Binding)...)
	if s.Tally.NotUTF8.Count > 0 && !o.AllowDropped { // which would explain the stops below
		return Screen(s.Tally)
	} else if err := o.foresee(ctx, s); err != nil {
		return err
	}
	if !o.RowsAreTheUnit {
		if err := cmp.Or(s.Watch(ctx), screenIDs(s.Tally)); err != nil {
			return err
		}
	}
	o.Tell("", slices.Concat(Notes(s.Tally), unheldValues(s), noAnswerCodes(s), qualifiedColumns(s.Table), warnOfIDs(s))...)
	usable := s.Tally.Records - s.Tally.LeftOut
	if s.Kept < usable {
		o.Tell("", Note{Kind: "capped", Column: reading.Schema.User, Count: usable - s.Kept,
			Message: fmt.Sprintf("the cap of %s for each person keeps %s of %s", message.Count(reading.MaxRowsPerUser, "row"), message.Number(s.Kept), message.Count(usable, "row")),
			Remedy:  "The output imitates the rows that are kept. A higher cap keeps more, and needs more noise."})
	}
	if o.Rows > 0 && slices.Contains([]int64{s.Kept, usable, s.Tally.Records}, o.Rows) {
		return errTrueCount(o.Rows)
	}
	tally, _, err := rehearsed(ctx, s)
	if err != nil || o.AllowDropped {
		return err
	}
	return Screen(tally)
}
