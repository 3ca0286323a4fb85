package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/owner/findings"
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
	Rule     string   `json:"rule"`
	Columns  []string `json:"columns"`
	Declared bool     `json:"declared"`
	// Synthetic and Real are the shares of each table's rows that break it.
	Synthetic float64 `json:"synthetic"`
	Real      float64 `json:"real"`
}

// Sort puts the most often broken first.
func (r *Rules) Sort() {
	slices.SortStableFunc(r.List, func(a, b BrokenRule) int { return cmp.Compare(b.Synthetic, a.Synthetic) })
}

// Findings returns one for each rule that is broken more than in a resample. The first is as severe as all together.
func (r *Rules) Findings(chance findings.Chance) (found []findings.Finding) {
	for _, broken := range r.List {
		kind, excess := "a rule that the real table keeps, and that the schema could declare", broken.Synthetic-broken.Real
		if broken.Declared {
			kind = "a rule of the schema"
		}
		if excess > chance.OfShare(broken.Real) {
			found = append(found, findings.Finding{Kind: "rule", Columns: broken.Columns, Severity: max(excess, findings.Least),
				Message: fmt.Sprintf("%s of the synthetic rows break %s: %.200s", message.Percent(broken.Synthetic), kind, broken.Rule)})
			found[0].Severity = max(found[0].Severity, r.Impossible)
		}
	}
	return found
}
