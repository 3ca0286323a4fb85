//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// interrupt starts synth on standard input, calls prepare, and sends Ctrl-C. It
// returns the messages and the files that are left.
func interrupt(t *testing.T, prepare func(input *os.File, folder string), flags ...string) (messages string, files []string) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "s.yaml"), []byte("columns: [{name: x, type: integer, min: 0, max: 9}]"), 0o666); err != nil {
		t.Fatal(err)
	}
	reader, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "moraine", append(strings.Fields("synth - --schema s.yaml --epsilon 1 -o out.csv"), flags...)...)
	command.Dir, command.Stdin, command.Stderr = folder, reader, &stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	reader.Close()
	// More than a pipe holds, so the command is reading once this returns.
	input.WriteString("x\n" + strings.Repeat("5\n", 100_000))
	prepare(input, folder)
	command.Process.Signal(os.Interrupt)
	command.Wait()
	if command.ProcessState.ExitCode() != exitFailure {
		t.Errorf("ended with %v: %s", command.ProcessState, &stderr)
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		files = append(files, entry.Name())
	}
	return stderr.String(), files
}

func TestInterruptWhileWaitingForInput(t *testing.T) {
	messages, files := interrupt(t, func(*os.File, string) {})
	if !strings.Contains(messages, "interrupted\n  No budget was spent.") || !slices.Equal(files, []string{"s.yaml"}) {
		t.Errorf("said %q and left %q", messages, files)
	}
}

func TestInterruptWhileWritingKeepsTheRelease(t *testing.T) {
	messages, files := interrupt(t, func(input *os.File, folder string) {
		input.Close()
		for range 6000 {
			if _, err := os.Stat(filepath.Join(folder, "out.moraine")); err == nil {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}, "--rows", "500000000")
	if !strings.Contains(messages, "moraine sample out.moraine") || !slices.Equal(files, []string{"out.moraine", "s.yaml"}) {
		t.Errorf("said %q and left %q", messages, files)
	}
}
