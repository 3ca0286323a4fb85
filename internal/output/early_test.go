package output

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnEarlySyncsFailureIsKept(t *testing.T) {
	var files [2]*os.File
	for i := range files {
		files[i], _ = os.Create(filepath.Join(t.TempDir(), "file"))
		defer files[i].Close()
	}
	files[0].Close()
	var s earlySync
	for _, file := range files {
		if s.wrote(file, syncBytes); !errors.Is(s.wait(), os.ErrClosed) {
			t.Errorf("got %v", s.wait())
		}
	}
}
