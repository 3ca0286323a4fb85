package main

import (
	"fmt"
	"math"
	"os"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/bench/internal/must"
)

var sizes = []int{4000, 16_000, 64_000, 256_000}

// A method is a name with its options.
type method struct {
	name    string
	options moraine.Options
}

var (
	tree     = method{"tree", moraine.Options{Method: moraine.Tree}}
	privTree = method{"privtree", moraine.Options{Method: moraine.PrivTree}}
	shifted  = method{"privtree --shift", moraine.Options{Method: moraine.PrivTree, Shift: true}}
	pmm      = method{"pmm", moraine.Options{Method: moraine.PMM}}
	pruned   = method{"pruned-pmm", moraine.Options{Method: moraine.PrunedPMM}}
)

// A panel is one plot: a quantity against the number of rows, for some methods.
type panel struct {
	title  string
	series []series
	// slope is the asymptotic one, for comparison.
	slope float64
}

type series struct {
	name   string
	values []float64 // by size
}

// treeRates measures and draws the Wasserstein error of the tree methods.
func treeRates(runs int, output string) {
	var panels []panel
	timing := panel{title: "Seconds of pruned-pmm, 2-D set", slope: 1}
	fmt.Println("| Data | Method | Slope | Asymptotic | At 4,000 rows | At 256,000 |\n|---|---|---|---|---|---|")
	show := func(p panel) {
		for _, s := range p.series {
			fmt.Printf("| %s | `%s` | %.2f | %.2f | %.2g | %.2g |\n", p.title, s.name, slope(sizes, s.values), p.slope, s.values[0], s.values[len(sizes)-1])
		}
	}
	for _, e := range []struct {
		set     set
		methods []method
	}{
		{uniform(1), []method{tree, privTree, pmm, pruned}},
		{uniform(2), []method{tree, privTree, pmm, pruned}},
		{uniform(3), []method{tree, privTree, pmm, pruned}},
		{embedded(2, 8), []method{privTree, shifted, pruned}},
		{embedded(3, 8), []method{privTree, shifted, pruned}},
		{embedded(2, 32), []method{privTree, shifted, pruned}},
		{embedded(3, 32), []method{privTree, shifted, pruned}},
		{onMidplanes(16), []method{privTree, shifted}},
	} {
		p := panel{title: e.set.name, slope: -1 / float64(e.set.own)}
		for _, m := range e.methods {
			errors, seconds := series{name: m.name}, series{name: m.name}
			for _, rows := range sizes {
				m.options.Rows = int64(rows)
				var logError, logSeconds float64
				for run := range runs {
					real := drawRows(rows, uint64(run), e.set.draw)
					synthetic, took := synthesize(real, m.options)
					w1 := e.set.match(real, synthetic)
					logError, logSeconds = logError+math.Log(w1)/float64(runs), logSeconds+math.Log(took.Seconds())/float64(runs)
				}
				errors.values, seconds.values = append(errors.values, math.Exp(logError)), append(seconds.values, math.Exp(logSeconds))
			}
			p.series = append(p.series, errors)
			if m.name == pruned.name && e.set.own == 2 {
				seconds.name = fmt.Sprintf("d = %d", e.set.columns)
				timing.series = append(timing.series, seconds)
			}
		}
		show(p)
		panels = append(panels, p)
	}
	show(timing)
	must.Do(os.WriteFile(output, draw(append(panels, timing)), 0o666))
}
