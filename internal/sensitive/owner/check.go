package owner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/schema/rule"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// A Checkup says how a table would be read. Its counts are exact, so it is for the
// table's owner alone, and not for publication.
type Checkup struct {
	// Rows is the number of rows that can be used, and LeftOut that of the others.
	Rows    int64 `json:"rows"`
	LeftOut int64 `json:"left_out"`
	// Layout says in words how the file was taken. It is empty for rows in memory.
	Layout string `json:"layout"`
	// Columns are the schema's, in the table's order. Ignored names the table's others.
	Columns []ColumnCheckup `json:"columns,omitempty"`
	Ignored []string        `json:"ignored,omitempty"`
	// Rules are the schema's, and Computed names its columns that are worked out, and not read.
	Rules    []RuleCheckup `json:"rules,omitempty"`
	Computed []string      `json:"computed,omitempty"`
	// Stop is why Fit would stop before spending, with these options and no others:
	// ErrDropped, ErrRepeatedID or ErrUnreviewed. It is nil if the table and the schema give no cause.
	Stop error `json:"-"`
	// Notes are those that Fit would give about the reading.
	Notes []Note `json:"notes,omitempty"`
	// Users is the number of people with a row that can be used, if a user column
	// was named. Caps then lists rising caps, up to one that keeps every row.
	Users int64 `json:"users"`
	Caps  []Cap `json:"caps,omitempty"`
	// Tables are those of a linked schema. Beside them only Rows, LeftOut, Stop, Users and the Notes on lookups are set.
	Tables []TableCheckup `json:"tables,omitempty"`
}

// A ColumnCheckup says how one column's cells would be read. Its counts add up to the
// rows that have all their fields.
type ColumnCheckup struct {
	Name string `json:"name"`
	// ReadAs gives the type, bounds and spelling in words.
	ReadAs string `json:"read_as"`
	// Likely gives the same as one trial of discovery found them, for a column that the schema leaves open.
	Likely string `json:"likely"`
	// Kept cells are read as they are.
	Kept int64 `json:"kept"`
	// Rounded cells are fractions in an integer column, Clamped ones are out of bounds,
	// and Pooled ones count as the column's "other".
	Missing    Cells `json:"missing"`
	Rounded    Cells `json:"rounded"`
	Clamped    Cells `json:"clamped"`
	Pooled     Cells `json:"pooled"`
	Unreadable Cells `json:"unreadable"`
}

// A RuleCheckup counts the readable rows that break one rule. A row may break several.
type RuleCheckup struct {
	Rule   string `json:"rule"`
	Broken Cells  `json:"broken"`
	// Pending is set if one of its columns is still to be discovered. The count is then a forecast,
	// unless Untried says that none could be made.
	Pending bool `json:"pending"`
	Untried bool `json:"untried"`
}

// Cells counts some of a column's cells. In Parquet, a line is a row's number from 1,
// and in an engine it is zero.
type Cells struct {
	Count     int64 `json:"count"`
	FirstLine int64 `json:"first_line"`
}

// A Cap is what one value of MaxRowsPerUser would do.
type Cap struct {
	MaxRowsPerUser int `json:"max_rows_per_user"`
	// RowsKept is the number of rows left, and UsersCut that of the people who lose some.
	RowsKept int64 `json:"rows_kept"`
	UsersCut int64 `json:"users_cut"`
}

// Check reads a table as a release would, but for the cap.
func Check(ctx context.Context, in source.Input, by *schema.Schema, progress message.Listener) (*Checkup, error) {
	if by.IsLinked() {
		return checkLinked(ctx, in, by, progress)
	}
	reading := source.Reading{Schema: by, Audience: records.Owner, Salt: source.TapOf(in).Salt, Progress: progress, Remedy: source.UseAnEngine}
	loaded, err := source.Load(ctx, in, reading)
	if err != nil {
		return nil, err
	}
	defer loaded.Close()
	c := new(Checkup)
	if err := c.fill(ctx, Owner{HasDelta: true}, reading, loaded.Survey); err != nil {
		return nil, message.In(in.Name(), err)
	}
	if by.User == "" || c.Rows == 0 {
		return c, nil
	}
	bySize, err := loaded.Survey.People(ctx)
	if err != nil {
		return nil, message.In(in.Name(), err)
	}
	for _, people := range bySize {
		c.Users += people
	}
	c.Caps = capsFor(bySize)
	return c, nil
}

// fill takes down all that an owner would be told.
func (c *Checkup) fill(ctx context.Context, o Owner, reading source.Reading, survey *source.Survey) error {
	tally := survey.Tally
	if err := survey.Watch(ctx); err != nil {
		return err
	}
	likely, untried, err := rehearsed(ctx, survey)
	if err != nil {
		return err
	}
	c.Rows, c.LeftOut = survey.Kept, tally.LeftOut
	c.Stop = cmp.Or(errNoHeader(reading.Schema, survey), Screen(likely), o.foresee(ctx, survey), screenIDs(tally))
	c.Notes = slices.Concat(unlistedByName(tally.Binding), Notes(tally), unheldValues(survey), noAnswerCodes(survey), qualifiedColumns(survey.Table), warnOfIDs(survey))
	c.describe(tally)
	for i, r := range tally.Binding.Schema.Rules {
		c.Rules = append(c.Rules, RuleCheckup{Rule: r.Name(), Broken: cellsOf(likely.Broken[i]), Pending: r.Pending, Untried: r.Pending && untried[i]})
	}
	return ctx.Err()
}

// describe fills in how a file and its columns were read.
func (c *Checkup) describe(tally *rows.Tally) {
	s := tally.Binding.Schema
	c.Layout, c.Computed = tally.Origin.Layout, s.Computed()
	for field, used := range tally.Binding.UsedFields() {
		if name := tally.Binding.Header[field]; !used && name != "" && rule.Find(c.Computed, name) < 0 {
			c.Ignored = append(c.Ignored, name)
		}
	}
	for j, column := range s.Columns {
		var cells [codec.Readings]Cells
		kept := wellFormed(tally)
		for reading, f := range tally.Cells[j] {
			cells[reading], kept = cellsOf(f), kept-f.Count
		}
		c.Columns = append(c.Columns, ColumnCheckup{Name: column.Name, ReadAs: s.Describe(j), Kept: kept, Missing: cells[codec.Empty],
			Rounded: cells[codec.Rounded], Clamped: cells[codec.Clamped], Pooled: cells[codec.Pooled], Unreadable: cells[codec.Unreadable]})
	}
}

func cellsOf(f rows.Finding) Cells { return Cells{Count: f.Count, FirstLine: f.FirstLine} }

// capsFor tries round caps only: the cap is published, and one person's exact number
// of rows must not be.
func capsFor(bySize map[int64]int64) (caps []Cap) {
	largest := slices.Max(slices.Collect(maps.Keys(bySize)))
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 3, 5} {
			c := Cap{MaxRowsPerUser: digit * power}
			limit := int64(c.MaxRowsPerUser)
			for size, people := range bySize {
				c.RowsKept += people * min(size, limit)
				if size > limit {
					c.UsersCut += people
				}
			}
			caps = append(caps, c)
			if limit >= largest {
				return caps
			}
		}
	}
}
