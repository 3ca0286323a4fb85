package lipschitz

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/query/metric"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func first(q Query, _ []Layer) Query { return q }

func vector(q Query, item metric.Item) []float64 {
	values := make([]float64, q.Size)
	for _, term := range q.Append(nil, item) {
		values[term.Index] += term.Value
	}
	return values
}

// pair returns two items. On a plane they are at any distance from a millionth of it to all of it.
func pair(s metric.Space, random *rand.Rand) (a, b metric.Item) {
	p, isPlane := s.(*metric.Plane)
	if !isPlane {
		n := len(s.(metric.Finite).List().Names)
		return metric.Item(random.IntN(n)), metric.Item(random.IntN(n))
	}
	var from, to [2]float64
	reach := 4 * float64(p.Scale().Diameter) * math.Pow(10, -6*random.Float64())
	for axis, side := range p.Sides {
		from[axis] = (1.6*random.Float64() - 0.3) * float64(side)
		to[axis] = from[axis] + reach*random.NormFloat64()
	}
	return p.Nearest(from), p.Nearest(to)
}

// Every bound must hold on all pairs. It must also be nearly reached, which shows that the
// test would catch a bound that was too low by that factor.
func TestBounds(t *testing.T) {
	square := must(metric.NewPlane(metric.Box{Max: [2]float64{32, 32}}))
	strip := must(metric.NewPlane(metric.Box{Max: [2]float64{3, 10}}))
	clusters := must(metric.NewClusters([][]string{{"a", "b", "c"}, {"d"}}, 0.3))
	words := must(metric.NewEmbeddings([]string{"a", "b", "c", "d"}, [][]float64{{1, 1, 1}, {-1, -1, -1}, {0, 1, 0}, {0.1, 1, 0}}))
	type bounded struct {
		space   metric.Space
		query   Query
		reached float64
	}
	cases := map[string]bounded{}
	for name, p := range map[string]*metric.Plane{"square": square, "strip": strip} {
		cases["one grid of hats, "+name] = bounded{p, first(Hats(p, p.Grid(8))), 0.9}
		cases["three grids of hats, "+name] = bounded{p, first(Hats(p, p.Grid(12), p.Grid(6), p.Grid(3))), 0.8}
		for _, cutoff := range []int{2, 9} {
			cases[fmt.Sprintf("%d waves, %s", cutoff, name)] = bounded{p, first(Waves(p, cutoff)), 0.95}
		}
	}
	for _, norm := range []Norm{L1, L2} {
		place := square.Snap([2]float64{8, 20})
		for name, c := range map[string]bounded{
			"position":          {square, Position(square, norm), 0.99},
			"embedding":         {words, Embedding(words, norm), 0.99},
			"distance on plane": {square, DistanceTo(square, place, norm), 0.9},
			"distance to word":  {words, DistanceTo(words, 2, norm), 0.99},
			"near":              {square, must(Near(square, place, 1<<27, 1<<26, norm)), 0.99},
			"scores":            {words, must(Scores(words, []float64{-3, 5, 0, 1}, norm)), 0.99},
			"indicator":         {words, must(TightIndicator(words, norm)), 0.99},
			"clusters":          {clusters, ClusterIndicator(clusters, norm), 0.99},
		} {
			cases[fmt.Sprintf("%s in L%d", name, norm)] = c
		}
	}
	for name, c := range cases {
		q, random := c.query, rand.New(rand.NewPCG(4, 4))
		var steepest, widest float64
		for range 4000 {
			a, b := pair(c.space, random)
			from, to := vector(q, a), vector(q, b)
			if floats.Norm(from, math.Inf(1)) > q.Largest {
				t.Fatalf("%s: a coordinate is above %v", name, q.Largest)
			}
			move := floats.Distance(from, to, float64(q.Norm)) - float64(q.Size)*q.Largest*0x1p-45
			steepest, widest = max(steepest, move/float64(c.space.Distance(a, b))/q.Lipschitz), max(widest, move/q.Spread)
		}
		if min(steepest, widest) < c.reached || max(steepest, widest) > 1 {
			t.Errorf("%s: moves reach %v of the Lipschitz bound and %v of the spread", name, steepest, widest)
		}
	}
}

func TestNotLipschitz(t *testing.T) {
	twins := must(metric.NewEmbeddings([]string{"a", "b"}, [][]float64{{1}, {1}}))
	_, sharp := Near(twins, 0, 5, 0, L1)
	_, apart := TightIndicator(twins, L1)
	_, scored := Scores(twins, []float64{0, 1}, L1)
	for i, err := range []error{sharp, apart, scored} {
		if !errors.Is(err, ErrNotLipschitz) {
			t.Errorf("query %d: %v", i, err)
		}
	}
}

// exactWave returns one of the functions of Waves, from a Taylor series in 200 bits.
func exactWave(function int, at, period int64) *big.Float {
	number := func(n int64) *big.Float { return new(big.Float).SetPrec(200).SetInt64(n) }
	if function == 0 {
		return number(1)
	}
	angle, _ := number(0).SetString("6.283185307179586476925286766559005768394338798750211641949889")
	angle.Mul(angle, number(int64(frequency(function))*at%period)).Quo(angle, number(period))
	sum, term := number(0), number(1)
	for power := range 80 {
		if power%2 != function%2 { // odd functions are cosines
			sum.Add(sum, number(0).Mul(term, number(int64(1-power/2%2*2))))
		}
		term.Mul(term, angle).Quo(term, number(int64(power+1)))
	}
	return sum.Mul(sum, number(0).Sqrt(number(2)))
}

// The lattice's τ assumes this accuracy of the platform's sine and cosine.
func TestWavesAreAccurate(t *testing.T) {
	p, random := must(metric.NewPlane(metric.Box{Max: [2]float64{7, 7}})), rand.New(rand.NewPCG(5, 5))
	_, layers := Waves(p, MaxCutoff)
	values := make([]float64, layers[0].Size[0])
	for range 30 {
		at := random.Int64N(p.Sides[0] + 1)
		layers[0].Basis(values, 0, at)
		for function, value := range values {
			exact := exactWave(function, at, p.Sides[0]+p.Sides[0]/4)
			// Two such errors, times √2 and with two roundings, stay below 2·2^-46.
			if off, _ := exact.Sub(exact, big.NewFloat(value)).Float64(); math.Abs(off) > 0x1p-48 {
				t.Fatalf("function %d at %d is off by %v", function, at, off)
			}
		}
	}
}
