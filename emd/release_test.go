package emd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/testkit/stattest"
)

// Tests of accuracy allow at least seven standard deviations of Gaussian noise, or twenty
// scales of Laplace noise, so that chance fails them less than once in a million runs.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	square = must(Plane(At(0, 0), At(32, 32)))
	city   = must(Globe(At(40.5, -74.25), At(41, -73.7)))
	teams  = must(Clusters([][]string{{"a", "b"}, {"c", "d"}}, 0.25))
	stops  = must(Distances([]string{"a", "b", "c", "d"}, [][]float64{{0, 1, 2, 3}, {1, 0, 1, 2}, {2, 1, 0, 1}, {3, 2, 1, 0}}))
	words  = must(Embeddings([]string{"a", "b", "c", "d"}, [][]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, 0, 0}}))
)

// crowd returns pairs of people: one with a single item, and one with nine of another.
// With every person weighing the same, each item has half of the weight.
func crowd(pairs int, rare, common Item) [][]Item {
	return slices.Repeat([][]Item{{rare}, slices.Repeat([]Item{common}, 9)}, pairs)
}

func number[Text ~string](text Text) float64 { return must(strconv.ParseFloat(string(text), 64)) }

func TestMeans(t *testing.T) {
	for name, c := range map[string]struct {
		options      Options
		rare, common Item
		want         []float64
		tolerance    float64
	}{
		"position":  {Options{Space: square, Radius: "1"}, At(2, 30), At(-50, 10), []float64{1, 20}, 0.02},
		"on globe":  {Options{Space: city, Radius: "500m"}, At(40.7, -74), At(40.8, -73.9), []float64{40.75, -73.95}, 2e-4},
		"metres":    {Options{Space: city, Radius: "0.5km", Query: DistanceTo(At(40.75, -74))}, At(40.75, -74), At(40.77, -74), []float64{1110.5}, 10},
		"near":      {Options{Space: square, Radius: "1", Query: Near(At(0, 0), "3", "4")}, At(1, 1), At(3, 4), []float64{0.75}, 0.01},
		"embedding": {Options{Space: words, Radius: "1"}, Value("a"), Value("not listed"), []float64{0.5, 0, 0}, 0.02},
		"to a stop": {Options{Space: stops, Radius: "1", Query: DistanceTo(Value("a"))}, Value("b"), Value("d"), []float64{2}, 0.02},
		"scores":    {Options{Space: teams, Radius: "0.25", Query: Scores(map[string]float64{"a": -1, "c": 0.5})}, Value("a"), Value("d"), []float64{-0.5}, 0.02},
	} {
		for _, noise := range []Noise{"", Laplace, KNorm, Gaussian} {
			for _, model := range []Model{Central, Local} {
				o := c.options
				o.Statistic, o.Epsilon, o.Delta, o.Noise, o.Model = Mean, "200", "1e-6", noise, model
				if noise == Gaussian {
					o.Form, o.Epsilon = Discrete, "1000"
				}
				r := must(releaseAtAnyLoss(t.Context(), crowd(200, c.rare, c.common), o))
				if floats.Distance(r.Mean, c.want, math.Inf(1)) > c.tolerance || r.People != 400 || r.Deviation <= 0 {
					t.Errorf("%s, %s, %s: %+v", name, noise, model, r)
				}
				if (r.Guarantee.Delta != "0") != (noise == Gaussian) {
					t.Errorf("%s, %q: δ is %s", name, noise, r.Guarantee.Delta)
				}
			}
		}
	}
}

