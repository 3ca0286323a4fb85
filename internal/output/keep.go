package output

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
)

// TakeTurn waits until no other run is saving in the destination's folder, so that two runs' rows
// and releases cannot be paired wrongly. It is best effort: a file system without locks, or a
// cancellation, must not keep a release that was paid for from being saved.
func (d Destination) TakeTurn(ctx context.Context) (done func()) {
	target, err := resolve(d.path)
	if d.IsStream() || err != nil {
		return func() {}
	}
	lock := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // which cannot lock a folder
		lock = flock.New(filepath.Join(filepath.Dir(target), ".moraine.lock"))
	}
	lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { lock.Unlock() }
}

// keepEarlier gives the file at the destination, if there is one, the next numbered name too:
// out.1.moraine for out.moraine. It returns the numbered names up to that one.
func (d Destination) keepEarlier() (paths []string, err error) {
	if !d.Exists() || d.file().Size() == 0 {
		return nil, nil
	}
	target, err := resolve(d.path)
	if err != nil {
		return nil, err
	}
	stem, _, _ := files.SplitName(target)
	for number := 1; ; number++ {
		path := fmt.Sprintf("%s.%d%s", stem, number, target[len(stem):])
		paths = append(paths, path)
		// A link leaves the file in its place too, in case the new one cannot be put there.
		err := os.Link(target, path)
		if err != nil && !errors.Is(err, os.ErrExist) {
			err = copyToNew(target, path)
		}
		if err == nil {
			return paths, nil
		} else if !errors.Is(err, os.ErrExist) {
			return nil, fmt.Errorf("cannot keep the earlier %s: %w", d.path, err)
		}
	}
}

func copyToNew(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// KeptReleases returns those of the Kept files that are releases, and the sum of their ε.
func (o *Output) KeptReleases() (paths []string, total privacy.Epsilon) {
	for _, path := range o.Kept {
		if epsilon, err := files.Read(path, release.ReadEpsilon); err == nil {
			paths, total = append(paths, path), total.Plus(epsilon)
		}
	}
	return paths, total
}
