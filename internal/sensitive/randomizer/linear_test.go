package randomizer

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/moraine/moraine/internal/numeric/transport"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

// Each comparison in this package rejects a right mechanism with probability at most
// falseFailure, and there are fewer than 100. Each planted fault moves a probability by
// more than twice the width of its interval.
const falseFailure = 1e-9

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func square(side float64) *metric.Plane {
	return must(metric.NewPlane(metric.Box{Max: [2]float64{side, side}}))
}

func targetIn(s metric.Space, form Form, epsilon, delta string, radius float64) Target {
	return Target{form, must(privacy.ParseEpsilon(epsilon)), must(privacy.ParseDelta(delta)), s.Scale().Units(exactly(radius)), s.Scale()}
}

// earthMovers returns the exact distance between two people, in units.
func earthMovers(t *testing.T, s metric.Space, a, b Person) float64 {
	items := slices.Concat(a, b)
	excess := slices.Concat(slices.Repeat([]int64{int64(len(b))}, len(a)), slices.Repeat([]int64{-int64(len(a))}, len(b)))
	total := must(transport.Between(excess, func(from, to int) int32 { return int32(s.Distance(items[from], items[to])) }).Solve(t.Context()))
	return float64(total.Int64()) / float64(len(a)*len(b))
}

func TestLinearVectors(t *testing.T) {
	unit, p := square(1), square(32)
	at := func(x float64) metric.Item { return unit.Snap([2]float64{x, 0}) }
	target := targetIn(p, Unbounded, "1", "", 0.5)
	hats, _ := lipschitz.Hats(p, p.Grid(16))
	l := must(NewLinear(hats, Laplace, target))
	for name, c := range map[string]struct{ got, want float64 }{
		"1":        {earthMovers(t, unit, Person{at(0), at(0), at(1)}, Person{at(0.2), at(1)}) * unit.Scale().Unit, 4.0 / 15},
		"2":        {nearest(target.alpha()), 90.509668},
		"3, ℓ":     {hats.Lipschitz * float64(p.Scale().Diameter), 64},
		"3, worst": {nearest(l.loss.Worst) - nearest(l.loss.Tau), 2.828427},
		"4, k":     {float64(hats.Size), 289},
		"4, g":     {math.Log2(l.step), -31},
		"4, b":     {float64(l.scale.Units()), 1518500250},
	} {
		if math.Abs(c.got-c.want) > 1e-6 {
			t.Errorf("vector %s: got %v, want %v", name, c.got, c.want)
		}
	}
}

// trueLoss returns the loss between two people from the very integers that get the noise.
func trueLoss(l *Linear, a, b Person) float64 {
	gaps := make([]float64, l.Query.Size)
	for sign, person := range map[float64]Person{1: a, -1: b} {
		s := l.newSummer()
		s.add(person)
		for i, total := range s.totals {
			gaps[i] += sign * float64(total.over(1))
		}
	}
	gap := floats.Norm(gaps, float64(l.Query.Norm))
	if l.Noise != Gaussian {
		return gap / float64(l.scale.Units())
	}
	// The least ε at which the exact Gaussian curve is below δ.
	shift, low, high := gap/float64(l.sigma.Scale()), 0.0, 500.0
	for range 60 {
		if e := (low + high) / 2; distuv.UnitNormal.CDF(shift/2-e/shift)-math.Exp(e)*distuv.UnitNormal.CDF(-shift/2-e/shift) > 1e-6 {
			low = e
		} else {
			high = e
		}
	}
	return low
}

func TestNoNeighboursLoseMoreThanPromised(t *testing.T) {
	p := square(32)
	waves, _ := lipschitz.Waves(p, 3)
	hats, _ := lipschitz.Hats(p, p.Grid(4))
	for _, c := range []struct {
		q    lipschitz.Query
		kind Noise
	}{{hats, Laplace}, {waves, KNorm}, {waves, Gaussian}, {lipschitz.Position(p, lipschitz.L2), KNorm}} {
		for _, form := range []Form{Unbounded, Discrete, UserLevel} {
			target, random := targetIn(p, form, "1", "1e-6", 0.5), rand.New(rand.NewPCG(6, 6))
			l, closest := must(NewLinear(c.q, c.kind, target)), 0.0
			for range 200 {
				var a, b Person
				reach := 32 * math.Pow(10, -8*math.Pow(random.Float64(), 2))
				for range 1 + random.IntN(2) {
					x, y := 40*random.Float64()-4, 40*random.Float64()-4
					a = append(a, p.Snap([2]float64{x, y}))
					for range 1 + random.IntN(2) {
						b = append(b, p.Snap([2]float64{x + reach*random.NormFloat64(), y + reach*random.NormFloat64()}))
					}
				}
				promised, radii := nearest(l.loss.Worst), earthMovers(t, p, a, b)/nearest(target.Radius)
				if form == Unbounded {
					promised = min(promised, radii+nearest(l.loss.Tau))
				} else if radii <= 1 {
					promised = min(promised, 1+nearest(l.loss.Tau))
				}
				closest = max(closest, trueLoss(l, a, b)/promised)
			}
			// Coming this close shows that half the noise would be caught.
			if closest > 1 || closest < 0.6 {
				t.Errorf("noise %d, form %d: the loss reaches %v of the promise", c.kind, form, closest)
			}
		}
	}
}

func TestLinearDrawsTheNoiseThatItStates(t *testing.T) {
	const draws = 12_000
	p := square(32)
	people := []Person{{p.Snap([2]float64{3, 0})}, {p.Snap([2]float64{0, 4}), p.Snap([2]float64{0, 10})}, {0}}
	for _, kind := range []Noise{Laplace, KNorm, Gaussian} {
		l, source := must(NewLinear(lipschitz.DistanceTo(p, 0, kind.Norm()), kind, targetIn(p, Unbounded, "1", "1e-6", 2))), NewSource()
		cdf := distuv.Laplace{Scale: 2}.CDF
		if kind == Gaussian {
			cdf = distuv.Normal{Sigma: l.Deviation() * p.Scale().Unit}.CDF
		}
		for model, draw := range map[string]func() float64{
			"central": func() float64 { return must(l.Central(t.Context(), people))[0]*3*p.Scale().Unit - 10 },
			"local":   func() float64 { return float64(l.Randomize(source, people[1])[0][0])*l.step*p.Scale().Unit - 7 },
		} {
			right, planted := make([]int, 10), make([]int, 10)
			for range draws {
				z := draw()
				right[min(int(10*cdf(z)), 9)]++
				planted[min(int(10*cdf(0.7*z)), 9)]++
			}
			if tenths := slices.Repeat([]float64{0.1}, 10); !stattest.Fits(right, tenths, falseFailure) || stattest.Fits(planted, tenths, falseFailure) {
				t.Errorf("noise %d, %s: tenths %v, and with too little noise %v", kind, model, right, planted)
			}
		}
	}
}

func TestWideAgainstBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 500 {
		var w int128
		want, got, n, sign := new(big.Int), new(big.Int), 1+random.Int64N(50), random.Int64N(2)*2-1
		for range n {
			term := sign * (random.Int64N(1<<62) - 1<<59)
			w.add(term)
			want.Add(want, big.NewInt(term))
		}
		w.addTo(got)
		if got.Cmp(want) != 0 {
			t.Fatalf("sum %v, want %v", got, want)
		}
		if off := got.Sub(got.Mul(big.NewInt(w.over(uint64(n))), big.NewInt(n)), want); 2*off.Abs(off).Int64() > n {
			t.Fatalf("the mean of %d terms is off by %v/%d", n, off, n)
		}
	}
}
