package discovery

import (
	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/privacy"
)

// Debts among credits, claims among zeros and a long tail are too thin to show in any one of hundreds of classes.
// So the rows beyond the bounds are counted again, in a few wide bands that each get one draw of noise.

// A side is the numbers of one sign. Its steps are classes by kind.Size, counted from that of zero.
type side struct {
	sign, step int    // the step is the last that holds rows, or zero
	bands      []band // the nearest first
	firstPool  int
}

// A band is the steps after from, up to to. If it holds rows, its side reaches that step.
// An empty one passes by chance, which is lower where rows are less likely or a wrong bound does more harm.
type band struct {
	from, to, reach int
	chance          float64
}

// bandsOf goes by how far a side and the other one reach.
func (s *columnSearch) bandsOf(this, other side) (bands []band) {
	const likely, unlikely = 10 * presence, presence / 3
	one, edge := sizeOf(1)-kind.Zero, this.step+margin
	switch {
	case this.step > 0:
		return []band{{edge, edge + 3, this.step + 3, likely}, {edge + 3, edge + 9, this.step + 9, unlikely}}
	case other.step > 0: // debts are about as large as credits
		return []band{{0, other.step + margin, other.step, unlikely}}
	}
	// Only zero shows, as it does in a rare flag, whose ones are inside already.
	chance := unlikely
	if s.mayHaveTens && this.sign > 0 {
		chance = 2 * likely
	}
	bands = []band{{max(0, this.sign*one), one + 3, one + 3 - margin, unlikely}}
	for from := one + 3; from < one+27; from += 6 {
		bands = append(bands, band{from, from + 6, from + 5, chance})
	}
	return bands
}

// reach returns the side's last step. If the fullest band holds rows, alone or with its neighbours, a sign is enough beyond it.
func (s side) reach(e evidence) int {
	e = e.with(e.Counts[s.firstPool:][:len(s.bands)])
	last := floats.MaxIdx(e.Counts)
	if chance := s.bands[last].chance; !e.holds(last, last+1, chance) && !e.holds(max(0, last-1), min(last+2, len(s.bands)), chance/10) {
		return s.step
	}
	for last+1 < len(s.bands) && e.holds(last+1, last+2, anySign/10) {
		last++
	}
	return min(s.bands[last].reach, kind.Powers)
}

// pool gives each band's classes the band's pool.
func (s side) pool(pools []int64) {
	for i, b := range s.bands {
		for step := b.from + 1; step <= min(b.to, kind.Powers); step++ {
			pools[kind.Zero+s.sign*step] = int64(s.firstPool + i)
		}
	}
}

// overHundred is the pool after that of all the rest.
const overHundred = 1

// poolValues extends pools by kind.Size to the classes of kind.Value. Those from 101 up to the last size get a pool of their own.
func poolValues(pools []int64, last int) {
	for class := sizeOf(128); class <= last; class++ {
		pools[class] = overHundred
	}
	for _, stretch := range kind.Stretches {
		for value := stretch.Low; value <= stretch.High; value++ {
			class := stretch.First + value - stretch.Low
			pools[class] = pools[sizeOf(value)]
			if 100 < value && value < 128 {
				pools[class] = overHundred
			}
		}
	}
}

// wideBounds returns bounds for an extent by kind.Size, after a look beyond it.
func (s *columnSearch) wideBounds(first, last int, marks spelling.Marks, budget privacy.Budget) (low, high string, _ error) {
	below, above := side{sign: -1, step: max(0, kind.Zero-first)}, side{sign: 1, step: max(0, last-kind.Zero)}
	below.bands, above.bands = s.bandsOf(below, above), s.bandsOf(above, below)
	below.firstPool, above.firstPool = overHundred+1, overHundred+1+len(below.bands)
	// Ages and percentages end at about 100, and four times that would be plainly wrong.
	mayEndAtHundred := s.isWhole() && first >= kind.Zero && (last == sizeOf(50) || last == sizeOf(100))
	rule := kind.Rule{By: kind.Size, Marks: marks}
	if mayEndAtHundred {
		rule.By = kind.Value
	}
	pools := make([]int64, rule.Classes())
	missing := above.firstPool + len(above.bands) // the last pool, which is there even if a band is past the last class
	pools[kind.Missing] = int64(missing)
	below.pool(pools)
	above.pool(pools)
	if mayEndAtHundred {
		poolValues(pools, last+margin)
	}
	rule.Pools = pools
	e, err := s.classes(rule, budget)
	if err != nil {
		return "", "", err
	}
	s.decideNullable(e.Counts[missing], e.deviation())
	low, high = sizeBounds(kind.Zero-below.reach(e), kind.Zero+above.reach(e), s.spec)
	if mayEndAtHundred && above.reach(e) == above.step && !e.holds(overHundred, overHundred+1, anySign/3) {
		high = "128"
	} else if high == "0" && below.step == 0 { // ones were not looked for
		high = "1"
	}
	return low, high, nil
}
