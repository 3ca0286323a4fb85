package ledger

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/moraine/moraine/internal/message"
)

// Create starts a ledger. It never replaces a file.
func Create(path string, terms Terms) error {
	if err := terms.Check(); err != nil {
		return err
	}
	// A link fails if the name is taken, and shows the file whole or not at all.
	draft, err := os.CreateTemp(filepath.Dir(path), ".moraine-*.tmp")
	if err != nil {
		return blame(path, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(append(fmt.Appendf(nil, "%s%d\n", Magic, Format), line(terms)...))
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = linkOrMove(draft.Name(), path)
	}
	if errors.Is(err, fs.ErrExist) {
		return message.WithRemedy(fmt.Errorf("%s exists already", path), "A ledger is made once: a new one would forget what was spent.")
	}
	if folder, failed := os.Open(filepath.Dir(path)); failed == nil {
		folder.Sync() // not every system can
		folder.Close()
	}
	return blame(path, err)
}

// linkOrMove allows for file systems that have no links.
func linkOrMove(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	claim, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	claim.Close()
	return os.Rename(from, to)
}

func blame(path string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = message.WithRemedy(inner.Err, "Check the path, and that you may write to it. `moraine ledger init` makes a ledger.")
	}
	return fmt.Errorf("the ledger %s: %w", path, err)
}

// Read returns what a ledger holds now. It needs no lock, as charges are only ever appended.
func Read(path string) (*Book, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, blame(path, err)
	}
	defer file.Close()
	book, _, err := read(file)
	return book, blame(path, err)
}

// IsAt reports whether a regular file starts like a ledger, even a damaged one.
func IsAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, isLedger := versionIn(file)
	return isLedger
}

// read also returns the text that it took in.
func read(file *os.File) (*Book, []byte, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, nil, err
	}
	book, length, err := parse(text)
	return book, text[:length], err
}

// Admits returns the error that Charge would, if it were called now.
func Admits(path string, r Request) error {
	book, err := Read(path)
	if err != nil {
		return err
	}
	_, err = book.price(r)
	return blame(path, err)
}

// Charge records a release, if it fits, and returns once that is on disk. No noise may be
// drawn before, and nothing is ever refunded. It returns the ledger as it then is.
func Charge(ctx context.Context, path string, r Request) (*Book, error) {
	book, err := charge(ctx, path, r)
	return book, blame(path, err)
}

func charge(ctx context.Context, path string, r Request) (*Book, error) {
	const retry = 5 * time.Millisecond
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	if runtime.GOOS == "windows" { // where a lock on the file would keep us from reading it
		real, err := filepath.EvalSymlinks(path)
		if err != nil {
			return nil, err
		}
		lock = flock.New(real + ".lock")
	}
	if _, err := lock.TryLockContext(ctx, retry); err != nil {
		return nil, err
	}
	defer lock.Unlock()

	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	book, text, err := read(file)
	if err != nil {
		return nil, err
	}
	entry, err := book.price(r)
	if err != nil {
		return nil, err
	}
	// The date alone is kept: the time would show how long the table took to read.
	entry.Date = time.Now().UTC().Format(time.DateOnly)
	added := entry.lineIn(book.Format)
	if text[len(text)-1] != '\n' {
		added = append([]byte("\n"), added...)
	}
	if len(text)+len(added) > maxBytes {
		return nil, message.WithRemedy(errors.New("it is full"), "Make a new ledger with what is left of this one.")
	}
	if err := file.Truncate(int64(len(text))); err != nil {
		return nil, err
	}
	if _, err := file.WriteAt(added, int64(len(text))); err != nil {
		return nil, err
	}
	book.Entries = append(book.Entries, entry)
	return book, file.Sync()
}
