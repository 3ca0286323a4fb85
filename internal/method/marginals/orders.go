package marginals

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/region"
)

// Where a rule puts one column after another, their gap is never negative. If their medians are close too, the gap
// must be small in most rows. So it is modelled as a duration, with no test to pay for.

// Times are modelled so whenever they can be. Numbers have spikes and edges that a gap would blur, and must be this close.
const closeNumbers = 0.15

// ruledDurations gives each column the nearest parent that a rule compares it with.
func (f *fitter) ruledDurations(order []int) (found []duration) {
	for i, child := range order {
		var best *duration
		for _, parent := range order[:i] {
			d, ok := f.ruledDuration(child, parent)
			if ok && (best == nil || d.apart < best.apart) {
				best = &d
			}
		}
		if best != nil && (!f.focused[child] || f.schema.Columns[child].IsTime()) {
			found = append(found, *best)
		}
	}
	return found
}

func (f *fitter) ruledDuration(child, parent int) (_ duration, ok bool) {
	isBetween := func(gap region.Gap) bool {
		return gap.A == child && gap.B == parent || gap.A == parent && gap.B == child
	}
	if !slices.ContainsFunc(f.orders, isBetween) {
		return duration{}, false
	}
	d, ok := f.durationOf(child, parent)
	lacksChild, lacksParent := f.columns[child].missingShare(), f.columns[parent].missingShare()
	areMissingAlike := math.Abs(lacksChild-lacksParent) < orphanShare
	if !ok || lacksParent > orphanShare && !areMissingAlike || !f.schema.Columns[child].IsTime() && (d.apart > closeNumbers || !areMissingAlike) {
		return duration{}, false
	}
	d.isRuled = true
	for _, gap := range f.orders {
		// A rule keeps PerA·a − PerB·b at Most + 1 or more. The form is child − ratio·parent + Offset, rounded down.
		if least := float64(gap.Most + 1); isBetween(gap) && gap.A == child {
			d.allowed.Low = max(d.allowed.Low, uint64(clamp(d.Offset+least/float64(gap.PerA), 1, float64(d.Top))))
		} else if isBetween(gap) {
			d.allowed.High = min(d.allowed.High, uint64(clamp(d.Offset-least/float64(gap.PerB), 1, float64(d.Top))))
		}
	}
	return d, d.allowed.Low <= d.allowed.High
}
