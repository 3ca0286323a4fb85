// Package sensitive is the way from a real table to a curator, which gives only noisy answers:
//
//	table, err := sensitive.Open(ctx, input, reading) // reads and caps; spends nothing
//	c, err := table.Spend(ctx, guarantee, account)    // charges the ledger
//
// Rows, readers and counters are in its folder internal, so no code outside it can name one.
// docs/design/review-guide.md takes a reviewer through it.
package sensitive

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
	"github.com/moraine/moraine/internal/sensitive/owner"
)

// An Input is where real rows come from. It gives none of them to its holder.
type Input = source.Input

// FromFile is the table in a file or a folder.
func FromFile(path string) Input { return source.File(path) }

// FromStream is FromFile, for a stream that messages call by the given name.
func FromStream(name string, stream io.Reader) Input { return source.Stream(name, stream) }

// FromStrings is a program's own rows.
func FromStrings(header []string, rows iter.Seq2[[]string, error]) Input {
	return source.Strings(header, rows)
}

// InEngine is a table whose rows stay in a database.
func InEngine(table string, open sql.Opener) Input { return source.Engine(table, open) }

// A Reading says how to open a table for a release.
type Reading struct {
	// Schema names the columns, and any user column.
	Schema *schema.Schema
	// MaxRowsPerUser is required with a user column.
	MaxRowsPerUser int
	// Plan is shown the table's columns before any row is read. It may refuse them.
	Plan func(*schema.Schema) (memory.Footprint, error)
	// Advice, if set, adds to the remedy for a table that does not fit in memory.
	Advice string
	// Owner is told exact facts, and may stop the run. Without one the run is sealed: those
	// facts go nowhere, and no row can cause an error, short of the limits on size.
	Owner *owner.Owner
}

// A Table is real rows, read and capped. All that can be done with them is Spend.
type Table struct {
	// Schema has the order and the spelling of the table's header.
	Schema *schema.Schema
	// Close ends the connection to an engine.
	Close func()

	maxRowsPerUser int
	// newCurator holds the rows, where nothing can print them. It is nil once they are spent.
	newCurator func(privacy.Guarantee) *curator.Curator
}

// Open reads a table, and caps each person's rows. It spends nothing.
func Open(ctx context.Context, in Input, r Reading) (*Table, error) {
	if r.MaxRowsPerUser < 0 || (r.MaxRowsPerUser > 0) != (r.Schema.User != "") {
		return nil, errors.New("a user column and a cap go together")
	}
	tap := source.TapOf(in)
	reading := source.Reading{Schema: r.Schema, MaxRowsPerUser: r.MaxRowsPerUser, Salt: tap.Salt, Plan: r.Plan, Remedy: source.UseAnEngine + r.Advice}
	if r.Owner != nil {
		reading.Audience, reading.Progress = records.Owner, r.Owner.Progress
		reading.Recoded = func(tally *rows.Tally) { r.Owner.Tell("as discovered, ", owner.Notes(tally)...) }
	}
	if r.Schema.IsLinked() {
		return openLinked(ctx, in, r, reading, tap)
	}
	loaded, err := source.Load(ctx, in, reading)
	if err != nil {
		return nil, err
	}
	if r.Owner != nil {
		if err := r.Owner.Review(ctx, reading, loaded.Survey); err != nil {
			loaded.Close()
			return nil, message.In(in.Name(), err)
		}
	}
	coded := loaded.Coded
	return &Table{Schema: coded.Schema, Close: loaded.Close, maxRowsPerUser: r.MaxRowsPerUser, newCurator: func(g privacy.Guarantee) *curator.Curator {
		return curator.New(watched(coded, tap), tap.Noise, g, r.MaxRowsPerUser)
	}}, nil
}

// watched lets a tap see the questions, also after the rows have been coded again.
func watched(coded count.Coded, tap source.Tap) count.Coded {
	return count.Coded{Schema: coded.Schema, Counter: tap.Watch(coded.Counter), Recode: func(ctx context.Context, s *schema.Schema) (count.Coded, error) {
		recoded, err := coded.Recode(ctx, s)
		return watched(recoded, tap), err
	}}
}
