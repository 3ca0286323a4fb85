//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"slices"
)

// rules times synth with a schema's rules against the same without, and then sample from a release that has them.
func (b *bench) rules() {
	const flags, mostRatio = "--method marginals --delta 1e-9", 1.5
	for _, name := range []string{"acs", "nhanes", "ebola", "housing"} {
		costs := b.medians([][]string{b.synth(b.table(name), name+"-rules", flags), b.synth(b.table(name), name, flags)})
		ratio := costs[0].cpu / costs[1].cpu
		fmt.Printf("%-45s %v  %.2f× without (at most %g×) %s\n", name+" with rules", costs[0], ratio, mostRatio, b.verdict(ratio <= mostRatio))
	}

	const rareGroup = "AGEP BETWEEN 30 AND 31 AND RAC1P = '2' AND DEYE = '1'" // about 0.02% of the rows
	release := filepath.Join(b.scratch, "rules.moraine")
	measure(b.synth(b.table("acs"), "acs-rules", flags+" --release "+release)...)
	sample := func(rows string, more ...string) []string {
		return slices.Concat([]string{b.moraine, "sample", release, "--rows", rows, "-o", b.output()}, more)
	}
	costs := b.medians([][]string{sample("1000000"), sample("10000000"), sample("10000"), sample("10000", "--where", rareGroup)})
	const mostGrowth = 1.5
	growth := costs[1].mb / costs[0].mb
	fmt.Printf("%-45s %v  %.2f× the memory of 1000000 (at most %g×) %s\n", "10000000 rows of acs with rules", costs[1], growth, mostGrowth, b.verdict(growth <= mostGrowth))
	fmt.Printf("%-45s %v  %.2f× any 10000 rows\n", "10000 rows of a rare group", costs[3], costs[3].cpu/costs[2].cpu)
}
