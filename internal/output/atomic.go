package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy/ledger"
)

// An atomicFile is written beside its target, and renamed into place by Commit. A device
// or a pipe cannot be replaced like that, and is written directly.
type atomicFile struct {
	name   string // as the user gave it
	target string // empty if written directly
	file   *os.File

	unsynced int
	syncing  sync.Mutex
	// syncFailure is kept, because the system reports one only to the first sync that meets it.
	syncFailure error
}

// isStream reports whether a path names a device or a pipe, or a descriptor that
// the process already has, whatever that leads to.
func isStream(path string) bool {
	if path == "/dev/stdout" || path == "/dev/stderr" || filepath.Dir(path) == "/dev/fd" {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// create starts a file. It fails now if the target could not be written later. A private
// one is for its owner alone.
func create(path string, private bool) (*atomicFile, error) {
	f := &atomicFile{name: path}
	var err error
	if isStream(path) {
		f.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	} else {
		err = f.createBeside(private)
	}
	if err != nil {
		return nil, f.explain(err)
	}
	return f, nil
}

func (f *atomicFile) createBeside(private bool) (err error) {
	f.target, err = resolve(f.name)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	existing, err := os.Stat(f.target)
	switch {
	case err == nil && existing.IsDir() || os.IsPathSeparator(f.name[len(f.name)-1]):
		return errors.New("it is a folder")
	case err == nil && existing.Mode().Perm()&0o222 == 0:
		return errors.New("it is read-only")
	case err == nil && ledger.IsAt(f.target):
		return errors.New("it is a ledger, and what it holds would be forgotten")
	case err == nil:
		mode = existing.Mode().Perm()
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if private {
		mode &= 0o600
	}
	temporary := temporaryIn(filepath.Dir(f.target))
	f.file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	// Writing one byte finds a disk that is full already.
	_, err = f.file.WriteAt([]byte{0}, 0)
	if err == nil {
		err = f.file.Truncate(0)
	}
	if err != nil {
		f.Discard()
	}
	return err
}

// resolve follows links, also one to a file that does not exist yet, so that the
// link is kept and the file behind it replaced.
func resolve(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		// Split does not clean the path: ".." must apply after the links before it.
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		path = link
		if !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", errors.New("too many links")
}

// samePath reports whether two paths lead to one file, which need not exist yet.
func samePath(a, b string) bool {
	sameFile := func(a, b string) bool {
		first, errA := os.Stat(a)
		second, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(first, second)
	}
	if sameFile(a, b) {
		return true
	}
	a, errA := resolve(a)
	b, errB := resolve(b)
	return errA == nil && errB == nil && filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}

// Write syncs a long file while more of it is being made, so that Commit has little to wait for.
func (f *atomicFile) Write(data []byte) (int, error) {
	const syncBytes = 4 << 20 // enough to be worth a sync's fixed cost
	n, err := f.file.Write(data)
	f.unsynced += n
	if f.target != "" && f.unsynced >= syncBytes && f.syncing.TryLock() {
		f.unsynced = 0
		go func() {
			defer f.syncing.Unlock()
			f.syncFailure = cmp.Or(f.syncFailure, f.file.Sync())
		}()
	}
	return n, f.explain(err)
}

// Commit puts the finished file in place.
func (f *atomicFile) Commit() error {
	if f.target == "" {
		return f.explain(f.file.Close())
	}
	f.syncing.Lock()
	defer f.syncing.Unlock()
	err := errors.Join(f.syncFailure, f.file.Sync(), f.file.Close())
	if err == nil {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		f.Discard()
	}
	return f.explain(err)
}

// Discard removes what was written, and leaves the target as it was. After Commit
// it does nothing.
func (f *atomicFile) Discard() {
	f.file.Close()
	if f.target != "" {
		os.Remove(f.file.Name())
	}
}

// explain names the target instead of the temporary file.
func (f *atomicFile) explain(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	remedy := "Choose another path."
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		remedy = "Free some space, or choose another disk."
	case errors.Is(err, fs.ErrNotExist):
		remedy = "Create its folder first."
	}
	return message.WithRemedy(fmt.Errorf("cannot write %s: %w", f.name, err), "%s", remedy)
}
