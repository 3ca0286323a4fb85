package sensitive

import (
	"context"
	"errors"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/ledger"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// An Account is the ledger that a release is charged to. The zero Account charges nothing.
type Account struct {
	Ledger *string // the file's path
	ledger.Label
}

func (a Account) request(g privacy.Guarantee, maxRowsPerUser int) ledger.Request {
	terms := ledger.Terms{Amount: ledger.Amount{Epsilon: g.Epsilon, Delta: g.Delta}, Unit: ledger.Row}
	if maxRowsPerUser > 0 {
		terms.Unit = ledger.User
	}
	return ledger.Request{Label: a.Label, Terms: terms, Parts: &g}
}

// Admits returns the error that Spend would, if it were called now. That spares the reading of a
// table that could not be paid for.
func (a Account) Admits(g privacy.Guarantee, r Reading) error {
	if a.Ledger == nil {
		return nil
	}
	request := a.request(g, r.MaxRowsPerUser)
	if len(r.Schema.Columns) == 0 { // the header will settle the price in ρ
		request.Parts = new(privacy.Guarantee)
	}
	return ledger.Admits(*a.Ledger, request)
}

// Spend charges the guarantee to the ledger, and only then returns a curator that keeps to it.
// A table can be spent once.
//
// Privacy: the ledger and the curator get the same guarantee, and the curator the cap that the
// rows were cut to.
func (t *Table) Spend(ctx context.Context, g privacy.Guarantee, a Account) (*curator.Curator, error) {
	newCurator := t.newCurator
	if newCurator == nil {
		return nil, errors.New("the table has been spent already")
	}
	if g.ForValues.Cmp(g.Delta) > 0 {
		return nil, errors.New("more δ is set aside than there is")
	}
	t.newCurator = nil
	if a.Ledger != nil {
		if _, err := ledger.Charge(ctx, *a.Ledger, a.request(g, t.maxRowsPerUser)); err != nil {
			return nil, err
		}
	}
	return newCurator(g), nil
}