func TestFrequencies(t *testing.T) {
	for _, space := range []*Space{teams, stops, words} {
		for _, o := range []Options{
			{}, {Noise: KNorm}, {Noise: Gaussian, Decoder: Unbiased}, {Model: Local}, {Form: UserLevel}, {Form: UserLevel, Model: Local},
			{Items: 2, Form: Discrete}, {Items: 2, Form: Discrete, Model: Local, Decoder: Unbiased}, {Items: 3, Model: Shuffle, Decoder: Projected},
		} {
			o.Space, o.Statistic, o.Epsilon, o.Delta, o.Radius = space, Frequency, "50", "1e-6", "0.25"
			r := must(releaseAtAnyLoss(t.Context(), crowd(2000, Value("a"), Value("c")), o))
			for i, want := range []float64{0.5, 0, 0.5, 0} {
				if share := r.Shares[i]; math.Abs(share.Share-want) > 0.15 || share.Value != space.Values()[i] || share.Share < 0 && o.Decoder != Unbiased {
					t.Errorf("%s, %s: %v", space.spec.Kind, r.Mechanism, r.Shares)
				}
			}
		}
	}
}

func TestHeatMaps(t *testing.T) {
	strip := must(Plane(At(0, 0), At(32, 8)))
	for i, o := range []Options{
		{Noise: Gaussian}, {Noise: KNorm}, {Noise: Laplace}, {Form: UserLevel}, {Model: Local},
		{Model: Local, Items: 1, Form: Discrete}, {Model: Local, Form: UserLevel}, {Space: city},
	} {
		rare, common, reach := At(6, 6), At(26, 2), 6.0
		o.Statistic, o.Epsilon, o.Delta, o.Radius = HeatMap, "4", "1e-6", "8"
		if o.Model == Local {
			o.Epsilon, o.Radius = "8", "0.5"
		}
		if o.Space == city {
			rare, common, reach, o.Radius = At(40.9, -74.15), At(40.6, -73.8), 0.1, "50km"
		} else {
			o.Space = strip
		}
		r, near := must(releaseAtAnyLoss(t.Context(), crowd(1500, rare, common), o)), [2]int{}
		for point := range r.Map.Points(1000) {
			for j, centre := range []Item{rare, common} {
				if floats.Distance(point.coordinates[:], centre.coordinates[:], 2) < reach && o.Space.has(point) {
					near[j]++
				}
			}
		}
		if min(near[0], near[1]) < 300 {
			t.Errorf("case %d, %s: of 1000 points, %v are near the two places", i, r.Mechanism, near)
		}
	}
}

func TestCellsAreLaidOutLikeAPicture(t *testing.T) {
	grid := city.plane.Grid(2)
	northWest, _ := city.code(At(40.9, -74.2))
	m := Map{city, grid, make([]float64, 4)}
	m.masses[city.plane.Cell(grid, northWest)] = 1
	if got := fmt.Sprint(m.Cells()); got != "[[1 0] [0 0]]" {
		t.Errorf("got %s", got)
	}
}

func TestUnreadableItemsChangeNeitherCountNorOutcome(t *testing.T) {
	// At this ε no value changes, and points move by a few thousandths.
	exact := Options{Statistic: Items, Epsilon: "1000", Radius: "1", Items: 2, Form: Bounded}
	for space, want := range map[*Space]string{teams: "[a a a d]", words: "[d <unk> <unk> <unk>]"} {
		exact.Space = space
		if r := must(releaseAtAnyLoss(t.Context(), [][]Item{{{}, At(1, 1)}, {Value("d"), Value("?")}}, exact)); fmt.Sprint(r.Items) != want {
			t.Errorf("%s: %v", space.spec.Kind, r.Items)
		}
	}
	people := [][]Item{nil, {At(math.NaN(), 0), Value("a")}, {At(1, 1), At(math.Inf(1), 0)}}
	r := must(releaseAtAnyLoss(t.Context(), people, Options{Space: square, Statistic: Mean, Epsilon: "1000", Radius: "1"}))
	if r.People != 3 || floats.Distance(r.Mean, []float64{11, 11}, 2) > 0.1 {
		t.Errorf("%+v", r)
	}
	if _, err := releaseAtAnyLoss(t.Context(), [][]Item{{Value("a")}}, exact); err == nil || !strings.Contains(err.Error(), "exactly 2 items") {
		t.Errorf("a person of the wrong size: %v", err)
	}
}

