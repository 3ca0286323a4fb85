package grid_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/testkit/gridtest"
)

// Counting rows in a coarse grid is the oracle for every way of summing a fine one.
func TestSumsOfTablesMatchCountsOfRows(t *testing.T) {
	random, usedScratch := rand.New(rand.NewPCG(1, 2)), new([]int64)
	for range 300 {
		ladders := gridtest.Ladders(random, 4, 12)
		var rows [200][4]uint64
		for i := range rows {
			for j := range rows[i] {
				rows[i][j] = random.Uint64N(12)
			}
		}
		count := func(scope grid.Scope) (table, spare []int64) {
			g := ladders.Grid(scope)
			table = make([]int64, g.Cells())
			grid.Tally(g, table, func(b *grid.Binning) (bins []int32) {
				for _, row := range rows {
					bins = append(bins, b.Of(row[b.Column]))
				}
				return bins
			})
			return table, slices.Clone(table)
		}

		scope := gridtest.Scope(random, ladders, 4)
		family, visited := ladders.Family(scope), 0
		finest, overwritten := count(scope)
		family.Walk(overwritten, usedScratch, func(member int, table []int64) {
			_, want := count(family.Member(member))
			if member != visited || !slices.Equal(table, want) || !slices.Equal(family.Coarsen(finest, member), want) {
				t.Fatalf("member %v of %v: got %v, want %v", family.Member(member), scope, table, want)
			}
			visited++
		})
		if visited != family.Len() {
			t.Fatalf("walked %d of %d members", visited, family.Len())
		}

		if shared := gridtest.Scope(random, ladders, 4).Shared(scope); len(shared) > 0 {
			_, want := count(shared)
			got := make([]int64, len(want))
			if grid.Sum(ladders.Project(scope, shared), finest, got); !scope.Covers(shared) || !slices.Equal(got, want) {
				t.Fatalf("%v onto %v: got %v, want %v", scope, shared, got, want)
			}
		}
	}
}

func TestBadLaddersAndGrids(t *testing.T) {
	ordered, category := codec.Domain{Top: 3, Ordered: true}, codec.Domain{Top: 1}
	for name, c := range map[string]struct {
		domain codec.Domain
		rungs  grid.Rungs
	}{
		"no rungs":        {ordered, grid.Rungs{}},
		"not nested":      {ordered, grid.Rungs{Starts: [][]uint64{{0}, {0, 1}, {0, 2}}}},
		"past the codes":  {ordered, grid.Rungs{Starts: [][]uint64{{0}, {0, 4}}}},
		"an empty bin":    {ordered, grid.Rungs{Starts: [][]uint64{{0}, {0, 1, 1}}}},
		"no order":        {category, grid.Rungs{Starts: [][]uint64{{0}}}},
		"a repeated code": {category, grid.Rungs{Order: []uint32{1, 1}, Starts: [][]uint64{{0}}}},
	} {
		if _, err := grid.NewLadder(0, c.domain, c.rungs); err == nil {
			t.Errorf("accepted: %s", name)
		}
	}
	huge := &grid.Binning{Size: 1 << 16, Starts: []uint64{0}, Bins: []int32{0}}
	for _, g := range []grid.Grid{{}, {{Size: 1, Starts: []uint64{0, 1}, Bins: []int32{0, 1}}}, {huge, huge}} {
		if g.IsValid(nil) {
			t.Errorf("accepted: %v", g)
		}
	}
}
