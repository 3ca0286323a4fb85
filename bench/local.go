//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// parquet holds Parquet to the CPU time of CSV, with the method that leaves the formats the
// largest share of it.
func (b *bench) parquet() error {
	input := filepath.Join(b.scratch, "flights.parquet")
	copying := b.copyFlights(input)
	if _, err := measure(exec.Command(copying[0], copying[1:]...)); err != nil {
		return err
	}
	costs, err := b.medians([][]string{
		b.synth(b.table("flights"), "flights", "--method tree"),
		b.synth(input, "flights", "--method tree"),
		append(b.synth(input, "flights", "--method tree"), "-o", b.parquetOutput()),
	})
	if err != nil {
		return err
	}
	fmt.Printf("%-45s %v\n", "flights --method tree, CSV to CSV", costs[0])
	for i, formats := range []string{"Parquet to CSV", "Parquet to Parquet"} {
		ratio := costs[i+1].cpu / costs[0].cpu
		fmt.Printf("%-45s %v  %.2f× CSV (at most 1×) %s\n", "flights --method tree, "+formats, costs[i+1], ratio, b.verdict(ratio <= 1))
	}
	return nil
}

// cores compares wall times, so it needs an idle machine.
func (b *bench) cores() error {
	const leastSpeedUp = 1.6
	if runtime.NumCPU() < 2 {
		return errors.New("the part cores needs two")
	}
	table, schema, err := b.simulate(10_000_000, 2)
	if err != nil {
		return err
	}
	defer os.Remove(table)
	var commands [][]string
	for _, command := range [][]string{b.synth(b.table("flights"), "flights", "--method tree"), b.synthBy(table, schema, "--method tree")} {
		commands = append(commands, append([]string{"env", "GOMAXPROCS=1"}, command...), append([]string{"env", "GOMAXPROCS=2"}, command...))
	}
	costs, err := b.medians(commands)
	if err != nil {
		return err
	}
	for i, name := range []string{"flights", "10000000 rows of 2 columns"} {
		one, two := costs[2*i], costs[2*i+1]
		fmt.Printf("%-45s %v\n", name+", tree, one core", one)
		fmt.Printf("%-45s %v  %.2f× as fast (at least %g×) %s\n", name+", tree, two cores", two, one.wall/two.wall, leastSpeedUp, b.verdict(one.wall/two.wall >= leastSpeedUp))
	}
	return nil
}

// memory runs once: its peak hardly varies, and it writes 4 GB.
func (b *bench) memory() error {
	const mostMB = 2500
	table, schema, err := b.simulate(100_000_000, 2)
	if err != nil {
		return err
	}
	defer os.Remove(table)
	defer os.Remove(b.output())
	command := b.synthBy(table, schema, "")
	c, err := measure(exec.Command(command[0], command[1:]...))
	if err == nil {
		fmt.Printf("%-45s %v  %.2f× the %d MB allowed %s\n", "100000000 rows of 2 columns", c, c.mb/mostMB, mostMB, b.verdict(c.mb < mostMB))
	}
	return err
}
