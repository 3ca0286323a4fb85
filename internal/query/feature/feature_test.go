package feature

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/numeric/tensor"
)

func (s Sum) big() *big.Int {
	value := big.NewInt(int64(s.high))
	return value.Lsh(value, 64).Add(value, new(big.Int).SetUint64(s.low))
}

func TestSumsMatchBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		a, b, c := random.Int64()>>random.IntN(63)-1<<61, random.Int64()>>random.IntN(63)-1<<40, int64(random.IntN(7)-3)
		got := SumOf(a).times(b).Plus(SumOf(b)).times(c)
		want := new(big.Int).Mul(big.NewInt(a), big.NewInt(b))
		if want.Add(want, big.NewInt(b)).Mul(want, big.NewInt(c)); want.BitLen() > 126 {
			continue
		}
		by := uint(max(0, want.BitLen()-62) + random.IntN(40))
		if got.big().Cmp(want) != 0 || got.Shifted(by) != new(big.Int).Rsh(want, by).Int64() {
			t.Fatalf("(%d·%d + %d)·%d >> %d: got %v", a, b, b, c, by, got.big())
		}
	}
}

// wild draws values that no sound mechanism would use, among ordinary ones.
func wild(random *rand.Rand) float64 {
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e19, 0}
	if i := random.IntN(40); i < len(odd) {
		return odd[i]
	}
	return random.NormFloat64()
}

func wildShapes(random *rand.Rand) []Rowwise {
	basis := NewBasis(3, func(values []float64, _ float64) {
		for a := range values {
			values[a] = wild(random)
		}
	})
	factor := func(column int) Factor {
		f := Factor{Columns: []int{column}, Longest: wild(random)}
		for a := range 30 {
			f.Terms = append(f.Terms, Term{wild(random), []int{a%5 - 1}})
		}
		return f
	}
	ridge := func() Ridge {
		return Ridge{[]float64{wild(random), wild(random)}, wild(random), wild(random), random.IntN(9) - 1}
	}
	return []Rowwise{NewProducts(basis, factor(0), factor(1)), NewRidges([]int{0, 1}, []Ridge{ridge(), ridge()})}
}

// Whatever a mechanism puts in a shape, a row adds no more than its Longest, and adds the
// same wherever it lies in a batch.
func TestNoShapeLetsARowWeighMore(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		for _, shape := range wildShapes(random) {
			batch, alone := make([]float64, 2*BatchRows), make([]float64, 2*BatchRows)
			together, apart, rows := make([]int64, shape.Scale().Size), make([]int64, shape.Scale().Size), 1+random.IntN(BatchRows)
			for row := range rows {
				for j := range 2 {
					top := []uint64{0, 1, 1000, math.MaxUint64}[random.IntN(4)]
					alone[j*BatchRows] = Coordinate(random.Uint64()&top, top)
					batch[j*BatchRows+row] = alone[j*BatchRows]
				}
				features, square := make([]int64, len(apart)), 0.0
				shape.Add(features, alone, 1)
				for i, feature := range features {
					apart[i], square = apart[i]+feature, square+float64(feature)*float64(feature)
				}
				if math.Sqrt(square) > shape.Scale().Longest*(1+1e-12) {
					t.Fatalf("a row of %T has the length %v, over %v", shape, math.Sqrt(square), shape.Scale().Longest)
				}
			}
			if shape.Add(together, batch, rows); !slices.Equal(together, apart) {
				t.Fatalf("%T: rows add %v together, and %v apart", shape, together, apart)
			}
		}
	}
}

func TestATransformKnowsItsLongestRow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for trial := range 200 {
		var axes []tensor.Matrix
		draw, size := []func(*rand.Rand) float64{(*rand.Rand).NormFloat64, wild}[trial%2], 1
		for range 1 + random.IntN(4) {
			rows := 1 + random.IntN(3)
			axes, size = append(axes, tensor.Dense(rows, 1+random.IntN(3), func(int, int) float64 { return draw(random) })), size*rows
		}
		weights := make([]float64, size)
		for i := range weights {
			weights[i] = draw(random)
		}
		transform, longest := NewTransform(axes, weights), 0.0
		for cell := range transform.Cells() {
			counts, square := make([]int64, transform.Cells()), 0.0
			counts[cell] = math.MaxInt32 // so that an overflow would show
			for _, sum := range transform.Of(counts) {
				value, _ := sum.big().Float64()
				square += value * value
			}
			longest = max(longest, math.Sqrt(square)/math.MaxInt32)
		}
		if stated := transform.Scale().Longest; !(math.Abs(longest-stated) <= 1e-12*stated) {
			t.Fatalf("the longest row is %v, not %v", longest, stated)
		}
	}
}
