package pushdown

import (
	"math"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// isIn is Region.Has. It cannot fail: every cell has a code, and region.MaxProduct keeps the arithmetic within 64 bits.
func isIn(b *sql.Builder, s *schema.Schema, rows region.Region, cells []sql.Expr) sql.Expr {
	var terms []sql.Expr
	for _, term := range rows {
		var all []sql.Expr
		for _, part := range term.Parts {
			all = append(all, isAmong(b, cells[part.Column], s.Columns[part.Column].Domain, part.Codes))
		}
		for _, gap := range term.Gaps {
			all = append(all, b.F("$1 * $2 - $3 * $4 <= $5", gap.PerA, cells[gap.A], gap.PerB, cells[gap.B], gap.Most))
		}
		for _, list := range term.Lists {
			var products []sql.Expr
			for k, j := range list.Columns {
				products = append(products, b.F("$1 * $2", list.Strides[k], cells[j]))
			}
			keys, key := append([]int64{-1}, list.Keys...), b.Name(b.Sum(products)) // no row has the first: it starts the search
			isListed := b.F("$1 = $2", key, b.Element(keys, b.Search(keys, key)))
			if list.Excludes {
				isListed = b.F("NOT $1", isListed)
			}
			all = append(all, isListed)
		}
		terms = append(terms, b.All(all))
	}
	return b.Any(terms)
}

func isAmong(b *sql.Builder, code sql.Expr, domain codec.Domain, codes region.Set) sql.Expr {
	const fewRanges = 8
	var ranges []sql.Expr
	starts, inside := []int64{math.MinInt64}, []int64{0}
	for _, r := range codes {
		ranges = append(ranges, b.F("$1 BETWEEN $2 AND $3", code, domain.Signed(r.Low), domain.Signed(r.High)))
		starts, inside = append(starts, domain.Signed(r.Low), domain.Signed(r.High)+1), append(inside, 1, 0)
	}
	if len(ranges) <= fewRanges || domain.Last() >= region.MaxProduct {
		return b.Any(ranges)
	}
	return b.F("$1 = 1", b.Element(inside, b.Search(starts, code)))
}

// brokenRules asks, for each rule, how many frozen rows were left out for breaking it.
func (c *Counter) brokenRules(b *sql.Builder, fate sql.Expr) (asked []tally) {
	var cells []sql.Expr
	for j := range c.Schema.Columns {
		cells = append(cells, b.Column(cellColumn(j)))
	}
	for _, r := range c.Schema.Rules {
		asked = append(asked, tally{b.F("CASE WHEN $1 = $2 AND $3 THEN 1 ELSE 0 END", fate, breaksRule, isIn(b, c.Schema, r.Broken, cells)), 2})
	}
	return asked
}