func TestGuarantees(t *testing.T) {
	people := slices.Repeat([][]Item{{Value("a"), Value("b")}}, 500)
	for _, c := range []struct {
		options Options
		worst   float64
		says    []string
	}{
		{Options{}, 4, []string{"not ordinary differential privacy", "a fraction φ", "exp(1·φ·x/0.25 + ", "Who took part is not hidden"}},
		{Options{Form: Discrete}, 4, []string{"by up to 0.25 on average", "promised no more"}},
		{Options{Form: UserLevel}, 1, []string{"User-level"}},
		{Options{Form: Bounded, Items: 2, Model: Local}, 4, []string{"exp(1·φ·x/0.25).", "2 records is taken as public"}},
		{Options{Form: Bounded, Items: 2, Model: Shuffle, Delta: "0.000001"}, 4, []string{"plus δ = 1e-6", "of 500 honest people"}},
		{Options{Items: 2}, 1.705211, []string{"exp(1.705212)"}}, // 2β, where β·e^β = 2
	} {
		o := c.options
		o.Space, o.Statistic, o.Epsilon, o.Radius = teams, Frequency, "1.0", "0.25"
		g := must(releaseAtAnyLoss(t.Context(), people, o)).Guarantee
		if before := must(o.Guarantee(500)); before != g {
			t.Errorf("announced %+v, but gave %+v", before, g)
		}
		if worst := number(g.WorstEpsilon); worst < c.worst || worst > c.worst+1e-5 || number(g.Tau) > 1e-6 {
			t.Errorf("%+v", g)
		}
		for _, phrase := range append(c.says, "worst-case ε") {
			if !strings.Contains(g.String(), phrase) {
				t.Errorf("no %q in\n%s", phrase, g)
			}
		}
		if (o.Form == Discrete || o.Form == UserLevel) && strings.Contains(g.String(), "φ") {
			t.Errorf("a claim in proportion to the move:\n%s", g)
		}
	}
}

