package discovery

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/privacy"
)

// Scores, flags and years have few values, and one beyond them would be plainly wrong. So their bounds are tight where the evidence allows.

const (
	longestScale = 24 // in a longer range, a round number may stand out with a thin tail beyond it
	longestScore = 11
	dim          = 1.5 // a class with fewer thresholds of rows may show by luck, beside others as full that do not
)

func sizeOf(value int) int {
	return kind.Rule{By: kind.Size, Marks: spelling.Marks{Decimal: '.'}}.Of([]byte(strconv.Itoa(value)))
}

func (s *columnSearch) isWhole() bool {
	return s.spec.Type == codec.Integer || s.spec.Decimals != nil && *s.spec.Decimals == 0
}

// stretchOf returns the stretch that holds an extent by kind.Size.
func stretchOf(first, last int) (kind.Stretch, bool) {
	for _, stretch := range kind.Stretches {
		if first >= sizeOf(stretch.Low) && last <= sizeOf(stretch.High) {
			return stretch, true
		}
	}
	return kind.Stretch{}, false
}

// mayBeScale reports whether a count of each value could find the ends of an extent by kind.Size.
func (s *columnSearch) mayBeScale(e evidence, first, last int) bool {
	_, isInStretch := stretchOf(first, last)
	isTooLong := last == sizeOf(64) && (first < sizeOf(32) || e.in(sizeOf(16)) > 0) || last == sizeOf(32) && first < sizeOf(8)
	return s.isWhole() && isInStretch && !isTooLong && (first != kind.Zero || last != kind.Zero)
}

// scaleBounds returns bounds for an extent by kind.Size, after a count of each value.
func (s *columnSearch) scaleBounds(first, last int, marks spelling.Marks, budget privacy.Budget) (low, high string, _ error) {
	stretch, _ := stretchOf(first, last)
	low, high = sizeBounds(first, last, s.spec)
	e, err := s.classes(kind.Rule{By: kind.Value, Marks: marks}, budget)
	if err != nil {
		return "", "", err
	}
	if from, to := e.with(e.Counts[:kind.Sizes]).extent(sizeWidths); from <= to { // some lie outside after all
		return low, high, nil
	}
	// An extent skips its first class, which is that of missing cells.
	values := e.with(e.Counts[stretch.First-1 : stretch.First+stretch.High-stretch.Low+1])
	valueOf := func(class int) int { return stretch.Low + class - 1 }
	least, most := values.extent([]int{1, 4, 16})
	if reach := most - least + 30; least <= most && stretch.Low > 0 { // years, for which zero is far off
		low, high = strconv.Itoa(valueOf(least-reach)), strconv.Itoa(valueOf(most+reach))
	}
	if large := sizeOf(128); last == sizeOf(100) && !e.holds(large, large+margin, anySign/3) && !values.holds(102-stretch.Low, len(values.Counts), anySign/3) {
		high = "128" // as for ages in wideBounds
	}
	bottom, top := values.ends(least, most, 1-stretch.Low)
	if bottom > 0 && sizeOf(valueOf(bottom)) <= first {
		low = strconv.Itoa(valueOf(bottom))
	}
	if top > 0 && sizeOf(valueOf(top)) >= last {
		high = strconv.Itoa(valueOf(top))
	}
	return low, high, nil
}

// ends returns the first and last class of a scale, within an extent. Either is zero if the rows thin out there.
// Nought is the class that the value 0 would have, which among years is negative.
func (e evidence) ends(least, most, nought int) (bottom, top int) {
	if least > most {
		return 0, 0
	}
	first, last := e.body(least, most)
	if first == last || last-first > longestScale {
		return 0, 0
	}
	// In a long, even range, a few values stand out by luck.
	if from, to := last-longestScale, first+longestScale+1; least < from && e.holds(least, from, presence) || to <= most && e.holds(to, most+1, presence) {
		return 0, 0
	}
	threshold, peak, one, ten := e.threshold(1, presence), slices.Max(e.Counts[first:last+1]), nought+1, nought+10
	if nought > 0 && first > ten && peak < 2*threshold { // it may be just the top of a bell, as of weights
		return 0, 0
	}
	// A score can go on below the noise, but hardly past 1 and 10.
	isFaint := func(class int) bool { return e.Counts[class] < 4*threshold }
	startsLower := one < first && first <= ten && isFaint(first)
	goesOn := last < ten && last > first+1 && isFaint(last) && (e.holds(last+1, last+3, anySign/10) || last >= ten-2 && e.Counts[last] < dim*threshold)
	isCount := e.Counts[first] == peak // which has no such end
	switch {
	case startsLower && last-one <= longestScore && !e.holds(nought, one, anySign/3) && e.isEmpty(e.outward(one, -1), 10*presence):
		bottom = one
	case !startsLower && e.endsAt(first, last):
		bottom = first
	}
	switch {
	case goesOn && !isCount && e.isEmpty(e.outward(ten, 1), 10*presence):
		top = ten
	case !goesOn && e.endsAt(last, first):
		top = last
	}
	return bottom, top
}

// body returns the first and last class that show within an extent. If those barely do, their
// neighbours join them for as long as they are nearer to that level than to none.
func (e evidence) body(least, most int) (first, last int) {
	threshold := e.threshold(1, presence)
	first = least + floats.MaxIdx(e.Counts[least:most+1])
	last = first
	for class := least; class <= most; class++ {
		if e.Counts[class] > threshold {
			first, last = min(first, class), max(last, class)
		}
	}
	grown := func(end, direction int) int {
		half := e.sum(first, last+1) / float64(last+1-first) / 2
		gain := 0.0
		for i, count := range e.outward(end, direction) {
			if gain += count - half; gain > e.deviation()/4 && half < threshold && i < 4 {
				return end + direction*(i+1)
			}
		}
		return end
	}
	for size := -1; size != last-first && last-first <= longestScale; {
		size = last - first
		first = grown(first, -1)
		last = grown(last, 1)
	}
	return first, last
}

// outward returns the counts beyond a class, the nearest first.
func (e evidence) outward(class, direction int) (counts []float64) {
	for class += direction; class > 0 && class < len(e.Counts); class += direction {
		counts = append(counts, e.Counts[class])
	}
	return counts
}

// isEmpty reports whether no run from the start of some counts holds rows.
func (e evidence) isEmpty(counts []float64, chance float64) bool {
	for width := 1; width <= len(counts); width *= 2 {
		if e.with(counts).holds(0, width, chance) {
			return false
		}
	}
	return len(counts) > 0
}

// endsAt reports whether the rows stop at one end of the classes that show.
func (e evidence) endsAt(end, otherEnd int) bool {
	direction := cmp.Compare(end, otherEnd)
	inside := e.outward(end+direction, -direction)[:direction*(end-otherEnd)+1]
	// A count falls away from its commonest value, and may go on below the noise.
	isFalling := len(inside) > 2 && inside[0] < inside[1] && slices.Max(inside) == inside[len(inside)-1] && 4*inside[0] < inside[len(inside)-1]
	// So may the rare end of a range with more points than a score has.
	if isFalling || len(inside) > longestScore && 10*inside[0] < slices.Max(inside) {
		return inside[0] > 3*e.threshold(1, presence) && e.isEmpty(e.outward(end, direction), 10*presence)
	}
	chance := presence / 100
	if inside[0] < dim*e.threshold(1, presence) {
		chance = 10 * presence
	}
	return e.isEmpty(e.outward(end, direction), chance)
}
