package mining

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/schema/rule"
)

// Two numbers whose usual sizes differ by more than this are taken to be in different units.
const mostRatio = 6

// orders finds the pairs of numbers, or of times, in which one is never below the other.
func (s *sample) orders(ctx context.Context) (found []rule.Spec) {
	for a, first := range s.columns {
		for b, second := range s.columns {
			if a == b || !first.Ordered || !second.Ordered || first.IsTime() != second.IsTime() || ctx.Err() != nil {
				continue
			}
			highs, lows := s.ordered(a, b)
			below, equal := compare(highs, lows, 0)
			if len(highs) == 0 || below*perException > len(highs) || below+equal == len(highs) && a < b { // twins are listed once
				continue
			}
			// Each row's first value beside another row's second shows what unrelated columns would do.
			byChance, tiedByChance := compare(highs, lows, 1)
			operator := " >= "
			if equal == 0 && tiedByChance >= leastRows {
				operator, byChance = " > ", byChance+tiedByChance
			}
			if byChance >= max(leastRows, 10*below) && (first.IsTime() || usualSize(highs) <= mostRatio*usualSize(lows)) {
				found = append(found, rule.Spec{Holds: s.name(a) + operator + s.name(b)})
			}
		}
	}
	return found
}

// ordered returns the values of the rows that have both, or nothing once the first has been below the second too often.
func (s *sample) ordered(a, b int) (highs, lows []float64) {
	first, second, below := s.columns[a], s.columns[b], 0
	for i, code := range s.codes[a] {
		if other := s.codes[b][i]; code <= first.Top && other <= second.Top {
			high, low := first.Value(code), second.Value(other)
			highs, lows = append(highs, high), append(lows, low)
			if high < low {
				below++
			}
		}
		if below*perException > len(s.codes[a]) {
			return nil, nil
		}
	}
	return highs, lows
}

// compare counts the highs that are below the low some places further on, and those that equal it.
func compare(highs, lows []float64, shift int) (below, equal int) {
	for i, high := range highs {
		if low := lows[(i+shift)%len(lows)]; high < low {
			below++
		} else if high == low {
			equal++
		}
	}
	return below, equal
}

func usualSize(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return max(math.Abs(sorted[len(sorted)/10]), math.Abs(sorted[len(sorted)*9/10]))
}
