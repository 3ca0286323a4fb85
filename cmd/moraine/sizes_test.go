package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

func number(ts *testscript.TestScript, text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	ts.Check(err)
	return n
}

// smaller FILE BYTES bounds a file's size.
func checkSmaller(ts *testscript.TestScript, _ bool, args []string) {
	if size := len(ts.ReadFile(args[0])); int64(size) >= number(ts, args[1]) {
		ts.Fatalf("it has %d bytes", size)
	}
}

// fractions FILE ROWS writes a table in which no value comes twice in a column.
func writeFractions(ts *testscript.TestScript, _ bool, args []string) {
	text := []byte("a,b,c\n")
	for i := range number(ts, args[1]) {
		text = fmt.Appendf(text, "%g,%g,%g\n", float64(i+1)/7, float64(i+1)/11, float64(i+1)/13)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o666))
}

// streams BYTES ARG... runs moraine until it has written so much. Where the system tells,
// its memory by then must be far below what all the rows' codes would take.
func checkStreams(ts *testscript.TestScript, _ bool, args []string) {
	const mostKiB = 200 << 10
	command := exec.Command("moraine", args[1:]...)
	command.Dir = ts.MkAbs(".")
	output, err := command.StdoutPipe()
	ts.Check(err)
	ts.Check(command.Start())
	defer command.Wait()
	defer command.Process.Kill()
	_, err = io.CopyN(io.Discard, output, number(ts, args[0]))
	ts.Check(err)
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return // most of the memory is then the race detector's
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
	if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil && number(ts, string(peak[1])) > mostKiB {
		ts.Fatalf("it took %s KiB", peak[1])
	}
}
