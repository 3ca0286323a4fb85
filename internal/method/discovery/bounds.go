package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/privacy"
)

const (
	// strayChance is about how often an empty class passes, and widens the bounds for nothing.
	strayChance = 1e-7
	// Bounds reach this many classes past the last that clearly holds rows. Wide bounds cost
	// little, because mechanisms find the dense part, but a clamped value is lost for good.
	margin = 2
	// anySign is the chance at which a hint of rows is enough, where clamping them would be worse than a wide bound.
	anySign = 0.15
	// From so many deviations of noise in the count of types, a column has rows to spare for tight bounds, and then budget to spare too.
	fairSignal, ampleSignal = 12, 200
)

var sizeWidths = []int{1, 4, 8}

// findBounds sets the bounds that are not stated. Numbers get two counts: one of their sizes, and a closer look.
func (s *columnSearch) findBounds(budget privacy.Budget) error {
	rule := kind.Rule{By: kind.Size, Marks: s.spec.NumberMarks(s.schema.Spec.Marks)}
	if s.spec.Type == codec.Date || s.spec.Type == codec.Datetime {
		rule = kind.Rule{By: kind.Year, Format: s.spec.Format, Century: century(s.spec)}
	}
	isRefined := rule.By == kind.Size && (s.filled == 0 || s.signal > fairSignal) // else it takes all the budget to find the rows
	shares := []privacy.Budget{budget}
	switch {
	case !isRefined:
	case s.signal <= ampleSignal:
		shares = budget.Split(1, 1)
	case s.mostlyZero: // few of its rows say anything of its bounds
		shares = budget.Split(1, 2, 3)
	default: // the last share is left over
		shares = budget.Split(1, 2, 9)
	}
	e, err := s.classes(rule, shares[0])
	if err != nil {
		return err
	}
	first, last := e.extent(sizeWidths)
	if isRefined && first > last { // the rows are fewer than was thought, and need the other half too
		again, err := s.classes(rule, shares[1])
		if err != nil {
			return err
		}
		floats.Add(e.Counts, again.Counts)
		floats.Scale(0.5, e.Counts)
		e.Variance, isRefined = (e.Variance+again.Variance)/4, false
		first, last = e.extentPast(sizeWidths, presence) // failing would be worse than a stray bound
	}
	s.decideNullable(e.Counts[kind.Missing], e.deviation())
	var low, high string
	switch {
	case rule.By == kind.Year:
		first, last = e.years()
		low, high = yearBounds(kind.FirstYear+first-1, kind.FirstYear+last-1, s.spec)
	case !isRefined:
		low, high = sizeBounds(first, last, s.spec)
	case s.mayBeScale(e, first, last):
		low, high, err = s.scaleBounds(first, last, rule.Marks, shares[1])
	default:
		low, high, err = s.wideBounds(first, last, rule.Marks, shares[1])
	}
	if err != nil {
		return err
	} else if first > last {
		return errTooFewRows
	}
	// If all the rows lie beyond the one stated bound, that is both.
	stated := cmp.Or(s.spec.Min, s.spec.Max)
	s.spec.Min, s.spec.Max = cmp.Or(s.spec.Min, low), cmp.Or(s.spec.Max, high)
	if errors.Is(s.check(), codec.ErrBoundsReversed) {
		s.spec.Min, s.spec.Max = stated, stated
	}
	return nil
}

// extent returns the first and last class that hold rows. Amounts and dates of birth can be
// spread over too many classes for any one to show, so it then tries ever wider runs outside those.
func (e evidence) extent(widths []int) (first, last int) { return e.extentPast(widths, strayChance) }

func (e evidence) extentPast(widths []int, chance float64) (first, last int) {
	first = len(e.Counts)
	for _, width := range widths {
		low, high := first, last
		for start := 1; start+width <= len(e.Counts); start++ {
			if (start > last || start+width <= first) && e.holds(start, start+width, chance/float64(len(e.Counts)*len(widths))) {
				low, high = min(low, start), max(high, start+width-1)
			}
		}
		first, last = low, high
	}
	return first, last
}

// years is the extent of dates. Where they thin out, as those of birth do, it goes on for as long as there is any sign of them.
func (e evidence) years() (first, last int) {
	const run, mostRuns = 16, 5
	first, last = e.extent([]int{1, 4, run, 4 * run})
	threshold := e.threshold(1, presence)
	if first > last {
		return first, last
	}
	isThinBelow, isThinAbove := e.Counts[first] < 2*threshold, e.Counts[last] < 2*threshold
	for i := 0; i < mostRuns && isThinBelow && first > run && e.holds(first-run, first, anySign); i++ {
		first -= run
	}
	for i := 0; i < mostRuns && isThinAbove && last+run < len(e.Counts) && e.holds(last+1, last+1+run, anySign); i++ {
		last += run
	}
	if isThinBelow {
		first -= run / 2
	}
	// Dates that end a few years on are lost in a whole run's noise.
	for i := 0; i < mostRuns && isThinAbove && last+run/4 < len(e.Counts) && e.holds(last+1, last+1+run/4, anySign/3); i++ {
		last += run / 4
	}
	return first, last
}

// century returns the first of the hundred years that two digits stand for: those beside a stated bound, if there is one.
func century(spec codec.Spec) int {
	if bound, ok := spelling.ParseISO([]byte(spec.Min)); ok {
		return bound.Year()
	} else if bound, ok := spelling.ParseISO([]byte(spec.Max)); ok {
		return bound.Year() - 99
	}
	return 1950
}

// sizeBounds spells bounds for an extent by kind.Size, with the margin. Zero is always inside.
func sizeBounds(first, last int, spec codec.Spec) (low, high string) {
	edge := func(step int, sign string) string {
		if step <= 0 {
			return "0"
		}
		size := math.Exp2(float64(step - kind.Powers/2 + margin))
		if spec.Type == codec.Integer || spec.Decimals != nil {
			places := 0
			if spec.Decimals != nil {
				places = *spec.Decimals
			}
			if limit := 9.2e18 / math.Pow10(places); size > limit {
				return sign + strconv.FormatFloat(limit, 'g', 2, 64)
			}
		}
		if size < 1 { // two digits, rounded up
			return sign + strconv.FormatFloat(size*1.05, 'g', 2, 64)
		}
		return sign + strconv.FormatFloat(size, 'f', 0, 64)
	}
	if first == kind.Zero && last == kind.Zero { // nothing but zero is common, which says nothing of the rest
		return "0", "1"
	}
	return edge(kind.Zero-first, "-"), edge(last-kind.Zero, "")
}

func yearBounds(first, last int, spec codec.Spec) (low, high string) {
	first, last = first-margin, last+margin
	if layout, err := spelling.ParseLayout(spec.Format); err == nil && layout.IsClock() {
		return layout.WholeDay()
	} else if err == nil && layout.HasShortYear() {
		first, last = max(first, century(spec)), min(last, century(spec)+99)
	}
	low, high = fmt.Sprintf("%04d-01-01", first), fmt.Sprintf("%04d-12-31", last)
	if spec.Type == codec.Datetime {
		return low + " 00:00:00", high + " 23:59:59"
	}
	return low, high
}
