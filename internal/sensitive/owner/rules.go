package owner

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/schema/rule"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/owner/mining"
	"github.com/moraine/moraine/internal/sensitive/owner/report"
)

// A ruleTally is how one of two compared tables keeps the schema's rules.
type ruleTally struct {
	// outside has each column's share of cells that break its type or bounds, and clamped that of the latter alone.
	outside, clamped map[string]float64
	broken           float64   // the share of rows that break any
	byRule           []float64 // and each
	// sample is evenly spread over the rows.
	sample [][]uint64
}

// tallyRules reads a table, which has a refined schema's columns at some places, at the precision that the schema states.
func tallyRules(table *rows.Table, places []int, stated *schema.Schema) ruleTally {
	t, share := ruleTally{byRule: make([]float64, len(stated.Rules))}, 1/float64(table.Rows())
	row, stride := make([]uint64, len(places)), (table.Rows()+mining.MostRows-1)/mining.MostRows
	for i := range table.Rows() {
		if i%stride != 0 && len(stated.Rules) == 0 {
			continue
		}
		for j, column := range stated.Columns {
			refined := table.Schema.Columns[places[j]]
			row[j] = table.Columns[places[j]].At(uint32(i))
			if row[j] > refined.Top {
				row[j] = column.Missing()
			} else if refined.Top != column.Top {
				row[j] = column.Nearest(refined.Value(row[j]))
			}
		}
		if i%stride == 0 {
			t.sample = append(t.sample, slices.Clone(row))
		}
		if stated.Broken.Has(row) {
			t.broken += share
			for k := range stated.Rules {
				t.byRule[k] += share * shareIn(stated.Rules[k].Broken, [][]uint64{row})
			}
		}
	}
	return t
}

func shareIn(broken region.Region, rows [][]uint64) float64 {
	count := 0
	for _, row := range rows {
		if broken.Has(row) {
			count++
		}
	}
	return float64(count) / float64(max(1, len(rows)))
}

// compareRules also looks for rules that the schema lacks, which the real rows keep and the synthetic ones do not.
func compareRules(ctx context.Context, stated *schema.Schema, real, synthetic ruleTally) report.Rules {
	const leastShare, leastRatio = 0.005, 4
	r := report.Rules{Broken: [2]float64{math.NaN(), math.NaN()}}
	if len(stated.Rules) > 0 {
		r.Broken = [2]float64{synthetic.broken, real.broken}
	}
	for k, declared := range stated.Rules {
		if synthetic.byRule[k] > 0 {
			r.List = append(r.List, report.BrokenRule{Rule: declared.String(), Columns: namesAt(stated.Names(), declared.Uses.Columns), Declared: true, Synthetic: shortened(synthetic.byRule[k]), Real: shortened(real.byRule[k])})
		}
	}
	// A rule is news only where no declared one is broken.
	lawful, impossible := slices.DeleteFunc(slices.Clone(synthetic.sample), stated.Broken.Has), slices.Clone(stated.Broken)
	for _, found := range mining.Rules(ctx, stated.Columns, real.sample) {
		book, err := rule.Compile([]rule.Spec{found}, stated.Columns, nil)
		if err != nil { // such as numbers with too many digits to compare
			continue
		}
		if usual := shareIn(book.Broken, real.sample); shareIn(book.Broken, lawful) >= max(leastShare, leastRatio*usual) {
			r.List = append(r.List, report.BrokenRule{Rule: found.String(), Columns: namesAt(stated.Names(), book.Rules[0].Uses.Columns), Synthetic: shortened(shareIn(book.Broken, synthetic.sample)), Real: shortened(usual)})
			impossible = append(impossible, book.Broken...)
		}
	}
	r.Sort()
	r.Impossible = max(0, shareIn(impossible, synthetic.sample)-shareIn(impossible, real.sample))
	return r
}

func namesAt(names []string, places []int) []string {
	picked := []string{}
	for _, j := range places {
		picked = append(picked, names[j])
	}
	return picked
}

// withComputed returns a table's columns at some places, in the order of a schema, with that schema's computed ones.
func withComputed(table *rows.Table, places []int, by *schema.Schema) *rows.Table {
	written, row := rows.New(by.Written()), make([]uint64, len(places))
	var codes []uint64
	for i := range uint32(table.Rows()) {
		for j, place := range places {
			row[j] = table.Columns[place].At(i)
		}
		codes = by.Compute(codes[:0], row)
		written.Append(codes) // cannot fail: it has no more rows than the table
	}
	return written
}
