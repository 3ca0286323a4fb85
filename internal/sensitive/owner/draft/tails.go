package draft

import "slices"

// tails keeps the least and the greatest of some values, so that bounds need not rest on a few.
type tails struct {
	count       int
	least, most []float64 // up to minHolders, outermost first; most is negated
}

func (t *tails) add(value float64) {
	t.count++
	t.least, t.most = keepLeast(t.least, value), keepLeast(t.most, -value)
}

func keepLeast(sorted []float64, values ...float64) []float64 {
	for _, value := range values {
		if len(sorted) < minHolders || value < sorted[minHolders-1] {
			at, _ := slices.BinarySearch(sorted, value)
			sorted = slices.Insert(sorted[:min(len(sorted), minHolders-1)], at, value)
		}
	}
	return sorted
}

func (t tails) with(other tails) tails {
	return tails{t.count + other.count, keepLeast(slices.Clone(t.least), other.least...), keepLeast(slices.Clone(t.most), other.most...)}
}

// mapped applies a rising function.
func (t tails) mapped(f func(float64) float64) tails {
	result := tails{count: t.count}
	for i := range t.least {
		result.least, result.most = append(result.least, f(t.least[i])), append(result.most, -f(-t.most[i]))
	}
	return result
}

func (t tails) extremes() (low, high float64) { return t.least[0], -t.most[0] }

// inner returns the values that minHolders rows reach at each end, or the middle of fewer rows.
func (t tails) inner() (low, high float64) {
	at := min(minHolders-1, t.count/2)
	return min(t.least[at], -t.most[at]), max(t.least[at], -t.most[at])
}

// reach widens the inner values by what the rows beyond them would span, if they were as dense.
func (t tails) reach() (low, high float64) {
	low, high = t.inner()
	pad := (high - low) * minHolders / float64(max(t.count-2*minHolders, minHolders/2))
	if low >= 0 {
		return max(0, low-pad), high + pad
	}
	return low - pad, high + pad
}

// heldEnds replaces either bound with the outermost value, if minHolders rows hold that: it is then the end of a scale, and no one row's.
func (t tails) heldEnds(low, high float64) (float64, float64) {
	if t.count >= minHolders && t.least[0] == t.least[minHolders-1] {
		low = t.least[0]
	}
	if t.count >= minHolders && t.most[0] == t.most[minHolders-1] {
		high = -t.most[0]
	}
	return low, high
}

// setBounds states bounds, if enough rows decide them, and tells the owner of any row beyond.
func (p *proposal) setBounds(t tails, low, high float64, spell func(bound float64, isLow bool) string) {
	least, most := t.extremes()
	if t.count < minHolders {
		p.comment("CHECK: too few rows to suggest `min` and `max`. State them. The values run from %s to %s.", spellBound(least), spellBound(most))
		return
	}
	p.set("min", spell(low, true))
	p.set("max", spell(high, false))
	if least < low || most > high {
		p.comment("CHECK: a few values lie outside, and will be clamped. They run from %s to %s: do not copy those.", spellBound(least), spellBound(most))
	}
}
