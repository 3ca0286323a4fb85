package view

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/moraine/moraine/internal/codec"
)

var awkward = []float64{0, 1, -1, 0.999, Reach, -Reach, 1e300, math.Inf(1), math.Inf(-1)}

func TestNoRowMovesAScatterTooFar(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 2, 5, 17, 32} {
		s := &Scatter{Lines: make([]Line, size)}
		mostLength, mostTotal := s.Longest()
		var longest, largest float64
		for trial := range 2000 {
			lines, sums := make([][]float64, size), make([]int64, s.Size())
			for i := range lines {
				lines[i] = []float64{[]float64{Reach, awkward[random.IntN(len(awkward))], 1000 * random.NormFloat64()}[trial%3]}
			}
			s.Add(sums, lines)
			var square, total float64
			for _, sum := range sums {
				square, total = square+float64(sum*sum), total+math.Abs(float64(sum))
			}
			longest, largest = max(longest, math.Sqrt(square)/float64(mostLength)), max(largest, total/float64(mostTotal))
		}
		if min(longest, largest) < 0.99 || max(longest, largest) > 1 {
			t.Errorf("with %d lines, the worst rows reach %v and %v of the bounds", size, longest, largest)
		}
	}
}

func TestARowThatLacksAValueAddsNothing(t *testing.T) {
	sums := make([]int64, 3)
	(&Scatter{Lines: make([]Line, 2)}).Add(sums, [][]float64{{5}, {math.NaN()}})
	if sums[0] != 0 || sums[1] != 0 || sums[2] != 0 {
		t.Errorf("got %v", sums)
	}
}

func TestAFormGivesEveryRowACode(t *testing.T) {
	form := Form{Top: 9, Fallback: 4}
	for _, c := range []struct {
		first, sum float64
		want       uint64
	}{{1, 3.9, 3}, {1, -1e300, 0}, {1, math.Inf(1), 9}, {1, math.NaN(), 4}, {math.NaN(), math.NaN(), 10}} {
		if got := form.Code(c.first, c.sum); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAFormThatCouldFailOnARowDoesNotFit(t *testing.T) {
	domains := []codec.Domain{{Top: 9, Ordered: true}, {Top: 9}, {Top: math.MaxUint64, Ordered: true}}
	of := func(column int, weight float64) *Form {
		return &Form{Scales: []Scale{{Column: column}}, Line: Line{Weights: []float64{weight}}}
	}
	if !of(0, 2).Fits(domains) {
		t.Error("a plain form was refused")
	}
	for _, form := range []*Form{of(1, 2), of(2, 2), of(3, 2), of(0, math.NaN()), of(0, 1e300), of(0, 1e-300), {}} {
		if form.Fits(domains) {
			t.Errorf("%+v fits", form)
		}
	}
}
