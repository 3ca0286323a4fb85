package moraine

import (
	"context"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method"
	"github.com/moraine/moraine/internal/privacy/ledger"
	"github.com/moraine/moraine/internal/sensitive"
)

// Fit reads a table, spends the budget, and returns the release. Save it before
// anything else: fitting again spends the budget again.
func Fit(ctx context.Context, source Source, options Options) (*Release, error) {
	j, err := newJob(ctx, source, options)
	if err != nil {
		return nil, err
	}
	return j.fit(ctx)
}

// A job is a source and its options, checked as far as can be without reading.
type job struct {
	input   sensitive.Input
	request method.Request
	reading sensitive.Reading
	// plan is for the schema as it is stated. Without one, the header may change it.
	plan            method.Plan
	ledger          *Ledger
	output, purpose string // for its entry
}

func newJob(ctx context.Context, source Source, options Options) (j job, err error) {
	j.input, j.ledger, j.purpose = sensitive.Input(source), options.Ledger, options.Purpose
	j.request, err = options.request(j.input)
	if err == nil {
		j.reading, err = options.reading(ctx, j.input, j.request)
	}
	if err == nil {
		j.plan, err = j.request.For(j.reading.Schema)
	}
	return j, err
}

func (j job) fit(ctx context.Context) (*Release, error) {
	if err := j.account(j.plan).Admits(j.plan.Guarantee, j.reading); err != nil {
		return nil, unspent(err)
	}
	if j.input.InEngine() { // which does not say how far it is
		j.request.Progress.Tell(Reading, 0, 0)
	}
	table, err := sensitive.Open(ctx, j.input, j.reading)
	if err != nil {
		return nil, unspent(err)
	}
	defer table.Close()
	plan, err := j.request.For(table.Schema)
	if err != nil {
		return nil, unspent(err)
	}
	c, err := table.Spend(ctx, plan.Guarantee, j.account(plan))
	if err != nil {
		return nil, unspent(err)
	}
	made, err := method.Run(ctx, c, plan)
	if err != nil && j.ledger != nil {
		return nil, message.WithRemedy(err, "Nothing was released, and the ledger's charge stands.")
	} else if err != nil {
		return nil, message.WithRemedy(err, "Nothing was released.")
	}
	return &Release{release: made}, nil
}

func unspent(err error) error { return message.WithRemedy(err, "No budget was spent.") }

func (j job) account(plan method.Plan) sensitive.Account {
	if j.ledger == nil {
		return sensitive.Account{}
	}
	return sensitive.Account{Ledger: &j.ledger.path, Label: ledger.Label{What: "synth --method " + string(plan.Name), Output: j.output, Purpose: j.purpose}}
}
