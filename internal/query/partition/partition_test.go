package partition

import (
	"math"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec"
)

func splitFully(t *Tree) {
	for before := 0; before < t.Len(); {
		before = t.Len()
		t.SplitEach(t.Leaves())
	}
}

func TestAFullTreeHasOneLeafForEachCode(t *testing.T) {
	for top := range uint64(70) {
		for _, domain := range []codec.Domain{{Top: top}, {Top: top, Nullable: true}, {Top: top, Ordered: true, Nullable: true}} {
			tree := NewTree(OfColumn(0, domain))
			if top%3 == 0 {
				tree = NewTree(Shifted([]codec.Domain{domain}, []uint64{top * 0x9e3779b97f4a7c15}))
			}
			splitFully(tree)
			var next uint64
			tree.VisitLeaves(func(at *Cursor) {
				if at.Range(0) != (Range{next, next}) || !tree.IsAtom(at.Node()) {
					t.Fatalf("%+v: leaf %d is %+v", domain, next, at.Range(0))
				}
				next++
			})
			if next != domain.Last()+1 {
				t.Fatalf("%+v: %d leaves", domain, next)
			}
		}
	}
}

// Stored releases depend on this order.
func TestOrderOfCuts(t *testing.T) {
	tree := NewTree(New([]codec.Domain{{Top: 2}, {Top: 0}, {Top: 9, Ordered: true, Nullable: true}}))
	var got [][2]uint64
	for at := tree.Cursor(); at.Split(); at.Enter(at.Cut(), Left) {
		got = append(got, [2]uint64{uint64(at.Cut().Axis()), at.Cut().First()})
	}
	if want := [][2]uint64{{0, 2}, {2, 10}, {2, 5}, {0, 1}, {2, 3}, {2, 2}, {2, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAShiftMovesTheFirstCut(t *testing.T) {
	for offset, want := range map[uint64]uint64{0: 500, 1 << 62: 750, 1 << 63: 500, 3 << 62: 250, math.MaxUint64: 1} {
		if got := NewTree(Shifted([]codec.Domain{{Top: 999, Ordered: true}}, []uint64{offset})).Cursor().Cut().First(); got != want {
			t.Errorf("offset %x: the first cut is at %d, want %d", offset, got, want)
		}
	}
}

func TestNothingWrapsInTheWidestColumns(t *testing.T) {
	for _, domain := range []codec.Domain{{Top: math.MaxUint64, Ordered: true}, {Top: math.MaxUint64 - 1, Ordered: true, Nullable: true}} {
		for _, code := range []uint64{0, 1, 1 << 63, math.MaxUint64 - 1, math.MaxUint64} {
			at := NewTree(OfColumn(0, domain)).Cursor()
			for at.Split() {
				if cut := at.Cut(); code < cut.First() {
					at.Enter(cut, Left)
				} else {
					at.Enter(cut, Right)
				}
			}
			if at.Range(0) != (Range{code, code}) {
				t.Errorf("%+v: the path of %d ends at %+v", domain, code, at.Range(0))
			}
		}
	}
}
