package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCombinationsOfWholeNumbersAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(size int) (values []float64) {
		for range size {
			values = append(values, float64(random.IntN(1<<24)-1<<23))
		}
		return values
	}
	for length := range 80 {
		for count := range 6 {
			stride := length + random.IntN(3)
			dst, weights, rows := draw(length+1), draw(count), draw(max(0, (count-1)*stride+length))
			want, plain := slices.Clone(dst), slices.Clone(dst)
			for j, weight := range weights {
				for i := range length {
					want[i] += weight * rows[j*stride+i]
				}
			}
			AddCombination(dst[:length], weights, rows, stride)
			if addPlainly(plain[:length], weights, rows, stride); !slices.Equal(dst, want) || !slices.Equal(plain, want) {
				t.Fatalf("%d rows of %d: got %v and %v, want %v", count, length, dst, plain, want)
			}
		}
	}
}

func TestShortRowsPanicInsteadOfBeingReadPast(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	AddCombination(make([]float64, 32), []float64{1, 1}, make([]float64, 63), 32)
}