// The audit runs whole releases on people who are one radius apart, and bounds ε from below.
// A right mechanism fails it with probability below 1e-8.
func TestAudit(t *testing.T) {
	const runs = 10_000
	loss := func(options Options, a, b []Item, event func([]int64) bool) float64 {
		plan, hits := must(NewPlan(options, 1)), [2]int{}
		device := must(plan.Accept(Limit{WorstEpsilon: "1000"}))
		for i, items := range [][]Item{a, b} {
			for range runs {
				if event(must(parseReport(nil, must(device.Randomize(items)), plan.ID()))) {
					hits[i]++
				}
			}
		}
		low, _ := stattest.Interval(hits[0], runs, 1e-9)
		_, high := stattest.Interval(hits[1], runs, 1e-9)
		return math.Log(low / high)
	}
	origin, home, away := At(0, 0), Value("a"), Value("c")
	for name, c := range map[string]struct {
		options Options
		a, b    []Item
		event   func([]int64) bool
	}{
		"half the items move twice as far": {Options{Space: square, Statistic: Mean, Query: DistanceTo(origin), Radius: "2"},
			[]Item{origin}, []Item{origin, At(0, 4)}, func(v []int64) bool { return v[0] < 0 }},
		"a quarter of the items, sampled": {Options{Space: teams, Statistic: Frequency, Radius: "0.25", Items: 1, Form: Discrete},
			[]Item{home, home, home, away}, []Item{home}, func(v []int64) bool { return v[0] == 2 }},
	} {
		c.options.Epsilon = "1"
		if got := loss(c.options, c.a, c.b, c.event); got > 1 {
			t.Errorf("%s: the loss is at least %v", name, got)
		}
		c.options.Epsilon = "3"
		if got := loss(c.options, c.a, c.b, c.event); got <= 1 {
			t.Errorf("%s: three times the budget showed only %v", name, got)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"no space":                func(o *Options) { o.Space = new(Space) },
		"not a statistic":         func(o *Options) { o.Statistic = "" },
		"not a model":             func(o *Options) { o.Model = "remote" },
		"epsilon":                 func(o *Options) { o.Epsilon = "0" },
		"delta":                   func(o *Options) { o.Delta = "0.001" },
		"no radius":               func(o *Options) { o.Radius = "" },
		"radius of zero":          func(o *Options) { o.Radius = "0.0m" },
		"is not a length":         func(o *Options) { o.Radius = "-5m" },
		"unknown unit":            func(o *Options) { o.Radius = "5furlongs" },
		"has no unit":             func(o *Options) { o.Radius = "500" },
		"has a unit, but":         func(o *Options) { o.Space = square },
		"across the whole space":  func(o *Options) { o.Radius = "0.001m" },
		"no δ":                    func(o *Options) { o.Noise = Gaussian },
		"sharp edge is not":       func(o *Options) { o.Query = Near(At(40.7, -74), "1km", "") },
		"frequencies need":        func(o *Options) { o.Statistic = Frequency },
		"not in the space":        func(o *Options) { o.Query = DistanceTo(At(-74, 40.7)) },
		"a mean is a linear":      func(o *Options) { o.Items = 5 },
		"needs item-wise":         func(o *Options) { o.Statistic, o.Model = HeatMap, Shuffle },
		"mean of their own":       func(o *Options) { o.Space, o.Radius = teams, "1" },
		"same answer":             func(o *Options) { o.Space, o.Radius, o.Query = teams, "1", Scores(nil) },
		"score is out of range":   func(o *Options) { o.Space, o.Radius, o.Query = teams, "1", Scores(map[string]float64{"a": math.NaN()}) },
		"a heat map needs points": func(o *Options) { o.Space, o.Statistic = teams, HeatMap },
	} {
		o := Options{Space: city, Statistic: Mean, Epsilon: "1", Radius: "500m"}
		change(&o)
		if _, err := o.Guarantee(1); !errors.Is(err, ErrOption) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// Whatever the options, they are refused or give a finite answer.
func TestExtremeOptions(t *testing.T) {
	random, released := rand.New(rand.NewPCG(1, 1)), 0
	for range 1500 {
		o := Options{
			Space: pick(random, square, teams, stops, words), Statistic: pick(random, Mean, Frequency, Items), Model: pick(random, Central, Local, Shuffle),
			Form: pick(random, Unbounded, Bounded, Discrete, UserLevel), Items: pick(random, 0, 0, 1, 300), Noise: pick(random, "", "", "", KNorm, Gaussian),
			Epsilon: pick[Epsilon](random, "0.0001", "1", "1000"), Delta: pick[Delta](random, "", "1e-100", "1e-4"), Radius: pick[Distance](random, "1e-5", "0.01", "1", "1e5"),
		}
		if _, err := o.Guarantee(1); err != nil {
			continue
		}
		r, err := releaseAtAnyLoss(t.Context(), [][]Item{make([]Item, o.Items), make([]Item, o.Items)}, o)
		if err != nil || strings.Contains(fmt.Sprint(r.Mean, r.Shares, r.Items), "NaN") || !(number(r.Guarantee.WorstEpsilon) > 0) {
			t.Fatalf("%+v gave %+v, %v", o, r, err)
		}
		released++
	}
	if released < 100 {
		t.Errorf("only %d were released", released)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestCancelledReleaseReturnsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, o := range []Options{{Statistic: HeatMap}, {Statistic: Items, Items: 1}, {Statistic: Mean, Model: Local}} {
		o.Space, o.Epsilon, o.Radius = square, "1", "1"
		if r, err := releaseAtAnyLoss(ctx, crowd(5, At(1, 1), At(2, 2)), o); r != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v, %v", o.Statistic, r, err)
		}
	}
}
