package measure

import (
	"math"
	"slices"
	"testing"
)

func TestPackedRowsComeBackInTheirPlaces(t *testing.T) {
	lasts := []uint64{0, 1<<62 - 1, 1, 1, math.MaxUint64, 300, 1 << 54}
	p, from := newPacking(lasts), &part{points: make([]uint64, 4)}
	places, want := []uint32{2, 0, 1}, make([]uint64, 3*len(lasts))
	for j, last := range lasts {
		from.codes = append(from.codes, last, 0, last/3, math.MaxUint64)
		for i, place := range places {
			want[int(place)*len(lasts)+j] = from.codes[4*j+i]
		}
	}
	block := slices.Repeat([]uint64{math.MaxUint64}, 3*p.words)
	p.scatter(block, places, from)
	if got := p.unpack(nil, block); !slices.Equal(got, want) || p.words != 4 {
		t.Errorf("in %d words: got %v, want %v", p.words, got, want)
	}
}
