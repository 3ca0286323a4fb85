package emdfiles

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy/ledger"
)

// An Account is the ledger that a command charges. Without a Path it charges nothing.
type Account struct {
	Path string
	ledger.Label
	emd.Trust
}

// Ask fails before a table is read, if the ledger cannot be opened or is of another unit. It
// cannot check the price yet, because that can depend on the number of people.
func (a Account) Ask() error {
	if a.Path == "" {
		return nil
	}
	return ledger.Admits(a.Path, ledger.Request{Terms: ledger.Terms{Unit: ledger.ReplaceUser}})
}

// Charge must come before any noise is drawn. It tells w what is left.
func (a Account) Charge(ctx context.Context, g emd.Guarantee, w io.Writer) error {
	if a.Path == "" {
		return nil
	}
	r := ledger.Request{Label: a.Label, Terms: ledger.Terms{Unit: ledger.ReplaceUser}}
	epsilon, delta, err := g.Price(a.Trust)
	if err == nil { // they may be above what a flag allows
		err = cmp.Or(r.Epsilon.UnmarshalJSON([]byte(epsilon)), r.Delta.UnmarshalJSON([]byte(delta)))
	}
	var book *ledger.Book
	if err == nil {
		book, err = ledger.Charge(ctx, a.Path, r)
	}
	if err != nil {
		return message.WithRemedy(err, "No budget was spent.")
	}
	fmt.Fprintf(w, "The ledger was charged the worst case. %s\n", book.Standing())
	return nil
}
