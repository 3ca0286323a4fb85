package moraine

import (
	"cmp"
	"context"
	"math"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/count"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/discovery"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// Fit reads a table, spends the budget, and returns the release. Save it before
// anything else: fitting again spends the budget again.
func Fit(ctx context.Context, source Source, options Options) (*Release, error) {
	p, err := options.planFor(source)
	if err != nil {
		return nil, err
	}
	return p.fit(ctx, source, freshApparatus())
}

// An apparatus is how a release is counted, and all of its randomness. It is a
// value so that the privacy tests can record and replay what passes through it.
type apparatus struct {
	watch func(count.Counter) count.Counter
	noise curator.Noise
	seed  uint64
	salt  uint64 // picks the rows of a person over the cap; never published
}

func freshApparatus() apparatus {
	return apparatus{func(c count.Counter) count.Counter { return c }, curator.ExactNoise(), freshSeed(), freshSeed()}
}

func (p plan) fit(ctx context.Context, source Source, with apparatus) (*Release, error) {
	p, rows, disconnect, err := p.prepare(ctx, source, with.salt)
	defer disconnect()
	if err != nil {
		return nil, unspent(err)
	}
	// The curator and the mechanisms know only rows. A person is a group of them.
	model, certificate := p.budgets()
	forModel, forCertificate := model.PerRow(p.rowsPerUnit()), certificate.PerRow(p.rowsPerUnit())
	c := curator.New(with.watch(rows.counter), with.noise, forModel.Plus(forCertificate))
	if p.Progress != nil {
		const total = 1000
		c.OnCharge = func(spentBefore float64) { p.Progress(Progress{Fitting, int64(spentBefore * total), total}) }
	}
	var found *discovery.Report
	if !rows.schema.IsComplete() {
		if rows, found, err = p.discover(ctx, c, rows, forModel); err != nil {
			return nil, p.unreleased(message.WithRemedy(err, "%s", p.spentOnDiscovery(c.Spent(), forModel)))
		}
		c, forModel = c.Over(with.watch(rows.counter)), forModel.Minus(c.Spent())
	}
	made, err := p.spend(ctx, c, rows.schema, forModel, forCertificate, with.seed)
	if err != nil {
		return nil, p.unreleased(err)
	}
	made.Rho, made.Spending = model.Rho, privacy.PerPerson(c.Spending(), p.rowsPerUnit(), model.Plus(certificate))
	made.Discovery = found
	made.Format = made.OldestFormat()
	return &Release{release: made}, nil
}

// prepare is all that comes before the first noise. Its last step charges the ledger.
func (p plan) prepare(ctx context.Context, source Source, salt uint64) (_ plan, rows realRows, disconnect func(), err error) {
	if disconnect, err = func() {}, p.askLedger(); err != nil {
		return p, rows, disconnect, err
	}
	if source.engine == nil {
		rows, err = p.read(ctx, source, salt)
	} else if session, binding, failure := source.connect(ctx, p.reading); failure != nil {
		err = failure
	} else {
		rows, err = p.readInEngine(ctx, session, binding, salt)
		disconnect, err = session.Close, source.blame(err)
	}
	if err == nil && p.Schema == nil {
		p, err = p.forColumns(rows.schema)
	}
	if err == nil {
		err = p.chargeLedger(ctx)
	}
	return p, rows, disconnect, err
}

func (p plan) unreleased(err error) error {
	if p.Ledger != nil {
		return message.WithRemedy(err, "Nothing was released, and the ledger's charge stands.")
	}
	return message.WithRemedy(err, "Nothing was released.")
}

func unspent(err error) error { return message.WithRemedy(err, "No budget was spent.") }

// spend builds the release. It has the curator and public values, and no rows.
func (p plan) spend(ctx context.Context, c *curator.Curator, s *schema.Schema, forModel, forCertificate privacy.Budget, seed uint64) (*release.Release, error) {
	f, err := p.runMechanism(ctx, c, s, forModel, seed)
	if err != nil {
		return nil, err
	}
	facts := release.Facts{Method: string(p.Method), Epsilon: p.epsilon, Delta: p.delta, Unit: release.UnitRow, Seed: seed, Moments: f.moments, Certificate: f.certificate}
	if p.User != "" {
		facts.Unit, facts.MaxRowsPerUser = release.UnitUser, p.MaxRowsPerUser
	}
	facts.EstimatedRows = int64(max(1, min(math.Round(f.rows), count.MaxRows)))
	facts.Rows = cmp.Or(p.Rows, facts.EstimatedRows)
	// The choice is made beforehand: the lesser of two bounds would hold less often.
	if p.Certify {
		sample := certificate.Sample{Measure: f.measure, Rows: facts.Rows, Seed: seed}
		if facts.Certificate, err = certificate.Paid(ctx, c, s.Domains(), sample, forCertificate); err != nil {
			return nil, err
		}
	} else if f.tree.Leaves != nil {
		facts.Certificate = certificate.Free(s.Domains(), f.tree.Measure, *f.tree.Leaves, facts.Rows, seed)
	}
	return &release.Release{Facts: facts, Schema: s, Measure: f.measure}, nil
}

// budgets divides the budget. A paid certificate is pure ε, and the model has the
// rest of ε with all of δ, so that the two add up to the stated guarantee.
func (p plan) budgets() (model, certificate privacy.Budget) {
	const certificatePercent = 5
	epsilon := p.epsilon
	if p.Certify {
		parts := epsilon.Split(certificatePercent, 100-certificatePercent)
		certificate.Epsilon, epsilon = parts[0], parts[1]
	}
	return privacy.BudgetFor(epsilon, p.delta.Minus(p.forValues)), certificate
}
