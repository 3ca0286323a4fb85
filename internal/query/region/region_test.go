package region

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec"
)

// These tests try every row of a small table against regions that are drawn from a fixed seed.

var domains = []codec.Domain{{Top: 4, Ordered: true}, {Top: 5, Ordered: true}, {Top: 3, Ordered: true}, {Top: 2}}

func everyRow() (rows [][]uint64) {
	for i := range uint64(5 * 6 * 4 * 3) {
		rows = append(rows, []uint64{i % 5, i / 5 % 6, i / 30 % 4, i / 120})
	}
	return rows
}

func anySet(random *rand.Rand, last uint64) (set Set) {
	for code := range last + 1 {
		if random.IntN(3) > 0 {
			set = set.Or(Only(code))
		}
	}
	return set
}

func anyRegion(random *rand.Rand, terms int) (r Region) {
	for range terms {
		var term Term
		for _, j := range random.Perm(len(domains))[:random.IntN(3)] {
			if codes := anySet(random, domains[j].Last()); codes != nil {
				term.Parts = append(term.Parts, Part{Column: j, Codes: codes})
			}
		}
		pair := random.Perm(3)[:2]
		if len(term.Parts) == 0 || random.IntN(3) == 0 {
			term.Gaps = []Gap{{A: pair[0], B: pair[1], PerA: 1 + random.Int64N(2), PerB: 1 + random.Int64N(2), Most: random.Int64N(7) - 3}}
		} else if random.IntN(3) == 0 {
			var tuples [][]uint64
			for range 5 {
				tuples = append(tuples, []uint64{random.Uint64N(4), random.Uint64N(4)})
			}
			combinations, _ := NewCombinations(pair, domains, tuples)
			term.Lists = []List{{Combinations: combinations, Excludes: random.IntN(2) == 0}}
		}
		r = append(r, term)
	}
	return r
}

func TestTheAlgebraAgreesWithEveryRow(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 1)), everyRow()
	for range 300 {
		a, b := anyRegion(random, 1+random.IntN(3)), anyRegion(random, random.IntN(4))
		both, _ := a.And(b)
		either, _ := a.Or(b)
		others, j := a[0].Complement(domains), random.IntN(len(domains))
		for _, row := range rows {
			elsewhere := slices.Clone(row)
			elsewhere[j] = random.Uint64N(domains[j].Last() + 1)
			isIn, slice := a[0].Has(row), a[0].Slice(elsewhere, j, Between(0, domains[j].Last()))
			if both.Has(row) != (a.Has(row) && b.Has(row)) || either.Has(row) != (a.Has(row) || b.Has(row)) || others.Has(row) == isIn || slice.Has(row[j]) != isIn {
				t.Fatalf("%v and %v are wrong about %v", a, b, row)
			}
		}
	}
}

func TestOutsideFindsARowWheneverThereIsOne(t *testing.T) {
	random, rows, covering := rand.New(rand.NewPCG(2, 2)), everyRow(), 0
	for range 2000 {
		r := anyRegion(random, 1+random.IntN(12))
		hasRoom := slices.ContainsFunc(rows, func(row []uint64) bool { return !r.Has(row) })
		row, err := r.Outside(domains)
		if !hasRoom && err == ErrCovers {
			covering++
		} else if !hasRoom || err != nil || r.Has(row) {
			t.Fatalf("%v: got %v, %v", r, row, err)
		}
	}
	if covering < 100 {
		t.Errorf("only %d regions covered every row", covering)
	}
}

func TestASearchThatWouldClimbForEverIsGivenUp(t *testing.T) {
	wide := codec.Domain{Top: 1 << 50, Ordered: true}
	r := Region{{Gaps: []Gap{{A: 0, B: 1, PerA: 1, PerB: 1}}}, {Gaps: []Gap{{A: 1, B: 0, PerA: 1, PerB: 1}}}}
	if _, err := r.Outside([]codec.Domain{wide, wide}); err != ErrIntricate {
		t.Errorf("got %v", err)
	}
}
