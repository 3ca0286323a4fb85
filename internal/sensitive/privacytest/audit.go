package privacytest

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

// AuditFailure bounds the probability that Audit overstates ε.
const AuditFailure = 1e-8

// Audit returns a lower bound on the ε of a pipeline whose δ is at most delta. It
// calls run, from several goroutines, for outcomes on two neighbouring tables.
//
// A first third of the runs only chooses the set of outcomes that best tells the
// tables apart. The rest, being independent of that choice, bound the set's
// probability on each table, and the ratio of the bounds is at most e^ε.
func Audit(runs int, delta float64, run func(table int) (outcome string)) float64 {
	sample := func(n int) (counts [2]map[string]int) {
		for table := range counts {
			outcomes := make([]string, n)
			parallel.Each(n, func(i int) { outcomes[i] = run(table) })
			counts[table] = map[string]int{}
			for _, outcome := range outcomes {
				counts[table][outcome]++
			}
		}
		return counts
	}
	bound := func(likely, unlikely, trials int) float64 {
		low, _ := stattest.Interval(likely, trials, AuditFailure/2)
		_, high := stattest.Interval(unlikely, trials, AuditFailure/2)
		return math.Log(max(0, low-delta) / high)
	}

	practice, best := sample(runs/3), math.Inf(-1)
	var event []string
	var favoured int
	for table := range practice {
		here, there := practice[table], practice[1-table]
		ratio := func(outcome string) float64 { return float64(here[outcome]) / float64(there[outcome]+3) }
		ranked := slices.SortedFunc(maps.Keys(here), func(a, b string) int { return cmp.Compare(ratio(b), ratio(a)) })
		likely, unlikely := 0, 0
		for i, outcome := range ranked {
			if here[outcome] < 5 { // too rare to be expected again
				continue
			}
			likely, unlikely = likely+here[outcome], unlikely+there[outcome]
			if score := bound(likely, unlikely, runs/3); score > best {
				best, event, favoured = score, ranked[:i+1], table
			}
		}
	}

	trials := runs - runs/3
	test, likely, unlikely := sample(trials), 0, 0
	for _, outcome := range event {
		likely, unlikely = likely+test[favoured][outcome], unlikely+test[1-favoured][outcome]
	}
	return max(0, bound(likely, unlikely, trials))
}
