package source

import (
	"context"
	"errors"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/count/pushdown"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

var errNoSheets = message.BadOption(errors.New("a table in an engine has no sheets or lines"), "Leave out --sheet and --header-line.")

func (r Reading) loadInEngine(ctx context.Context, in Input) (Loaded, error) {
	if in.sheet != "" || r.Schema.HeaderLine > 1 {
		return Loaded{}, errNoSheets
	}
	session, err := in.engine(ctx)
	if err != nil {
		return Loaded{}, err
	}
	counter, tally, err := r.freeze(ctx, session)
	if err != nil {
		session.Close()
		return Loaded{}, message.In(in.name, err)
	}
	survey := &Survey{Tally: tally, Kept: counter.Rows, Counter: counter, People: counter.People}
	survey.Watch = func(ctx context.Context) error { return pushdown.Watch(ctx, session, tally, r.Salt, false) }
	survey.Try = func(ctx context.Context, s *schema.Schema) (*rows.Tally, error) {
		_, tally, err := counter.Settle(ctx, s)
		return tally, err
	}
	return Loaded{Coded: r.inEngine(counter), Survey: survey, Close: session.Close}, nil
}

func (r Reading) freeze(ctx context.Context, session sql.Session) (*pushdown.Counter, *rows.Tally, error) {
	binding, err := pushdown.Bind(session, r.Schema)
	if err == nil {
		_, err = r.plan(binding.Schema)
	}
	if err != nil {
		return nil, nil, err
	}
	return pushdown.Read(ctx, session, binding, pushdown.Cap{Limit: r.MaxRowsPerUser, Salt: r.Salt})
}

func (r Reading) inEngine(counter *pushdown.Counter) count.Coded {
	return count.Coded{Schema: counter.Schema, Counter: counter, Recode: func(ctx context.Context, s *schema.Schema) (count.Coded, error) {
		settled, tally, err := counter.Settle(ctx, s)
		if err == nil && r.Recoded != nil {
			r.Recoded(tally)
		}
		return r.inEngine(settled), err
	}}
}
