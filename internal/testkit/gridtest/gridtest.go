// Package gridtest makes random ladders and scopes for property tests.
package gridtest

import (
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/grid"
)

// Domain returns the domain of a column of Ladders. Every other one is a category.
func Domain(column, codes int) codec.Domain {
	return codec.Domain{Top: uint64(codes - 1), Ordered: column%2 == 0}
}

// Ladders returns ladders with uneven rungs, whose top has a bin for every code.
func Ladders(random *rand.Rand, columns, codes int) (ladders grid.Ladders) {
	for column := range columns {
		rungs, domain := grid.Rungs{Starts: [][]uint64{{0}}}, Domain(column, codes)
		for cuts := random.Perm(codes - 1); len(cuts) > 0; {
			starts, n := slices.Clone(rungs.Starts[len(rungs.Starts)-1]), 1+random.IntN(min(len(cuts), 1+codes/2))
			for _, cut := range cuts[:n] {
				starts = append(starts, uint64(cut+1))
			}
			slices.Sort(starts)
			rungs.Starts, cuts = append(rungs.Starts, starts), cuts[n:]
		}
		if !domain.Ordered {
			for _, code := range random.Perm(codes) {
				rungs.Order = append(rungs.Order, uint32(code))
			}
		}
		ladder, err := grid.NewLadder(column, domain, rungs)
		if err != nil {
			panic(err)
		}
		ladders = append(ladders, ladder)
	}
	return ladders
}

// Scope returns from one to most columns, in any order and at any rungs.
func Scope(random *rand.Rand, ladders grid.Ladders, most int) (scope grid.Scope) {
	for _, column := range random.Perm(len(ladders))[:1+random.IntN(most)] {
		scope = append(scope, grid.Axis{Column: column, Rung: 1 + random.IntN(ladders[column].Top())})
	}
	return scope
}

// Singles returns each column alone, at its top rung.
func Singles(ladders grid.Ladders) (scopes []grid.Scope) {
	for column, ladder := range ladders {
		scopes = append(scopes, grid.Scope{{Column: column, Rung: ladder.Top()}})
	}
	return scopes
}
