package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/moraine/moraine"
)

// spender returns a ledger with room for seven runs, and a function that makes the i-th run.
func spender(t *testing.T) (*moraine.Ledger, func(i int) (run *exec.Cmd, release string)) {
	folder := t.TempDir()
	at := func(name string) string { return filepath.Join(folder, name) }
	os.WriteFile(at("s.yaml"), []byte("columns: [{name: x, type: integer, min: 0, max: 9}]"), 0o666)
	os.WriteFile(at("t.csv"), []byte("x\n1\n"), 0o666)
	ledger, err := moraine.CreateLedger(at("ledger"), moraine.LedgerOptions{Epsilon: "0.7"})
	if err != nil {
		t.Fatal(err)
	}
	return ledger, func(i int) (*exec.Cmd, string) {
		return exec.Command("moraine", "synth", at("t.csv"), "--schema", at("s.yaml"), "--epsilon", "0.1", "--ledger", at("ledger"), "-o", at(fmt.Sprint(i, ".csv"))),
			at(fmt.Sprint(i, ".moraine"))
	}
}

func TestTwentyProcessesNeverOverspend(t *testing.T) {
	ledger, nth := spender(t)
	var all sync.WaitGroup
	released := make(chan bool, 20)
	for i := range cap(released) {
		all.Go(func() {
			if run, _ := nth(i); run.Run() == nil {
				released <- true
			}
		})
	}
	all.Wait()
	if b, err := ledger.Balance(); err != nil || len(released) != 7 || len(b.Entries) != 7 || b.Left.Epsilon != "0" {
		t.Errorf("%d runs succeeded, and the ledger holds %+v, %v", len(released), b, err)
	}
}

// Each run is killed a little later than the last, until one is left to finish. No outcome
// depends on the timing: whenever the kill comes, there is a charge for every release.
func TestAKillForgetsNoCharge(t *testing.T) {
	ledger, nth := spender(t)
	releases, charges := 0, 0
	for i, wait := 0, 500*time.Microsecond; charges < 7; i, wait = i+1, wait+wait/8 {
		run, release := nth(i)
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
		timer := time.AfterFunc(wait, func() { run.Process.Kill() })
		run.Wait()
		if _, err := os.Stat(release); err == nil {
			releases++
		}
		b, err := ledger.Balance()
		if err != nil || len(b.Entries) < max(charges, releases) || timer.Stop() && !run.ProcessState.Success() {
			t.Fatalf("after %d releases and a run that ended with %v, the ledger holds %+v, %v", releases, run.ProcessState, b, err)
		}
		charges = len(b.Entries)
	}
}
