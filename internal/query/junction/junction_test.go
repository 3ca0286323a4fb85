package junction

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/testkit/gridtest"
)

func cellsOf(ladders grid.Ladders, scopes []grid.Scope) (cells int) {
	for _, clique := range Build(ladders, scopes) {
		cells += ladders.Cells(clique.Scope)
	}
	return cells
}

// What two cliques share must pass through every separator between them. The
// package marginals checks the sums on such a tree against brute force.
func TestBuildHasTheRunningIntersectionProperty(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		ladders := gridtest.Ladders(random, 8, 6)
		scopes := gridtest.Singles(ladders)
		for range random.IntN(14) {
			scopes = append(scopes, gridtest.Scope(random, ladders, 3))
		}
		cliques := Build(ladders, scopes)
		for _, scope := range scopes {
			if !slices.ContainsFunc(cliques, func(c Clique) bool { return c.Scope.Covers(scope) }) {
				t.Fatalf("no clique covers %v", scope)
			}
		}
		for i, clique := range cliques {
			if root := clique.Parent == NoParent; root != (len(clique.Separator) == 0) ||
				!root && (clique.Parent <= i || !cliques[clique.Parent].Scope.Covers(clique.Separator)) {
				t.Fatalf("clique %d of %v has a wrong parent", i, cliques)
			}
			for _, later := range cliques[i+1:] {
				if !clique.Separator.Covers(clique.Scope.Shared(later.Scope)) {
					t.Fatalf("%v shares more with %v than its separator", clique, later)
				}
			}
		}
	}
}

// Privacy rests on this: what was asked before must not change an answer.
func TestAdmitsIsAFunctionOfTheModelAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	verdicts := map[bool]int{}
	for range 40 {
		ladders := gridtest.Ladders(random, 7, 8)
		maxCells := 100 + random.IntN(1500)
		limit := NewLimit(ladders, gridtest.Singles(ladders), maxCells)
		var families []*grid.Family
		for range 12 {
			families = append(families, ladders.Family(gridtest.Scope(random, ladders, 3)))
		}
		var history [][]grid.Scope
		for range 300 {
			family := families[random.IntN(len(families))]
			member, want := random.IntN(family.Len()), true
			for _, model := range append(slices.Clip(history), limit.Scopes()) {
				for _, scope := range []grid.Scope{family.Member(member), family.Member(family.Len() - 1)} {
					covered := slices.ContainsFunc(model, func(s grid.Scope) bool { return s.Covers(scope) })
					want = want && (covered || cellsOf(ladders, append(slices.Clip(model), scope)) <= maxCells)
				}
			}
			if verdicts[want]++; limit.Admits(family, member) != want {
				t.Fatalf("%v: want %v", family.Member(member), want)
			}
			if want && random.IntN(10) == 0 {
				if limit.Add(family.Member(member)); cellsOf(ladders, limit.Scopes()) > maxCells {
					t.Fatal("the model outgrew its cap")
				}
			}
			if random.IntN(60) == 0 {
				limit.Checkpoint()
				history = append(history, limit.Scopes())
			}
		}
	}
	if min(verdicts[true], verdicts[false]) < 500 {
		t.Errorf("the test is lopsided: %v", verdicts)
	}
}

// A larger model can by luck have a smaller tree. A scope that was refused before
// must then be admitted, as it would be had nobody asked.
func TestAnEarlierRefusalLeavesNoTrace(t *testing.T) {
	lifted := 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 2))
		ladders := gridtest.Ladders(random, 7, 8)
		scopes := gridtest.Singles(ladders)
		for range 6 {
			scopes = append(scopes, gridtest.Scope(random, ladders, 3))
		}
		added, family := gridtest.Scope(random, ladders, 3), ladders.Family(gridtest.Scope(random, ladders, 3))
		maxCells := cellsOf(ladders, slices.Concat(scopes, []grid.Scope{added, family.Member(0)}))
		asked, fresh := NewLimit(ladders, scopes, maxCells), NewLimit(ladders, scopes, maxCells)
		before := asked.Admits(family, 0)
		asked.Add(added)
		fresh.Add(added)
		if after := fresh.Admits(family, 0); asked.Admits(family, 0) != after {
			t.Fatalf("seed %d: the earlier question shows", seed)
		} else if after && !before {
			lifted++
		}
	}
	if lifted == 0 {
		t.Error("no refusal was lifted, so nothing was tested")
	}
}
