package moraine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/count/pushdown"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/table"
)

// FromEngine is how the packages engine/postgres and engine/spark make their sources. Call
// those instead: a program cannot supply an engine of its own.
func FromEngine(table string, open sql.Opener) Source {
	return Source{name: sql.WithoutCredentials(table), engine: open}
}

var errRowsStayInEngine = message.BadOption(errors.New("a table in an engine can be checked and released, but its rows are never fetched"),
	"To draft a schema or to evaluate, export a sample of it to a file.")

// connect finds the table, and binds the schema to it. It reads no row. The caller closes the session.
func (s Source) connect(ctx context.Context, by *schema.Schema) (sql.Session, *schema.Binding, error) {
	if s.sheet != "" || by.HeaderLine > 1 {
		return nil, nil, message.BadOption(errors.New("a table in an engine has no sheets or lines"), "Leave out --sheet and --header-line.")
	}
	session, err := s.engine(ctx)
	if err != nil {
		return nil, nil, err
	}
	binding, err := pushdown.Bind(session, by)
	if err != nil {
		session.Close()
		return nil, nil, s.blame(err)
	}
	return session, binding, nil
}

func inEngine(counter *pushdown.Counter) realRows {
	return realRows{counter.Schema, counter, func(ctx context.Context, s *schema.Schema) (realRows, *table.Tally, error) {
		settled, tally, err := counter.Settle(ctx, s)
		return inEngine(settled), tally, err
	}}
}

// readInEngine is read, for a table that has been bound.
func (p plan) readInEngine(ctx context.Context, session sql.Session, binding *schema.Binding, salt uint64) (realRows, error) {
	if err := p.suitsEngine(binding.Schema); err != nil {
		return realRows{}, err
	}
	if p.Progress != nil {
		p.Progress(Progress{Stage: Reading})
	}
	counter, tally, err := pushdown.Read(ctx, session, binding, pushdown.Cap{Limit: p.MaxRowsPerUser, Salt: salt})
	if err != nil || p.Sealed {
		return inEngine(counter), err
	}
	if err := p.screenText(ctx, inEngine(counter)); err != nil {
		return realRows{}, err
	}
	tellOwner(p.Notes, slices.Concat(tally.Notes(), tally.NamedLikePeople()), "")
	return inEngine(counter), p.review(tally, counter.Rows+counter.OverCap, counter.Rows)
}

// suitsEngine refuses what an engine cannot count. A schema without columns leaves the part
// that depends on them for later.
func (p plan) suitsEngine(s *schema.Schema) error {
	const instead = "With --engine, use tree, privtree or marginals, or moments with --target w1, smooth, matern, laplace, ntk or sliced on up to 4 columns."
	switch {
	case p.Method == PMM || p.Method == PrunedPMM:
		return message.BadOption(fmt.Errorf("%s would take a pass over the table for every level", p.Method), instead)
	case p.Method == Moments && !p.moments.IsOnGrid(s):
		return message.BadOption(errors.New("these moments need arithmetic on every row that SQL cannot do exactly"), instead)
	case !p.Certify || len(s.Columns) == 0:
		return nil
	}
	var stated []codec.Domain // discovery may leave the others out
	for _, column := range s.Columns {
		if !column.Open || column.Ordered {
			stated = append(stated, column.Domain)
		}
	}
	if !certificate.IsOnMarginals(stated) {
		return message.BadOption(errors.New("an engine cannot measure the Wasserstein distance that --certify would bound"),
			"Leave it out: tree and privtree give a looser bound for free. With --engine it needs a schema that lists a category's values, or the types of over 3 columns.")
	}
	return nil
}

// checkInEngine is the reading of Check.
func checkInEngine(ctx context.Context, source Source, by *schema.Schema) (survey, error) {
	session, binding, err := source.connect(ctx, by)
	if err != nil {
		return survey{}, err
	}
	defer session.Close()
	counter, tally, err := pushdown.Read(ctx, session, binding, pushdown.Cap{})
	if err != nil {
		return survey{}, source.blame(err)
	}
	found := survey{schema: counter.Schema, rows: counter.Rows, tally: tally, warnings: tally.NamedLikePeople()}
	if by.User != "" {
		found.people, err = counter.People(ctx)
	}
	return found, source.blame(err)
}
