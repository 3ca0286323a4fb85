package report

import (
	"cmp"
	"fmt"
	"slices"
)

// Rules say how the synthetic table keeps the rules that the real one does.
type Rules struct {
	// Broken is the share of synthetic rows that break one of the schema's, and then of real ones. It is NaN if it has none.
	Broken [2]float64
	// Impossible is the share that break any in the List, beyond the real table's.
	Impossible float64
	List       []BrokenRule
}

// A BrokenRule is one that synthetic rows break: one that the schema declares, or one that nearly all real rows keep.
type BrokenRule struct {
	Rule     string `json:"rule"`
	Declared bool   `json:"declared"`
	// Synthetic and Real are the shares of each table's rows that break it.
	Synthetic float64 `json:"synthetic"`
	Real      float64 `json:"real"`
}

func (r *Rules) details() (details []string) {
	const mostNamed = 5
	for i, broken := range r.List {
		if i == mostNamed {
			return append(details, fmt.Sprintf("They break %d such rules in all, which --json lists.", len(r.List)))
		}
		kind := "a rule that the real table keeps, and that the schema could declare"
		if broken.Declared {
			kind = "a rule of the schema"
		}
		details = append(details, fmt.Sprintf("%s of the synthetic rows break %s: %.200s.", percent(broken.Synthetic), kind, broken.Rule))
	}
	return details
}

// Sort puts the most often broken first.
func (r *Rules) Sort() {
	slices.SortStableFunc(r.List, func(a, b BrokenRule) int { return cmp.Compare(b.Synthetic, a.Synthetic) })
}
