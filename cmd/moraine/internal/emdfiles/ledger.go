package emdfiles

import (
	"context"
	"errors"
	"fmt"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/ledger"
)

// An Account is the ledger that a command charges. Without a Path it charges nothing.
type Account struct {
	Path string
	// What names the command in the ledger.
	What string
	// PublicItems is everyone's number of items, if the owner says that it is no secret.
	PublicItems int
	// TrustShuffler charges what holds behind a shuffler, and not what holds without one.
	TrustShuffler bool
}

// request prices a guarantee by its worst case: all of one person's items replaced.
func (a Account) request(g emd.Guarantee) (ledger.Request, error) {
	r := ledger.Request{What: a.What, Terms: ledger.Terms{Unit: ledger.ReplaceUser}}
	switch {
	case g.Form == emd.Discrete:
		return r, message.WithRemedy(errors.New("a ledger takes no release of the discrete form"), "Use the unbounded form.")
	case g.Form == emd.Bounded && a.PublicItems != g.Items:
		return r, message.WithRemedy(errors.New("a ledger takes the bounded form only if everyone's number of items is public"),
			"If it is, add --public-items %d. Otherwise use the unbounded form.", g.Items)
	case g.UnshuffledEpsilon != "" && !a.TrustShuffler:
		g.WorstEpsilon, g.Delta = g.UnshuffledEpsilon, "0"
	}
	var err error
	if r.Delta, err = privacy.ParseDelta(string(g.Delta)); err == nil {
		err = r.Epsilon.UnmarshalJSON([]byte(g.WorstEpsilon)) // it may be above what a flag allows
	}
	return r, err
}

// Ask spares the reading of a table, if the ledger cannot be opened or is of another unit. What
// a release costs can depend on the number of people.
func (a Account) Ask() error {
	if a.Path == "" {
		return nil
	}
	return ledger.Admits(a.Path, ledger.Request{Terms: ledger.Terms{Unit: ledger.ReplaceUser}})
}

// Charge must come before any noise is drawn. It returns a sentence on what is left.
func (a Account) Charge(ctx context.Context, g emd.Guarantee) (left string, err error) {
	if a.Path == "" {
		return "", nil
	}
	r, err := a.request(g)
	var amount ledger.Amount
	if err == nil {
		amount, err = ledger.Charge(ctx, a.Path, r)
	}
	if err != nil {
		return "", message.WithRemedy(err, "No budget was spent.")
	}
	return fmt.Sprintf("The ledger was charged the worst case, and has %v left.\n", amount), nil
}
