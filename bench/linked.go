//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/bench/internal/must"
)

// linked times each set of linked tables, the same with ten times the people, and sample at two sizes.
func (b *bench) linked() {
	const mostSeconds, mostMB, times, mostGrowth = 30, 1000, 10, 1.5
	out := filepath.Join(b.scratch, "linked") + "/"
	run := func(arguments ...string) cost {
		os.RemoveAll(out)
		return measure(slices.Concat([]string{b.moraine}, arguments, []string{"-o", out})...)
	}
	for _, schema := range must.Get(filepath.Glob(filepath.Join(b.data, "linked", "*", "linked.json"))) {
		folder, larger, release := filepath.Dir(schema), filepath.Join(b.scratch, "larger"), filepath.Join(b.scratch, "linked.moraine")
		name, flags := filepath.Base(folder), []string{"--schema", schema, "--epsilon", "3", "--delta", "1e-9", "--release", release}
		copyPeople(schema, folder, larger, times)
		large := run(append([]string{"synth", larger}, flags...)...)
		usual := run(append([]string{"synth", folder}, flags...)...)
		fmt.Printf("%-45s %v  (at most %d s and %d MB) %s\n", name, usual, mostSeconds, mostMB, b.verdict(usual.cpu <= mostSeconds && usual.mb <= mostMB))
		fmt.Printf("%-45s %v  %.2f× (at most %d×) %s\n", name+", ten times the people", large, large.cpu/usual.cpu, times, b.verdict(large.cpu <= times*usual.cpu))
		if name == "travel" {
			few, many := run("sample", release, "--rows", "600000"), run("sample", release, "--rows", "2400000")
			fmt.Printf("%-45s %v  %.2f× the memory of 600000 (at most %g×) %s\n", "2400000 households of travel", many, many.mb/few.mb, mostGrowth, b.verdict(many.mb <= mostGrowth*few.mb))
		}
	}
}

// copyPeople writes a set so many times over, with other keys each time. Its files have no quotes, and its keys come first.
func copyPeople(schema, from, to string, times int) {
	os.RemoveAll(to)
	must.Do(os.Mkdir(to, 0o777))
	text := string(must.Get(os.ReadFile(schema)))
	for _, table := range must.Get(moraine.LoadSchema(schema)).Tables() {
		content, err := os.ReadFile(filepath.Join(from, table+".csv"))
		if err != nil { // a root that has no file
			continue
		}
		header, rows, _ := strings.Cut(string(content), "\n")
		keys := slices.IndexFunc(strings.Split(header, ","), func(name string) bool { return !strings.Contains(text, `"key": "`+name+`"`) })
		file := must.Get(os.Create(filepath.Join(to, table+".csv")))
		w := bufio.NewWriter(file)
		fmt.Fprintln(w, header)
		for round := range times {
			for line := range strings.Lines(rows) {
				w.WriteString(strings.Replace(line, ",", fmt.Sprintf("-%d,", round), keys))
			}
		}
		must.Do(w.Flush())
		must.Do(file.Close())
	}
}
