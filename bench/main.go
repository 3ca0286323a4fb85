//go:build unix

// Bench measures the moraine command from file to file, as ratios within one run:
// against DuckDB copying the flights table, and against itself in other formats, on one
// core and at other sizes. It also times the transport solver against POT's. It exits
// with 1 if a target is missed. See docs/design/measurements.md.
//
//	go run ./bench -data FOLDER [-duckdb PROGRAM] [-python PROGRAM] [-before PROGRAM] [-runs N] [-only PART]
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moraine/moraine/bench/internal/must"
)

// A bench holds what every measurement needs.
type bench struct {
	data, scratch           string
	moraine, duckdb, python string
	before                  string // an earlier build, if there is one to compare with
	runs                    int
	missed                  bool
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.data, "data", "", "the `folder` with the tables, as NAME.csv and NAME.schema.json")
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "DuckDB's command-line `program`")
	flag.StringVar(&b.python, "python", "python3", "a Python `program` that has POT")
	flag.StringVar(&b.before, "before", "", "an earlier moraine `program`, for the part wide")
	flag.IntVar(&b.runs, "runs", 5, "take the median of `N` runs")
	only := flag.String("only", "", "run one `part`: speed, drawing, wide, distinct, rules, linked, parquet, cores, memory, scaling, moments or transport")
	flag.Parse()
	if b.data == "" || b.runs < 1 || !slices.Contains([]string{"", "speed", "drawing", "wide", "distinct", "rules", "linked", "parquet", "cores", "memory", "scaling", "moments", "transport"}, *only) {
		flag.Usage()
		os.Exit(2)
	}
	b.run(*only)
	if b.missed {
		log.Fatal("bench: a target was missed")
	}
}

func (b *bench) run(only string) {
	b.scratch = must.Get(os.MkdirTemp("", "moraine-bench"))
	defer os.RemoveAll(b.scratch)
	b.moraine = filepath.Join(b.scratch, "moraine")
	measure("go", "build", "-o", b.moraine, "github.com/moraine/moraine/cmd/moraine")
	// Transport runs last, in this process: a child's peak memory is never reported
	// as less than its parent's.
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"speed", b.speed}, {"drawing", b.drawing}, {"wide", b.wide}, {"distinct", b.distinct}, {"rules", b.rules}, {"linked", b.linked}, {"parquet", b.parquet}, {"cores", b.cores}, {"memory", b.memory},
		{"scaling", b.scaling}, {"moments", b.moments}, {"transport", b.transport},
	} {
		if only == "" || only == part.name {
			part.run()
		}
	}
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
