// Package mining finds the rules that nearly all of some real rows keep: ordered pairs, skip
// patterns and nested codes. It adds no noise, so what it finds is for the rows' owner alone.
package mining

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema/rule"
)

const (
	// A rule may be broken by one in so many of the rows that it applies to.
	perException = 200
	// If its columns were unrelated, at least so many rows would break it. So many hold any value that it quotes, too.
	leastRows = 20
	// MostRows are enough to look at. The work grows as rows × columns², so a wide table gets fewer.
	MostRows, mostWork, mostColumns = 50_000, 200_000_000, 300
)

// A sample holds rows, in random order, column by column.
type sample struct {
	columns []*codec.Column
	codes   [][]uint64
}

// Rules returns those that some rows keep. It ignores open columns.
func Rules(ctx context.Context, columns []*codec.Column, rows [][]uint64) (found []rule.Spec) {
	var s sample
	width := min(len(columns), mostColumns)
	order := rand.New(rand.NewPCG(0, 0)).Perm(len(rows))[:min(len(rows), mostWork/max(width*width, 1))]
	for j, column := range columns[:width] {
		if !column.Open {
			codes := make([]uint64, len(order))
			for i, row := range order {
				codes[i] = rows[row][j]
			}
			s.columns, s.codes = append(s.columns, column), append(s.codes, codes)
		}
	}
	found = slices.Concat(s.orders(ctx), s.skips(ctx), s.nests(ctx))
	return found[:min(len(found), rule.MaxRules)]
}

func (s *sample) name(j int) string { return rule.QuoteName(s.columns[j].Name) }
