//go:build unix

package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheTargetChangesOnlyOnCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a", []byte("old"), 0o600))
	must(t, os.Symlink("a", "link"))
	for _, want := range []string{"old", "new"} {
		f, err := create("link", false)
		must(t, err)
		f.Write([]byte("new"))
		if want == "new" {
			must(t, f.Commit())
		}
		f.Discard()
		got, _ := os.ReadFile("a")
		info, _ := os.Stat("a")
		if entries, _ := os.ReadDir("."); string(got) != want || info.Mode() != 0o600 || len(entries) != 2 {
			t.Errorf("the file holds %q with mode %v, among %v", got, info.Mode(), entries)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("locked", nil, 0o444))
	must(t, os.Symlink("loop", "loop"))
	for path, want := range map[string]string{".": "folder", "locked": "read-only", "absent/a": "Create its folder", "loop": "links"} {
		if _, err := create(path, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestSame(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	must(t, os.MkdirAll("x/y", 0o777))
	must(t, os.Symlink("x/y", "deep"))
	must(t, os.Symlink("x/new", "dangling"))
	for other, want := range map[string]bool{filepath.Join(folder, "x/new"): true, "deep/../new": true, "dangling": true, "new": false} {
		if samePath("x/new", other) != want {
			t.Errorf("%s: want %v", other, want)
		}
	}
}

// The system reports a failure to one sync only, so Commit must learn of it from there.
func TestAnEarlySyncsFailureStopsTheCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	f, err := create("a", false)
	must(t, err)
	sound := f.file
	f.file, f.unsynced = nil, 1<<30 // a nil file fails to sync
	f.Write(nil)
	f.syncing.Lock()
	f.file = sound
	f.syncing.Unlock()
	if err := f.Commit(); !errors.Is(err, os.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir("."); len(entries) > 0 {
		t.Errorf("%v is left", entries)
	}
}

func TestAFailedCommitKeepsTheCopyThatAnotherRunMade(t *testing.T) {
	t.Chdir(t.TempDir())
	ours, _ := ReserveRelease(ToFile("out.moraine"))
	theirs, _ := ReserveRelease(ToFile("out.moraine"))
	rows, _ := Reserve(ToFile("out.csv"))
	stage := func(w io.Writer) error { _, err := io.WriteString(w, "ours"); return err }
	must(t, errors.Join(ours.Put([]byte("ours")), theirs.Put([]byte("theirs")), rows.Stage(stage), ours.Stage(stage), os.Mkdir("out.csv", 0o755)))
	if Commit(rows, ours) == nil {
		t.Fatal("the rows replaced a folder")
	}
	if kept, err := os.ReadFile("out.1.moraine"); string(kept) != "ours" {
		t.Errorf("our release is lost: %q, %v", kept, err)
	}
}

func TestAStreamThatFailsEndsOnAWholeWrite(t *testing.T) {
	var stream strings.Builder
	out, err := Reserve(ToWriter(&stream))
	must(t, err)
	row, stopped := strings.Repeat("1,", 400_000)+"1\n", errors.New("stopped")
	err = out.Write(func(w io.Writer) error {
		io.WriteString(w, row)
		io.WriteString(w, row)
		return stopped
	})
	if err != stopped || stream.String() != row+row {
		t.Errorf("got %v, and %d of %d bytes", err, stream.Len(), 2*len(row))
	}
}

func TestWhatAKilledRunLeftIsRemoved(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	living := temporaryIn(folder)
	dead := filepath.Join(folder, strings.Replace(filepath.Base(living), fmt.Sprintf("-%d-", os.Getpid()), fmt.Sprintf("-%d-", ended.Process.Pid), 1))
	for _, path := range []string{living, dead} {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	temporaryIn(folder)
	if left, _ := filepath.Glob(filepath.Join(folder, "*")); !slices.Equal(left, []string{living}) {
		t.Errorf("%v are left", left)
	}
}
