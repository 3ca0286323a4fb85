package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
)

// takeTurn waits until no other run is putting files in place in the destination's folder. It gives
// up on a file system without locks, or another program's lock: what was paid for must be saved.
func (d Destination) takeTurn() (done func()) {
	target, err := resolve(d.path)
	if d.IsStream() || err != nil {
		return func() {}
	}
	lock := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // which cannot lock a folder
		lock = flock.New(filepath.Join(filepath.Dir(target), ".moraine.lock"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { lock.Unlock() }
}

// keepEarlier gives the file at the destination, if there is one, the next numbered name too:
// out.1.moraine for out.moraine. It returns all the numbered names, oldest first.
// A copy of the staged file needs no keeping.
func (d Destination) keepEarlier(staged string) (paths []string, err error) {
	if !d.Exists() || d.file().Size() == 0 || sameContent(d.path, staged) {
		return nil, nil
	}
	target, err := resolve(d.path)
	if err != nil {
		return nil, err
	}
	stem, _, _ := files.SplitName(target)
	numbered := func(number int) string { return fmt.Sprintf("%s.%d%s", stem, number, target[len(stem):]) }
	numbers := []int{0}
	beside, _ := os.ReadDir(filepath.Dir(target))
	for _, entry := range beside {
		middle := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), filepath.Base(stem)+"."), target[len(stem):])
		if number, err := strconv.Atoi(middle); err == nil && number > 0 && entry.Name() == filepath.Base(numbered(number)) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	next := numbers[len(numbers)-1] + 1
	// A link leaves the file in its place too, in case the new one cannot be put there.
	if os.Link(target, numbered(next)) != nil {
		if err := copyToNew(target, numbered(next)); err != nil {
			return nil, fmt.Errorf("cannot keep the earlier %s: %w", d.path, err)
		}
	}
	for _, number := range append(numbers[1:], next) {
		paths = append(paths, numbered(number))
	}
	return paths, nil
}

// dropCopies removes the kept files that equal the one now in place. A run that overlapped this one kept them.
func (o *Output) dropCopies() {
	o.Kept = slices.DeleteFunc(o.Kept, func(path string) bool { return sameContent(path, o.path) && os.Remove(path) == nil })
}

func sameContent(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA != nil || errB != nil || first.Size() != second.Size() {
		return false
	}
	one, errA := os.ReadFile(a)
	other, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(one, other)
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
