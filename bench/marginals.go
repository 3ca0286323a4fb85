//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/moraine/moraine/bench/internal/must"
)

// drawing times the balanced draw, which is used up to 300,000 rows, against the plain one above that.
func (b *bench) drawing() {
	const mostRatio, mostGrowth = 4, 1.25
	widths := []int{15, 30, 60}
	var commands [][]string
	for _, columns := range widths {
		table, schema := b.simulate(50_000, columns)
		release := filepath.Join(b.scratch, fmt.Sprint(columns, ".moraine"))
		measure(b.synthBy(table, schema, "--delta 1e-9 --release "+release)...)
		for _, rows := range []string{"300000", "300001"} {
			commands = append(commands, []string{b.moraine, "sample", release, "--rows", rows, "-o", b.output()})
		}
	}
	costs := b.medians(commands)
	for i, columns := range widths {
		balanced := costs[2*i]
		ratio, growth := balanced.cpu/costs[2*i+1].cpu, balanced.cpu/costs[0].cpu*float64(widths[0])/float64(columns)
		fmt.Printf("%-45s %v  %.2f× 300001 rows (at most %d×), %.2f× the first for each column (at most %g×) %s\n", fmt.Sprintf("300000 rows of %d columns", columns),
			balanced, ratio, mostRatio, growth, mostGrowth, b.verdict(ratio <= mostRatio && growth <= mostGrowth))
	}
	var delays []float64
	for round := range b.runs {
		delays = append(delays, stopDelay(commands[len(commands)-2], costs[len(costs)-2].wall*float64(round+1)/float64(b.runs+2)))
	}
	fmt.Printf("%-45s %.2f s at worst (at most 1 s) %s\n", "stopping that draw by a signal", slices.Max(delays), b.verdict(slices.Max(delays) <= 1))
}

// stopDelay interrupts a command after some seconds, and returns how many more it ran.
func stopDelay(arguments []string, after float64) float64 {
	command := exec.Command(arguments[0], arguments[1:]...)
	must.Do(command.Start())
	time.Sleep(time.Duration(after * float64(time.Second)))
	signalled := time.Now()
	must.Do(command.Process.Signal(os.Interrupt))
	command.Wait() // an interrupted run fails
	return time.Since(signalled).Seconds()
}

// wide holds marginals to the time of the build that wrote release format 2, which had no mending and no views.
func (b *bench) wide() {
	const flags, mostMB = "--method marginals --delta 1e-9", 1000
	if b.before == "" {
		fmt.Println("the part wide is skipped: it needs -before")
		return
	}
	table, schema := b.simulate(50_000, 60)
	for _, c := range []struct {
		name    string
		command []string
		ratio   float64
	}{
		{"50000 rows of 60 columns", b.synthBy(table, schema, flags), 0.5},
		{"adult", b.synth(b.table("adult"), "adult", flags), 2},
		{"housing", b.synth(b.table("housing"), "housing", flags), 2},
		{"acs", b.synth(b.table("acs"), "acs", flags), 2},
	} {
		// Each has its own release, since the earlier build cannot read ours.
		earlier := slices.Concat([]string{b.before}, c.command[1:], []string{"--release", filepath.Join(b.scratch, "before.moraine")})
		costs := b.medians([][]string{c.command, earlier})
		ratio := costs[0].cpu / costs[1].cpu
		fmt.Printf("%-45s %v  %.2f× before (at most %g× and %d MB) %s\n", c.name, costs[0], ratio, c.ratio, mostMB, b.verdict(ratio <= c.ratio && costs[0].mb < mostMB))
	}
}
