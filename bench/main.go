//go:build unix

// Bench measures the moraine command from file to file, as ratios within one run:
// against DuckDB copying the flights table, and against itself in other formats, on one
// core and at other sizes. It also times the transport solver against POT's. It exits
// with 1 if a target is missed. See docs/measurements.md.
//
//	go run ./bench -data FOLDER [-duckdb PROGRAM] [-python PROGRAM] [-runs N] [-only PART]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A bench holds what every measurement needs.
type bench struct {
	data, scratch           string
	moraine, duckdb, python string
	runs                    int
	missed                  bool
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.data, "data", "", "the `folder` with the tables, as NAME.csv and NAME.schema.json")
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "DuckDB's command-line `program`")
	flag.StringVar(&b.python, "python", "python3", "a Python `program` that has POT")
	flag.IntVar(&b.runs, "runs", 3, "take the median of `N` runs")
	only := flag.String("only", "", "run one `part`: speed, parquet, cores, memory, scaling, moments or transport")
	flag.Parse()
	if b.data == "" || b.runs < 1 || !slices.Contains([]string{"", "speed", "parquet", "cores", "memory", "scaling", "moments", "transport"}, *only) {
		flag.Usage()
		os.Exit(2)
	}
	if err := b.run(*only); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(only string) (err error) {
	b.scratch, err = os.MkdirTemp("", "moraine-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	b.moraine = filepath.Join(b.scratch, "moraine")
	if _, err := measure(exec.Command("go", "build", "-o", b.moraine, "github.com/moraine/moraine/cmd/moraine")); err != nil {
		return err
	}
	// Transport runs last, in this process: a child's peak memory is never reported
	// as less than its parent's.
	for _, part := range []struct {
		name string
		run  func() error
	}{
		{"speed", b.speed}, {"parquet", b.parquet}, {"cores", b.cores}, {"memory", b.memory},
		{"scaling", b.scaling}, {"moments", b.moments}, {"transport", b.transport},
	} {
		if err == nil && (only == "" || only == part.name) {
			err = part.run()
		}
	}
	if err == nil && b.missed {
		err = errors.New("a target was missed")
	}
	return err
}

func (b *bench) table(name string) string { return filepath.Join(b.data, name+".csv") }

func (b *bench) output() string { return filepath.Join(b.scratch, "out.csv") }

func (b *bench) parquetOutput() string { return filepath.Join(b.scratch, "out.parquet") }

func (b *bench) synth(input, name, flags string) []string {
	return b.synthBy(input, filepath.Join(b.data, name+".schema.json"), flags)
}

func (b *bench) synthBy(input, schema, flags string) []string {
	return append([]string{b.moraine, "synth", input, "--schema", schema, "--epsilon", "1", "-o", b.output()}, strings.Fields(flags)...)
}

func (b *bench) verdict(held bool) string {
	if held {
		return "ok"
	}
	b.missed = true
	return "MISS"
}

// A speedTarget bounds CPU time, as a multiple of DuckDB's, and peak memory.
type speedTarget struct {
	table, flags string
	ratio, mb    float64
}

var speedTargets = []speedTarget{
	{"flights", "--method tree", 1, 600},
	{"flights", "--method marginals --delta 1e-9", 5, 1000},
	{"flights", "--method marginals", 5, 1000},
	{"adult", "--method marginals --delta 1e-9", 3, 1000},
	{"adult", "--method marginals", 3, 1000},
}

// copyFlights has DuckDB write the format that the name ends in.
func (b *bench) copyFlights(to string) []string {
	quote := func(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }
	return []string{b.duckdb, "-c", fmt.Sprintf("COPY (FROM read_csv(%s)) TO %s", quote(b.table("flights")), quote(to))}
}

func (b *bench) speed() error {
	commands := [][]string{b.copyFlights(b.output())}
	for _, target := range speedTargets {
		commands = append(commands, b.synth(b.table(target.table), target.table, target.flags))
	}
	costs, err := b.medians(commands)
	if err != nil {
		return err
	}
	fmt.Printf("%-45s %v\n", "flights, copied by DuckDB", costs[0])
	for i, target := range speedTargets {
		cost := costs[i+1]
		ratio := cost.cpu / costs[0].cpu
		fmt.Printf("%-45s %v  %.2f× DuckDB (at most %g× and %g MB) %s\n", target.table+" "+target.flags, cost,
			ratio, target.ratio, target.mb, b.verdict(ratio <= target.ratio && cost.mb < target.mb))
	}
	return nil
}

func (b *bench) scaling() error {
	sizes := []int{300_000, 3_000_000, 30_000_000}
	var commands [][]string
	for _, rows := range sizes {
		path := filepath.Join(b.scratch, fmt.Sprint(rows, ".csv"))
		if err := resize(b.table("flights"), path, rows); err != nil {
			return err
		}
		commands = append(commands, b.synth(path, "flights", "--method tree"))
	}
	// The last is not part of the series: it shows that sampling has flat memory.
	commands = append(commands, append(b.synth(filepath.Join(b.scratch, "300000.csv"), "flights", "--method tree --rows 100000000"),
		"--release", filepath.Join(b.scratch, "out.moraine"), "-o", os.DevNull))
	costs, err := b.medians(commands)
	if err != nil {
		return err
	}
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
	return nil
}
