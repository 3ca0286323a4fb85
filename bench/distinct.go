//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/moraine/moraine/bench/internal/must"
)

// A cellKind makes cells that hardly ever repeat.
type cellKind struct {
	name string
	keys string // of its column in a schema
	cell func(*rand.Rand) string
}

const anyText = "values: [x, y], other: other"

var cellKinds = []cellKind{
	{name: "hashes", keys: anyText, cell: func(r *rand.Rand) string { return fmt.Sprintf("%016x", r.Uint64()) }},
	{name: "references", keys: anyText, cell: func(r *rand.Rand) string { return fmt.Sprintf("AB-%09d", r.IntN(1e9)) }},
	{name: "notes", keys: anyText, cell: func(r *rand.Rand) string { return fmt.Sprintf("Called back about order %d today", r.IntN(1e9)) }},
	{name: "integers", keys: "type: integer, min: 0, max: 1000000000", cell: func(r *rand.Rand) string { return fmt.Sprint(r.IntN(1e9)) }},
	{name: "fractions", keys: "type: number, min: 0, max: 1000", cell: func(r *rand.Rand) string { return fmt.Sprintf("%.8f", 1000*r.Float64()) }},
	{name: "times", keys: "type: datetime, min: 2015-01-01, max: 2026-01-01", cell: func(r *rand.Rand) string {
		return time.Unix(1.43e9+r.Int64N(3e8), 0).UTC().Format(time.DateTime)
	}},
}

// distinct compares runs without a schema, on 3 million distinct cells, with those that have one. Texts are left out,
// so they are held to the time of reading alone. Numbers and times have no target, as fitting them takes longer than that.
func (b *bench) distinct() {
	const most = 3
	for _, kind := range cellKinds {
		table, schema := b.distinctCells(kind)
		bare := []string{b.moraine, "synth", table, "--epsilon", "1", "--delta", "1e-9", "-o", b.output()}
		commands := [][]string{{b.moraine, "check", table, "--schema", schema}, b.synthBy(table, schema, "--delta 1e-9"), bare}
		if kind.keys == anyText {
			commands = append(commands, slices.Concat([]string{"sh", "-c", `! "$@"`, "refused"}, bare, []string{"--drop", "d"}))
		}
		costs := b.medians(commands)
		for i, cost := range costs[2:] {
			toCheck, target := cost.cpu/costs[0].cpu, ""
			if kind.keys == anyText {
				target = fmt.Sprintf(" (at most %d×) %s", most, b.verdict(toCheck <= most))
			}
			fmt.Printf("%-25s %v  %.2f× synth with a schema, %.2f× check%s\n", kind.name+[]string{", released", ", refused"}[i], cost, cost.cpu/costs[1].cpu, toCheck, target)
		}
	}
}

// distinctCells writes a million rows of three such columns and a fourth of 0 or 1, and their schema.
func (b *bench) distinctCells(kind cellKind) (table, schema string) {
	table, schema = filepath.Join(b.scratch, "distinct.csv"), filepath.Join(b.scratch, "distinct.yaml")
	file := must.Get(os.Create(table))
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	out.WriteString("a,b,c,d\n")
	for range 1_000_000 {
		fmt.Fprintf(out, "%s,%s,%s,%d\n", kind.cell(random), kind.cell(random), kind.cell(random), random.IntN(2))
	}
	columns := fmt.Appendf(nil, "columns: [{name: a, %s}, {name: b, %[1]s}, {name: c, %[1]s}, {name: d, type: integer, min: 0, max: 1}]", kind.keys)
	must.Do(errors.Join(out.Flush(), file.Close(), os.WriteFile(schema, columns, 0o666)))
	return table, schema
}
