package moraine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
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

// Cells counts some of a column's cells. In Parquet, a line is a row's number from 1,
// and in an engine it is zero.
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
	var found survey
	if reading = reading.At(options.HeaderLine); source.engine != nil {
		found, err = checkInEngine(ctx, source, reading)
	} else {
		found, err = checkInMemory(ctx, source, reading, options.Progress)
	}
	if err != nil {
		return nil, err
	}
	tally := found.tally
	c := &Checkup{Rows: found.rows, LeftOut: tally.Records() - found.rows}
	c.Layout, c.Ignored, c.Stop = tally.Origin.Layout, tally.Ignored(), cmp.Or(tally.Screen(), options.Schema.checkReviewed())
	for j, column := range found.schema.Columns {
		cells := func(reading codec.Reading) (c Cells) {
			c.Count, c.FirstLine = tally.Cells(j, reading)
			return c
		}
		c.Columns = append(c.Columns, ColumnCheckup{column.Name, found.schema.Describe(j), cells(codec.Kept).Count,
			cells(codec.Empty), cells(codec.Rounded), cells(codec.Clamped), cells(codec.Pooled), cells(codec.Unreadable)})
	}
	tellOwner(func(note Note) { c.Notes = append(c.Notes, note) }, slices.Concat(tally.Notes(), found.warnings), "")
	for _, people := range found.people {
		c.Users += people
	}
	if c.Users > 0 {
		c.Caps = capsFor(found.people)
	}
	return c, nil
}

// A survey is what reading a table showed.
type survey struct {
	schema   *schema.Schema
	rows     int64
	tally    *table.Tally
	warnings []table.Note
	people   map[int64]int64 // by their number of rows
}

func checkInMemory(ctx context.Context, source Source, by *schema.Schema, progress func(Progress)) (survey, error) {
	rows, tally, err := source.read(reservingToCheck(ctx), by, false, progress)
	if err != nil {
		return survey{}, err
	}
	found := survey{rows.Schema, int64(rows.Rows()), tally, slices.Concat(tally.RepeatedIDs(), rows.NumbersLikeIDs()), map[int64]int64{}}
	if rows.People != nil {
		for _, size := range rows.People.Sizes() {
			found.people[int64(size)]++
		}
	}
	return found, nil
}

// capsFor tries round caps only: the cap is published, and one person's exact number
// of rows must not be.
func capsFor(bySize map[int64]int64) (caps []Cap) {
	largest := slices.Max(slices.Collect(maps.Keys(bySize)))
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 3, 5} {
			c := Cap{MaxRowsPerUser: digit * power}
			limit := int64(c.MaxRowsPerUser)
			for size, people := range bySize {
				if c.RowsKept += people * min(size, limit); size > limit {
					c.UsersCut += people
				}
			}
			if caps = append(caps, c); limit >= largest {
				return caps
			}
		}
	}
}
