package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"moraine": main}) }

// Scripts that check a distribution use so large an ε that chance cannot fail them
// once in a million runs.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "lines": appendLines, "share": checkShare, "no-leftovers": noLeftovers,
			"smaller": checkSmaller, "fractions": writeFractions, "streams": checkStreams,
		},
	})
}

// exits STATUS ARG... runs moraine, and requires that exit status and no panic.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("moraine", args[1:]...)); failed {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// lines FILE COUNT TEXT [COUNT TEXT]... appends lines, with {i} counting from 1.
func appendLines(ts *testscript.TestScript, _ bool, args []string) {
	text, _ := os.ReadFile(ts.MkAbs(args[0]))
	for rest := args[1:]; len(rest) > 0; rest = rest[2:] {
		count, err := strconv.Atoi(rest[0])
		ts.Check(err)
		for i := 1; i <= count; i++ {
			text = fmt.Appendln(text, strings.ReplaceAll(rest[1], "{i}", strconv.Itoa(i)))
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o666))
}

// share FILE PATTERN LOW HIGH bounds the share of a CSV file's rows that match.
func checkShare(ts *testscript.TestScript, _ bool, args []string) {
	records, err := csv.NewReader(strings.NewReader(ts.ReadFile(args[0]))).ReadAll()
	ts.Check(err)
	pattern, matches := regexp.MustCompile("^(?:"+args[1]+")$"), 0.0
	for _, record := range records[1:] {
		if pattern.MatchString(strings.Join(record, ",")) {
			matches++
		}
	}
	low, _ := strconv.ParseFloat(args[2], 64)
	high, _ := strconv.ParseFloat(args[3], 64)
	if share := matches / float64(len(records)-1); !(low <= share && share <= high) {
		ts.Fatalf("%.4f of %d rows match", share, len(records)-1)
	}
}

// no-leftovers requires that no temporary file is in the working folder.
func noLeftovers(ts *testscript.TestScript, _ bool, _ []string) {
	entries, err := os.ReadDir(ts.MkAbs("."))
	ts.Check(err)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".tmp") && entry.Name() != ".tmp" {
			ts.Fatalf("%s was left behind", entry.Name())
		}
	}
}
