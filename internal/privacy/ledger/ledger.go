// Package ledger keeps account of a privacy budget across runs, in a file. See docs/ledger.md.
package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
)

// A Unit says which tables are neighbours.
type Unit string

const (
	// Row and User are for adding or removing one row, or one person.
	Row  Unit = "row"
	User Unit = "user"
	// ReplaceUser is for changing all of one person's rows. The number of people is public.
	ReplaceUser Unit = "replace-user"
)

// Units lists them all.
var Units = []Unit{Row, User, ReplaceUser}

// An Amount is a guarantee's ε and δ.
type Amount struct {
	Epsilon privacy.Epsilon `json:"epsilon"`
	Delta   privacy.Delta   `json:"delta"`
}

func (a Amount) String() string { return fmt.Sprintf("ε = %v and δ = %v", a.Epsilon, a.Delta) }

// Terms are fixed when a ledger is made.
type Terms struct {
	Amount
	Unit Unit `json:"unit"`
}

// An Entry is one charge. It is in the ledger's unit, and holds only public values.
type Entry struct {
	Date string `json:"date"`
	What string `json:"what"`
	Amount
}

// A Book is all that a ledger holds.
type Book struct {
	Format int
	Terms
	Entries []Entry
}

// Spent returns the sum of the charges. Sums of ε and of δ hold also when each release is
// chosen by looking at the last.
func (b *Book) Spent() (spent Amount) {
	for _, entry := range b.Entries {
		spent = Amount{spent.Epsilon.Plus(entry.Epsilon), spent.Delta.Plus(entry.Delta)}
	}
	return spent
}

// Left returns what may still be spent.
func (b *Book) Left() Amount {
	spent := b.Spent()
	return Amount{b.Epsilon.Minus(spent.Epsilon), b.Delta.Minus(spent.Delta)}
}

// A Request is a release that is about to be made, with its own guarantee.
type Request struct {
	What string
	Terms
}

// ErrRefused marks a release that a ledger has no room for, or that is in another unit.
var ErrRefused = errors.New("the ledger refuses the release")

var unitRemedies = map[Unit]string{
	Row:         "Leave out --user, or keep this release in a ledger of another unit.",
	User:        "It takes only `moraine synth` with --user. Earth mover's releases publish the number of people, and need the unit replace-user.",
	ReplaceUser: "Add --user and --max-rows-per-user.",
}

// price returns what a release costs in the ledger's unit, if it fits.
func (b *Book) price(r Request) (Amount, error) {
	cost := r.Amount
	if b.Unit == ReplaceUser && r.Unit == User {
		cost.Epsilon, cost.Delta = privacy.ForReplacement(r.Epsilon, r.Delta)
	} else if b.Unit != r.Unit {
		return cost, message.Mark(message.WithRemedy(fmt.Errorf("its unit is %s, and this release's is %s", b.Unit, r.Unit), "%s", unitRemedies[b.Unit]), ErrRefused)
	}
	if left := b.Left(); cost.Epsilon.Cmp(left.Epsilon) > 0 || cost.Delta.Cmp(left.Delta) > 0 {
		return cost, message.Mark(message.WithRemedy(fmt.Errorf("this release would cost %v, and what is left is %v", cost, left),
			"Ask for less. `moraine sample` draws more rows from an earlier release for free."), ErrRefused)
	}
	return cost, nil
}

// Check refuses terms that are out of range.
func (t Terms) Check() error {
	_, badEpsilon := privacy.ParseEpsilon(t.Epsilon.String())
	_, badDelta := privacy.ParseDelta(t.Delta.String())
	if !slices.Contains(Units, t.Unit) {
		return message.WithRemedy(fmt.Errorf("%.40q is not a unit", t.Unit), "Use one of %q.", Units)
	}
	return errors.Join(badEpsilon, badDelta)
}
