package mining

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema/rule"
)

// mostCombinations keeps a proposed list short enough to review.
const mostCombinations = 5000

// nests finds the categories each of whose values goes with one value of another, as a town does with its county.
func (s *sample) nests(ctx context.Context) (found []rule.Spec) {
	for child, inner := range s.columns {
		for parent, outer := range s.columns {
			isFiner := inner.Top > outer.Top || inner.Top == outer.Top && child > parent
			if inner.Ordered || outer.Ordered || !isFiner || inner.Top >= mostCombinations || ctx.Err() != nil {
				continue
			}
			if allowed := s.nest(parent, child); 0 < len(allowed) && len(allowed) <= mostCombinations {
				found = append(found, rule.Spec{Columns: []string{outer.Name, inner.Name}, Allowed: allowed})
			}
		}
	}
	return found
}

// nest returns the pairs of values that occur, if the child lies in the parent. A value that is too
// rare to tell, or that pools others, is allowed everywhere.
func (s *sample) nest(parent, child int) (allowed [][]string) {
	const enoughRows = 5
	outer, inner := s.columns[parent], s.columns[child]
	pool := inner.Rule().(codec.CategoryRule)
	parents, totals := make([][]uint64, inner.Top+1), map[uint64]int{} // of each child's rows
	for row, code := range s.codes[child] {
		if other := s.codes[parent][row]; code <= inner.Top && other <= outer.Top && !(pool.Pools && code == pool.Other) {
			parents[code] = append(parents[code], other)
		}
	}
	homes := make([][]uint64, inner.Top+1)
	var rows, astray, children, pairs, commonest int
	for code, own := range parents {
		if len(own) < enoughRows {
			continue
		}
		counts := map[uint64]int{}
		for _, other := range own {
			counts[other]++
			totals[other]++
			commonest = max(commonest, totals[other])
		}
		for other, count := range counts {
			if count >= leastRows || 2*count > len(own) { // two towns may share a name
				homes[code] = append(homes[code], other)
			} else {
				astray += count
			}
		}
		rows, children, pairs = rows+len(own), children+1, pairs+len(homes[code])
	}
	if astray*perException > rows || pairs > children+children/20 || rows-commonest < max(leastRows, rows/20) {
		return nil
	}
	for other := range outer.Top + 1 {
		for code, own := range homes {
			if len(allowed) <= mostCombinations && (own == nil || slices.Contains(own, other)) {
				allowed = append(allowed, []string{string(outer.Append(nil, other)), string(inner.Append(nil, uint64(code)))})
			}
		}
	}
	return allowed
}
