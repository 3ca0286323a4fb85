package anchors

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The sensitivity of a paid certificate rests on these properties.
func TestCells(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := Space{{Top: math.MaxUint64, Ordered: true}, {Top: 9, Ordered: true, Nullable: true}, {Top: 1000, Ordered: true}}
	draw := func(spread uint64) []uint64 {
		return []uint64{random.Uint64() / spread, random.Uint64N(11), random.Uint64N(1001) / spread}
	}
	for _, rows := range []int{1, 3000} {
		var sample [][]uint64
		for range rows {
			sample = append(sample, draw(20))
		}
		cells := s.Around(sample, 600)
		if cells.Len() > 600 || rows > 1 && cells.Len() < 600 {
			t.Errorf("%d cells", cells.Len())
		}
		for range 20_000 {
			row := draw(1 + random.Uint64N(30))
			cell, units := cells.Locate(row)
			if exact := s.Distance(row, cells.anchors[cell]) * Unit; float64(units) < exact || float64(units) > exact+2 || units > cells.Radius(cell) {
				t.Fatalf("%v is %v units from its anchor, not %d, in a radius of %d", row, exact, units, cells.Radius(cell))
			}
			a, b, c := cell, random.IntN(cells.Len()), random.IntN(cells.Len())
			if cells.Between(a, c) > cells.Between(a, b)+cells.Between(b, c) || cells.Between(a, b) != cells.Between(b, a) {
				t.Fatalf("cells %d, %d and %d break the metric", a, b, c)
			}
		}
	}
}

func TestDistance(t *testing.T) {
	s := Space{{Top: 10, Ordered: true, Nullable: true}, {Top: 5}, {Ordered: true}}
	for want, rows := range map[float64][2][]uint64{0.3: {{2, 4, 0}, {5, 4, 0}}, 1: {{10, 4, 0}, {11, 4, 0}}, math.Sqrt2: {{0, 3, 0}, {10, 4, 0}}} {
		if got := s.Distance(rows[0], rows[1]); math.Abs(got-want) > 1e-12 || got > s.Diameter() {
			t.Errorf("%v: got %v, want %v", rows, got, want)
		}
	}
}
