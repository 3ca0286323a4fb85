package summary

import "github.com/moraine/moraine/internal/release"

// A Step is the charges that are shown under one name.
type Step struct {
	Name  string
	Share float64
}

// Steps adds up the charges of each step, in order. Those that went to learning a
// column on its own are grouped by what nameColumn calls that column.
func (s Summary) Steps(nameColumn func(column string) string) (steps []Step) {
	places := map[string]int{}
	for _, charge := range s.Spending {
		name := charge.Step
		if len(charge.Columns) == 1 && charge.Step != "marginals" && charge.Step != release.DiscoveryStep {
			name = nameColumn(charge.Columns[0])
		}
		if _, seen := places[name]; !seen {
			places[name], steps = len(steps), append(steps, Step{Name: name})
		}
		steps[places[name]].Share += charge.Share
	}
	return steps
}
