package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBitsAndMatchesAgreeWithLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		words, bit := make([]uint64, trial%65), random.UintN(64)
		for i := range words {
			words[i] = random.Uint64()
		}
		if got, want := Bits(words, bit), bitsPlainly(words, bit); got != want {
			t.Fatalf("bit %d of %d words: got %x, want %x", bit, len(words), got, want)
		}
		var block [64]byte
		var want uint64
		a, b := byte(random.Uint32()), byte(random.Uint32())
		for i := range block {
			if block[i] = []byte{a, b, a ^ 1, b ^ 0x80, byte(random.Uint32())}[random.IntN(5)]; block[i] == a || block[i] == b {
				want |= 1 << i
			}
		}
		if Matches(&block, a, b) != want || matchesByWords(&block, a, b) != want {
			t.Fatalf("%x and %x in %x were missed", a, b, block)
		}
	}
}

func TestFoldAgreesWithALoop(t *testing.T) {
	for size := range 12 {
		values := make([]float64, size)
		for i := range values {
			values[i] = float64(i*i%7 - 3)
		}
		got, want := slices.Repeat([]float64{5}, 2*size), slices.Repeat([]float64{5}, 2*size)
		Fold(got[:size], got[size:], values, 0.5, -2)
		if foldPlainly(want[:size], want[size:], values, 0.5, -2); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
