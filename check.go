package moraine

import (
	"cmp"
	"context"
	"slices"

	"github.com/moraine/moraine/internal/schema"
)

// CheckOptions say how [Check] reads a table.
type CheckOptions struct {
	// Schema is required, and may be a draft.
	Schema *Schema
	// User, HeaderLine and Progress are as in [Options].
	User       string
	HeaderLine int64
	Progress   func(Progress)
}

// A Checkup says how a table would be read. Its counts are exact, so it is for the
// table's owner alone, and not for publication.
type Checkup struct {
	// Rows is the number of rows that can be used, and LeftOut that of the others.
	Rows, LeftOut int64
	// Layout says in words how the file was taken. It is empty for rows in memory.
	Layout string
	// Columns are the schema's, in the table's order. Ignored names the table's others.
	Columns []ColumnCheckup
	Ignored []string
	// Stop is why [Fit] would stop before spending, with these options and no others:
	// [ErrDropped] or [ErrUnreviewed]. It is nil if the table and the schema give no cause.
	Stop error
	// Notes are those that [Fit] would give about the reading.
	Notes []Note
	// Users is the number of people with a row that can be used, if a user column
	// was named. Caps then lists rising caps, up to one that keeps every row.
	Users int64
	Caps  []Cap
}

// A ColumnCheckup says how one column's cells would be read. Its counts add up to the
// rows that have all their fields.
type ColumnCheckup struct {
	Name string
	// ReadAs gives the type, bounds and spelling in words.
	ReadAs string
	// Kept cells are read as they are.
	Kept int64
	// Rounded cells are fractions in an integer column, Clamped ones are out of bounds,
	// and Pooled ones count as the column's "other".
	Missing, Rounded, Clamped, Pooled, Unreadable Cells
}

// Cells counts some of a column's cells. In Parquet, a line is a row's number from 1.
type Cells struct{ Count, FirstLine int64 }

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
	if err := checkHeaderLine(options.HeaderLine); err != nil {
		return nil, err
	}
	reading, err := options.Schema.groupedBy(options.User)
	if err != nil {
		return nil, err
	}
	rows, tally, err := source.read(ctx, reading.At(options.HeaderLine), false, options.Progress)
	if err != nil {
		return nil, err
	}
	c := &Checkup{Rows: int64(rows.Rows()), LeftOut: tally.Records() - int64(rows.Rows())}
	c.Layout, c.Ignored, c.Stop = tally.Origin.Layout, tally.Ignored(), cmp.Or(tally.Screen(), options.Schema.checkReviewed())
	for j, column := range rows.Schema.Columns {
		cells := func(reading schema.Reading) (c Cells) {
			c.Count, c.FirstLine = tally.Cells(j, reading)
			return c
		}
		c.Columns = append(c.Columns, ColumnCheckup{column.Name, rows.Schema.Describe(j), cells(schema.Kept).Count,
			cells(schema.Empty), cells(schema.Rounded), cells(schema.Clamped), cells(schema.Pooled), cells(schema.Unreadable)})
	}
	tellOwner(func(note Note) { c.Notes = append(c.Notes, note) }, slices.Concat(tally.Notes(), tally.RepeatedIDs(), rows.NumbersLikeIDs()), "")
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
