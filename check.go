package moraine

import (
	"context"
	"slices"
)

// CheckOptions say how [Check] reads a table.
type CheckOptions struct {
	// Schema is required, and may be a draft.
	Schema *Schema
	// User and Progress are as in [Options].
	User     string
	Progress func(Progress)
}

// A Checkup says how a table would be read. Its counts are exact, so it is for the
// table's owner alone, and not for publication.
type Checkup struct {
	// Rows is the number of rows that can be used, and LeftOut that of the others.
	Rows, LeftOut int64
	// Notes are those that [Fit] would give about the reading.
	Notes []Note
	// Users is the number of people with a row that can be used, if a user column
	// was named. Caps then lists rising caps, up to one that keeps every row.
	Users int64
	Caps  []Cap
}

// A Cap is what one value of [Options.MaxRowsPerUser] would do.
type Cap struct {
	MaxRowsPerUser int
	// RowsKept is the number of rows left, and UsersCut that of the people who lose some.
	RowsKept, UsersCut int64
}

// Check reads a table as [Fit] would, and spends nothing.
func Check(ctx context.Context, source Source, options CheckOptions) (*Checkup, error) {
	if options.Schema == nil || options.Schema.schema == nil {
		return nil, errNoSchema
	}
	reading, err := options.Schema.groupedBy(options.User)
	if err != nil {
		return nil, err
	}
	rows, tally, err := source.read(ctx, reading, false, options.Progress)
	if err != nil {
		return nil, err
	}
	c := &Checkup{Rows: int64(rows.Rows()), LeftOut: tally.Records() - int64(rows.Rows())}
	tellOwner(func(note Note) { c.Notes = append(c.Notes, note) }, append(tally.Notes(), tally.RepeatedIDs()...), "")
	if rows.People != nil && rows.Rows() > 0 {
		sizes := rows.People.Sizes()
		c.Users, c.Caps = int64(len(sizes)), capsFor(sizes)
	}
	return c, nil
}

// capsFor tries round caps only: the cap is published, and one person's exact number
// of rows must not be.
func capsFor(sizes []int) (caps []Cap) {
	largest := slices.Max(sizes)
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 3, 5} {
			c := Cap{MaxRowsPerUser: digit * power}
			for _, size := range sizes {
				if c.RowsKept += int64(min(size, c.MaxRowsPerUser)); size > c.MaxRowsPerUser {
					c.UsersCut++
				}
			}
			if caps = append(caps, c); c.MaxRowsPerUser >= largest {
				return caps
			}
		}
	}
}
