// Package owner works out the exact facts that only a table's owner may see: notes and stops
// before a release, and the results of check, schema and eval. Nothing here is private, and
// nothing here goes into a release.
package owner

import (
	"context"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
	"github.com/moraine/moraine/internal/sensitive/owner/draft"
)

// An Owner is whoever may see exact facts about a table that is being released.
type Owner struct {
	Notes    func(Note)
	Progress message.Listener
	// AllowDropped goes on even if much of the table is unreadable.
	AllowDropped bool
	// HasDelta says that the release may discover categories.
	HasDelta bool
	// Rows is the number of synthetic rows that was asked for, if any.
	Rows int64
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
	if by := reading.Schema; len(by.Columns) == 0 && by.HeaderLine == 0 && s.Table != nil {
		if j, found := nameAmongCells(s.Table); found {
			return schema.ErrNoHeader(fmt.Sprintf("name %d is like the values below it", j+1))
		}
	}
	if !o.HasDelta {
		columns, err := mostlyText(ctx, s.Tally.Binding.Schema, s.Counter)
		if err != nil {
			return err
		} else if columns != nil {
			return schema.ErrNeedValues(columns)
		}
	}
	o.Tell("", append(Notes(s.Tally), warnOfIDs(s)...)...)
	usable := s.Tally.Records - s.Tally.LeftOut
	if s.Kept < usable {
		o.Tell("", Note{Kind: "capped", Column: reading.Schema.User, Count: usable - s.Kept,
			Message: fmt.Sprintf("the cap of %s for each person keeps %s of %s", message.Count(reading.MaxRowsPerUser, "row"), message.Number(s.Kept), message.Count(usable, "row")),
			Remedy:  "The output imitates the rows that are kept. A higher cap keeps more, and needs more noise."})
	}
	if o.Rows > 0 && slices.Contains([]int64{s.Kept, usable, s.Tally.Records}, o.Rows) {
		o.Tell("", Note{Kind: "true_row_count", Count: o.Rows,
			Message: fmt.Sprintf("--rows %d is the true number of rows, and the output publishes it", o.Rows),
			Remedy:  "The guarantee does not cover that. Unless the number is public already, leave --rows out."})
	}
	if o.AllowDropped {
		return nil
	}
	return Screen(s.Tally)
}

// Draft guesses a schema from a table's rows.
func Draft(ctx context.Context, in source.Input, progress message.Listener) (yaml []byte, err error) {
	err = source.Records(ctx, in, records.Request{Audience: records.Owner}, progress, func(stream *records.Stream) (err error) {
		yaml, err = draft.Write(ctx, stream)
		return err
	})
	return yaml, err
}
