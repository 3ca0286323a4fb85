package moraine

import (
	"cmp"
	"io/fs"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/ledger"
)

// A Ledger is a file that keeps account of one budget across releases, and refuses to
// overspend it. Many processes may use one at once. See docs/ledger.md.
type Ledger struct {
	path string
}

// LedgerOptions are a ledger's terms, which can never be changed.
type LedgerOptions struct {
	// Epsilon and Delta are the most that all releases together may cost.
	Epsilon Epsilon
	Delta   Delta
	// Unit is "row", which is the default; "user", for releases with [Options.User]; or
	// "replace-user", which also takes the commands of earth mover's privacy.
	Unit string
}

// CreateLedger starts a ledger. It never replaces a file.
func CreateLedger(path string, options LedgerOptions) (*Ledger, error) {
	epsilon, badEpsilon := privacy.ParseEpsilon(string(options.Epsilon))
	delta, badDelta := privacy.ParseDelta(string(options.Delta))
	terms := ledger.Terms{Amount: ledger.Amount{Epsilon: epsilon, Delta: delta}, Unit: cmp.Or(ledger.Unit(options.Unit), ledger.Row)}
	if err := cmp.Or(badEpsilon, badDelta, terms.Check()); err != nil {
		return nil, message.Mark(err, message.ErrOption)
	}
	if err := ledger.Create(path, terms); err != nil {
		return nil, err
	}
	return &Ledger{path}, nil
}

// OpenLedger checks that a file is a ledger, of this or any earlier version.
func OpenLedger(path string) (*Ledger, error) {
	if _, err := ledger.Read(path); err != nil {
		return nil, err
	}
	return &Ledger{path}, nil
}

// An Amount is an ε with a δ.
type Amount struct {
	Epsilon Epsilon `json:"epsilon"`
	Delta   Delta   `json:"delta"`
}

// A Balance is what a ledger holds. Its JSON is what `moraine ledger show --json` prints.
type Balance struct {
	// Format is the version of the file.
	Format  int           `json:"format"`
	Unit    string        `json:"unit"`
	Total   Amount        `json:"total"`
	Spent   Amount        `json:"spent"`
	Left    Amount        `json:"left"`
	Entries []LedgerEntry `json:"entries"`
}

// A LedgerEntry is what one release cost, in the ledger's unit.
type LedgerEntry struct {
	// Date is in UTC, as 2026-12-31.
	Date string `json:"date"`
	What string `json:"what"`
	Amount
}

// Balance reads the ledger as it is now.
func (l *Ledger) Balance() (*Balance, error) {
	book, err := ledger.Read(l.path)
	if err != nil {
		return nil, err
	}
	public := func(a ledger.Amount) Amount { return Amount{Epsilon: a.Epsilon.Text(), Delta: a.Delta.Text()} }
	b := &Balance{Format: book.Format, Unit: string(book.Unit), Total: public(book.Amount), Spent: public(book.Spent()), Left: public(book.Left()), Entries: []LedgerEntry{}}
	for _, entry := range book.Entries {
		b.Entries = append(b.Entries, LedgerEntry{Date: entry.Date, What: entry.What, Amount: public(entry.Amount)})
	}
	return b, nil
}

func (l *Ledger) file() fs.FileInfo {
	if l == nil {
		return nil
	}
	return files.Identify(l.path, nil)
}
