//go:build unix

package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// A speedTarget bounds CPU time, as a multiple of DuckDB's, and peak memory.
type speedTarget struct {
	table, flags string
	ratio, mb    float64
}

var speedTargets = []speedTarget{
	{table: "flights", flags: "--method tree", ratio: 0.9, mb: 600},
	{table: "flights", flags: "--method marginals --delta 1e-9", ratio: 4.5, mb: 1000},
	{table: "flights", flags: "--method marginals", ratio: 4.5, mb: 1000},
	{table: "adult", flags: "--method marginals --delta 1e-9", ratio: 3, mb: 1000},
	{table: "adult", flags: "--method marginals", ratio: 3, mb: 1000},
}

// copyFlights has DuckDB write the format that the name ends in.
func (b *bench) copyFlights(to string) []string {
	quote := func(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }
	return []string{b.duckdb, "-c", fmt.Sprintf("COPY (FROM read_csv(%s)) TO %s", quote(b.table("flights")), quote(to))}
}

func (b *bench) speed() {
	commands := [][]string{b.copyFlights(b.output())}
	for _, target := range speedTargets {
		commands = append(commands, b.synth(b.table(target.table), target.table, target.flags))
	}
	costs := b.medians(commands)
	fmt.Printf("%-45s %v\n", "flights, copied by DuckDB", costs[0])
	for i, target := range speedTargets {
		cost := costs[i+1]
		ratio, ratios := cost.cpu/costs[0].cpu, floats.DivTo(make([]float64, b.runs), cost.rounds, costs[0].rounds)
		fmt.Printf("%-45s %v  %.2f× DuckDB, from %.2f to %.2f (at most %g× and %g MB) %s\n", target.table+" "+target.flags, cost,
			ratio, slices.Min(ratios), slices.Max(ratios), target.ratio, target.mb, b.verdict(ratio <= target.ratio && cost.mb < target.mb))
	}
}

// parquet checks that Parquet takes no more CPU time than CSV. It uses the quickest method, so
// that reading and writing weigh the most.
func (b *bench) parquet() {
	input := filepath.Join(b.scratch, "flights.parquet")
	measure(b.copyFlights(input)...)
	costs := b.medians([][]string{
		b.synth(b.table("flights"), "flights", "--method tree"),
		b.synth(input, "flights", "--method tree"),
		append(b.synth(input, "flights", "--method tree"), "-o", b.parquetOutput()),
	})
	fmt.Printf("%-45s %v\n", "flights --method tree, CSV to CSV", costs[0])
	for i, formats := range []string{"Parquet to CSV", "Parquet to Parquet"} {
		ratio := costs[i+1].cpu / costs[0].cpu
		fmt.Printf("%-45s %v  %.2f× CSV (at most 1×) %s\n", "flights --method tree, "+formats, costs[i+1], ratio, b.verdict(ratio <= 1))
	}
}

// cores compares wall times, so it needs an idle machine.
func (b *bench) cores() {
	const leastSpeedUp = 1.6
	if runtime.NumCPU() < 2 {
		log.Panic("the part cores needs two")
	}
	table, schema := b.simulate(10_000_000, 2)
	defer os.Remove(table)
	var commands [][]string
	for _, command := range [][]string{b.synth(b.table("flights"), "flights", "--method tree"), b.synthBy(table, schema, "--method tree")} {
		commands = append(commands, append([]string{"env", "GOMAXPROCS=1"}, command...), append([]string{"env", "GOMAXPROCS=2"}, command...))
	}
	costs := b.medians(commands)
	for i, name := range []string{"flights", "10000000 rows of 2 columns"} {
		one, two := costs[2*i], costs[2*i+1]
		fmt.Printf("%-45s %v\n", name+", tree, one core", one)
		fmt.Printf("%-45s %v  %.2f× as fast (at least %g×) %s\n", name+", tree, two cores", two, one.wall/two.wall, leastSpeedUp, b.verdict(one.wall/two.wall >= leastSpeedUp))
	}
}

// memory runs once: its peak hardly varies, and it writes 4 GB.
func (b *bench) memory() {
	const mostMB = 2500
	table, schema := b.simulate(100_000_000, 2)
	defer os.Remove(table)
	defer os.Remove(b.output())
	c := measure(b.synthBy(table, schema, "")...)
	fmt.Printf("%-45s %v  %.2f× the %d MB allowed %s\n", "100000000 rows of 2 columns", c, c.mb/mostMB, mostMB, b.verdict(c.mb < mostMB))
}

func (b *bench) scaling() {
	sizes := []int{300_000, 3_000_000, 30_000_000}
	var commands [][]string
	for _, rows := range sizes {
		path := filepath.Join(b.scratch, fmt.Sprint(rows, ".csv"))
		resize(b.table("flights"), path, rows)
		commands = append(commands, b.synth(path, "flights", "--method tree"))
	}
	// The last is not part of the series: it shows that sampling has flat memory.
	commands = append(commands, append(b.synth(filepath.Join(b.scratch, "300000.csv"), "flights", "--method tree --rows 100000000"),
		"--release", filepath.Join(b.scratch, "out.moraine"), "-o", os.DevNull))
	costs := b.medians(commands)
	for i, rows := range sizes {
		fmt.Printf("%-45s %v", fmt.Sprint(rows, " rows of flights --method tree"), costs[i])
		if i > 0 {
			nLogN := func(n int) float64 { return float64(n) * math.Log(float64(n)) }
			allowed, cpu, mb := nLogN(rows)/nLogN(sizes[0]), costs[i].cpu/costs[0].cpu, costs[i].mb/costs[0].mb
			fmt.Printf("  over the first: CPU %.1f×, memory %.1f× (n log n is %.1f×) %s", cpu, mb, allowed, b.verdict(max(cpu, mb) <= allowed))
		}
		fmt.Println()
	}
	many := costs[len(sizes)]
	fmt.Printf("%-45s %v  less memory than 3000000 rows in: %s\n", "300000 rows in, 100000000 out", many, b.verdict(many.mb < costs[1].mb))
}

// moments times the families against the method tree on the same file.
func (b *bench) moments() {
	const mostRatio, mostMB = 5, 1000 // for the first target of the first table
	for i, c := range []struct {
		rows, columns int
		targets       []string
	}{
		{rows: 10_000_000, columns: 2, targets: []string{"laplace", "w1", "gaussian", "relu"}},
		{rows: 100_000, columns: 3, targets: []string{"laplace", "gaussian", "relu"}},
		{rows: 50_000, columns: 30, targets: []string{"sliced"}},
	} {
		table, schema := b.simulate(c.rows, c.columns)
		commands := [][]string{b.synthBy(table, schema, "--method tree")}
		for _, target := range c.targets {
			commands = append(commands, b.synthBy(table, schema, "--method moments --delta 1e-9 --target "+target))
		}
		costs := b.medians(commands)
		for k, name := range append([]string{"tree"}, c.targets...) {
			ratio := costs[k].cpu / costs[0].cpu
			fmt.Printf("%-45s %v  %.1f× tree", fmt.Sprintf("%d rows of %d columns, %s", c.rows, c.columns, name), costs[k], ratio)
			if i == 0 && k == 1 {
				fmt.Printf(" (at most %d× and %d MB) %s", mostRatio, mostMB, b.verdict(ratio <= mostRatio && costs[k].mb < mostMB))
			}
			fmt.Println()
		}
	}
}
