package count

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestZerosFirstDividesKeysWithTheirRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 400 {
		for _, share := range []float64{0, 0.03, 0.5, 0.97, 1} {
			bit, want := random.UintN(64), 0
			keys, rows := make([]uint64, size), make([]uint32, size)
			for i := range keys {
				if keys[i], rows[i] = random.Uint64()|1<<bit, uint32(i); random.Float64() < share {
					keys[i] ^= 1 << bit
					want++
				}
			}
			before, alone := slices.Clone(keys), slices.Clone(keys)
			if zerosFirst(keys, rows, bit) != want || zerosFirst(alone, nil, bit) != want || !slices.Equal(alone, keys) {
				t.Fatalf("%d keys with %d zeros were miscounted", size, want)
			}
			for i, key := range keys {
				if key != before[rows[i]] || (key>>bit&1 == 0) != (i < want) {
					t.Fatalf("of %d keys with %d zeros, number %d is misplaced", size, want, i)
				}
			}
			if slices.Sort(rows); len(slices.Compact(rows)) != size {
				t.Fatalf("of %d rows, some were lost", size)
			}
		}
	}
}
