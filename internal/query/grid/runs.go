package grid

import "github.com/moraine/moraine/internal/numeric/vector"

// A stretch is some cells of a run that go to one place, or to places side by side.
type stretch struct {
	place, length int32
}

// A layout is Inner in long stretches, which are quicker to work through than a place for
// each cell. At most one of its lists is set.
type layout struct {
	merged, parallel []stretch
}

func layoutOf(inner []int32) layout {
	// Below these mean lengths, a stretch's own loop costs more than it saves.
	const leastMerged, leastParallel = 2, 8
	cut := func(step int32, least int) (stretches []stretch) {
		for i, place := range inner {
			if i > 0 && place == inner[i-1]+step {
				stretches[len(stretches)-1].length++
				continue
			}
			stretches = append(stretches, stretch{place: place, length: 1})
			if len(stretches)*least > len(inner) {
				return nil
			}
		}
		return stretches
	}
	if merged := cut(0, leastMerged); merged != nil {
		return layout{merged: merged}
	}
	return layout{parallel: cut(1, leastParallel)}
}

// KeepsRuns reports whether the cells of a run stay side by side.
func (p *Projection) KeepsRuns() bool { return len(p.parallel) == 1 }

// AddRun adds each cell of a run to its place among sums, which start at the run's Outer.
func (p *Projection) AddRun(run, sums []float64) {
	switch {
	case p.merged != nil:
		at := 0
		for _, s := range p.merged {
			var even, odd float64 // two sums do not wait for each other
			end := at + int(s.length)
			for ; at+1 < end; at += 2 {
				even, odd = even+run[at], odd+run[at+1]
			}
			if at < end {
				even, at = even+run[at], end
			}
			sums[s.place] += even + odd
		}
	case p.parallel != nil:
		for _, s := range p.parallel {
			vector.AddCombination(sums[s.place:][:s.length], []float64{1}, run, 0)
			run = run[s.length:]
		}
	default:
		for i, place := range p.Inner[:len(run)] {
			sums[place] += run[i]
		}
	}
}

// FillRun sets each cell of a run to its place's value. The values start at the run's Outer.
func (p *Projection) FillRun(run, values []float64) {
	if p.parallel != nil {
		for _, s := range p.parallel {
			run = run[copy(run, values[s.place:][:s.length]):]
		}
		return
	}
	places := p.Inner[:len(run)]
	for ; len(run) >= 4 && len(places) >= 4; run, places = run[4:], places[4:] {
		run[0], run[1], run[2], run[3] = values[places[0]], values[places[1]], values[places[2]], values[places[3]]
	}
	for i, place := range places {
		run[i] = values[place]
	}
}

// SumFloats is Sum, quicker but in another order.
func (p *Projection) SumFloats(table, sums []float64) { p.SumRuns(0, len(p.Outer), table, sums) }

// SumRuns is SumFloats, for the runs from first up to end.
func (p *Projection) SumRuns(first, end int, table, sums []float64) {
	for o := first; o < end; o++ {
		p.AddRun(table[o*len(p.Inner):][:len(p.Inner)], sums[p.Outer[o]:])
	}
}
