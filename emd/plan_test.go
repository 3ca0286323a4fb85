package emd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"gonum.org/v1/gonum/floats"
)

func lavish(p *Plan) Limit {
	return Limit{WorstEpsilon: "1e6", Delta: "1e-4", PublicItems: p.Options().Items, ShuffledPeople: p.Guarantee().ShuffledPeople}
}

func reopened(p *Plan) *Plan { return must(ReadPlan(bytes.NewReader(must(json.Marshal(p))))) }

func reportsOf(p *Plan, people [][]Item) (lines []byte) {
	device := must(reopened(p).Accept(lavish(p)))
	for _, items := range people {
		lines = append(lines, must(device.Randomize(items))...)
	}
	return lines
}

func aggregated(t testing.TB, p *Plan, lines []byte) *Aggregator {
	a := must(p.NewAggregator(AggregatorOptions{}))
	if err := a.AddLines(t.Context(), bytes.NewReader(lines)); err != nil {
		t.Fatal(err)
	}
	return a
}

// figures reduces a result to numbers. A map gives its share in each quarter.
func figures(r *Result) []float64 {
	numbers := r.Mean
	for _, share := range r.Shares {
		numbers = append(numbers, share.Share)
	}
	if r.Map != nil {
		cells := r.Map.Cells()
		numbers = make([]float64, 4)
		for y, row := range cells {
			for x, mass := range row {
				numbers[2*y/len(cells)*2+2*x/len(row)] += mass
			}
		}
	}
	return numbers
}

// A sample is what a stored plan and its reports meant when they were written.
type sample struct {
	Guarantee Guarantee
	Figures   []float64
	Tolerance float64
}

// The samples are never regenerated: plans and reports in the field cannot be either.
func TestStoredPlansAndReportsKeepTheirMeaning(t *testing.T) {
	paths := must(filepath.Glob("testdata/format-*/*.plan.json"))
	if len(paths) < 9 {
		t.Fatalf("only %d samples", len(paths))
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".plan.json")
		var want sample
		if err := json.Unmarshal(must(os.ReadFile(stem+".want.json")), &want); err != nil {
			t.Fatal(err)
		}
		plan, lines := must(ReadPlan(bytes.NewReader(must(os.ReadFile(path))))), must(os.ReadFile(stem+".jsonl"))
		a := aggregated(t, plan, lines)
		if got := figures(must(a.Result(t.Context()))); floats.Distance(got, want.Figures, math.Inf(1)) > want.Tolerance {
			t.Errorf("%s: got %v, want %v", stem, got, want.Figures)
		}
		if plan.Guarantee() != want.Guarantee || a.Counts() != (Counts{Accepted: int64(bytes.Count(lines, []byte("\n")))}) {
			t.Errorf("%s: %+v, %+v", stem, plan.Guarantee(), a.Counts())
		}
	}
}

// forged returns a plan's file after a change, with an id to match.
func forged(p *Plan, change func(*planFile)) []byte {
	file := p.file
	change(&file)
	file.ID = must(file.id())
	return must(json.Marshal(file))
}

func TestBadPlans(t *testing.T) {
	plan := must(NewPlan(Options{Space: square, Statistic: HeatMap, Epsilon: "1", Radius: "1"}, 100))
	text := must(json.Marshal(plan))
	for want, file := range map[string][]byte{
		"cut short":           text[:len(text)-5],
		"not a plan":          []byte(`{"kind":"other"}`),
		"does not match":      bytes.Replace(text, []byte(`"epsilon":1`), []byte(`"epsilon":9`), 1),
		`unknown field "tau"`: bytes.Replace(text, []byte(`{`), []byte(`{"tau":0,`), 1),
		"Upgrade":             forged(plan, func(f *planFile) { f.Format = 2 }),
		"resolution":          forged(plan, func(f *planFile) { f.Resolution = 1 << 30 }),
		"mechanism open":      forged(plan, func(f *planFile) { f.Noise = "" }),
		"central":             forged(plan, func(f *planFile) { f.Model = "" }),
		"number of people":    forged(plan, func(f *planFile) { f.People = math.MaxInt64 }),
		"delta":               forged(plan, func(f *planFile) { f.Delta = "0.5" }),
		"not a metric": forged(plan, func(f *planFile) {
			f.Space = spaceSpec{Kind: distancesKind, Values: []string{"a", "b"}, Distances: [][]float64{{0, 1}, {2, 0}}}
		}),
	} {
		if _, err := ReadPlan(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrOption) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestDeviceLimitsAHostilePlan(t *testing.T) {
	honest := must(NewPlan(Options{Space: stops, Statistic: Frequency, Epsilon: "1", Radius: "1", Items: 1, Form: Bounded}, 100))
	limit := Limit{WorstEpsilon: "3", Epsilon: "1", Radius: "1", PublicItems: 1}
	if _, err := honest.Accept(limit); err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string]func(*planFile){
		"a larger ε":          func(f *planFile) { f.Epsilon = "1.0001" },
		"a smaller radius":    func(f *planFile) { f.Radius = "0.5" },
		"a discrete form":     func(f *planFile) { f.Form, f.Radius = Discrete, "0.5" },
		"a δ":                 func(f *planFile) { f.Items, f.Form, f.Noise, f.Delta = 0, Unbounded, Gaussian, "1e-4" },
		"a guess at the size": func(f *planFile) { f.Items = 2 },
		"a vast crowd":        func(f *planFile) { f.Model, f.People, f.Delta = Shuffle, 1e10, "1e-100" },
		"stretched distances": func(f *planFile) {
			f.Space = spaceSpec{Kind: distancesKind, Values: []string{"a", "b"}, Distances: [][]float64{{0, 900}, {900, 0}}}
		},
	} {
		hostile := must(ReadPlan(bytes.NewReader(forged(honest, change))))
		if _, err := hostile.Accept(limit); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := honest.Accept(Limit{WorstEpsilon: "1000", Epsilon: "1", Radius: "2", PublicItems: 1}); !errors.Is(err, ErrLimit) {
		t.Errorf("twice the radius: %v", err)
	}
	if _, err := honest.Accept(Limit{}); !errors.Is(err, ErrOption) {
		t.Errorf("no limit: %v", err)
	}
}

func TestShuffledResultNeedsItsCrowd(t *testing.T) {
	plan := must(NewPlan(Options{Space: teams, Statistic: Frequency, Epsilon: "0.25", Delta: "1e-6", Radius: "0.25", Items: 2, Model: Shuffle}, 1000))
	limit := Limit{WorstEpsilon: "1", Delta: "1e-6"}
	if _, err := plan.Accept(limit); !errors.Is(err, ErrLimit) {
		t.Errorf("the shuffler was trusted unasked: %v", err)
	}
	limit.ShuffledPeople = plan.Guarantee().ShuffledPeople - 1
	if _, err := plan.Accept(limit); !errors.Is(err, ErrLimit) {
		t.Errorf("a plan that counts on a larger crowd than is trusted: %v", err)
	}
	limit.ShuffledPeople++
	must(plan.Accept(limit))

	lines := slices.Collect(bytes.Lines(reportsOf(plan, crowd(500, Value("a"), Value("c")))))
	a := aggregated(t, plan, slices.Concat(lines[1:]...))
	if g := must(a.Result(t.Context())).Guarantee; g.WorstEpsilon != plan.Guarantee().UnshuffledEpsilon || g.Model != Local {
		t.Errorf("one item short: %+v", g)
	}
	a.Add(lines[0])
	if r := must(a.Result(t.Context())); r.Guarantee != plan.Guarantee() || r.People != 1000 || len(lines) != 2000 {
		t.Errorf("complete: %+v", r)
	}
}

func TestAggregatorSkipsBadReports(t *testing.T) {
	for name, o := range map[string]Options{
		"linear": {Space: square, Statistic: Mean}, "points": {Space: square, Statistic: HeatMap, Items: 1},
		"values": {Space: teams, Statistic: Frequency, Items: 2}, "unary": {Space: teams, Statistic: Frequency, Form: UserLevel},
	} {
		o.Epsilon, o.Radius = "1", "1"
		plan := must(NewPlan(o, 20))
		good := reportsOf(plan, crowd(10, Item{}, Item{}))
		with := func(values string) string {
			return fmt.Sprintf(`{"format":1,"plan":%q,"values":%s}`, plan.ID(), values)
		}
		bad := strings.Join([]string{
			"", " \r", "not json", "null", with("[1,"), with("null"), with("[null,1]"), with("[0.5,1]"), with(`["0,1"]`), with("[[0,1]]"),
			strings.Replace(with("[0,1]"), ":1,", ":2,", 1), with("[" + strings.Repeat("0,", 100_000) + "0]"),
			with("[0,9223372036854775807]"), with("[-9223372036854775808,0]"), with("[0,99999999999999999999]"), with("[1,1,1]"),
			string(reportsOf(must(NewPlan(o, 20)), crowd(1, Item{}, Item{}))),
		}, "\n")
		a, clean := aggregated(t, plan, append([]byte(bad), bytes.TrimSpace(good)...)), aggregated(t, plan, good)
		if a.Counts() != (Counts{Accepted: 20, Malformed: 10, OutOfRange: 4, OtherPlan: 2}) || !slices.Equal(a.tally.Sums, clean.tally.Sums) {
			t.Errorf("%s: %+v", name, a.Counts())
		}
		if err := a.Add(fmt.Appendf(nil, `{ "values": [ 0, 1 ], "received": "today", "plan": %q, "format": 1 }`, plan.ID())); err != nil {
			t.Errorf("%s: a report that was spelled anew: %v", name, err)
		}
		if err := a.AddLines(t.Context(), iotest.ErrReader(io.ErrUnexpectedEOF)); err != io.ErrUnexpectedEOF {
			t.Errorf("%s: a broken stream: %v", name, err)
		}
	}
}

func TestMergeEqualsOneStream(t *testing.T) {
	o := Options{Space: words, Statistic: Mean, Epsilon: "1", Radius: "1"}
	plan := must(NewPlan(o, 20))
	first, second := reportsOf(plan, crowd(5, Value("a"), Value("b"))), append(reportsOf(plan, crowd(7, Value("c"), Value("d"))), "junk"...)
	merged, whole := aggregated(t, plan, first), aggregated(t, plan, slices.Concat(first, second))
	if err := merged.Merge(aggregated(t, reopened(plan), second)); err != nil || merged.Counts() != whole.Counts() ||
		!floats.EqualApprox(must(merged.Result(t.Context())).Mean, must(whole.Result(t.Context())).Mean, 1e-12) {
		t.Errorf("%v, %+v", err, merged.Counts())
	}
	empty := aggregated(t, must(NewPlan(o, 20)), nil)
	if _, err := empty.Result(t.Context()); err == nil || merged.Merge(merged) == nil || merged.Merge(empty) == nil {
		t.Error("an empty result, or a merge with itself or another plan, was allowed")
	}
}

// endless repeats a line, and records the largest buffer that it is asked to fill.
type endless struct {
	line        []byte
	at, largest int
}

func (e *endless) Read(buffer []byte) (int, error) {
	n := copy(buffer, e.line[e.at:])
	e.at, e.largest = (e.at+n)%len(e.line), max(e.largest, len(buffer))
	return n, nil
}

func TestAggregatorBuffersNoMoreThanALine(t *testing.T) {
	plan := must(NewPlan(Options{Space: square, Statistic: Mean, Epsilon: "1", Radius: "1"}, 20))
	for _, line := range [][]byte{reportsOf(plan, [][]Item{nil}), bytes.Repeat([]byte("x"), 1000)} {
		a, stream := aggregated(t, plan, nil), &endless{line: line}
		if err := a.AddLines(t.Context(), io.LimitReader(stream, 2<<20)); err != nil || stream.largest > 1<<17 || cap(a.values) > 8 || a.Counts() == (Counts{}) {
			t.Errorf("%v: a buffer of %d, and %+v", err, stream.largest, a.Counts())
		}
	}
}

func TestPredictionsMatchCollections(t *testing.T) {
	// Over 1,200 coordinates, the root mean square varies by under 4% of itself.
	vectors := [][]float64{make([]float64, 1200), slices.Repeat([]float64{0.1}, 1200)}
	plan := must(NewPlan(Options{Space: must(Embeddings([]string{"a", "b"}, vectors)), Statistic: Mean, Epsilon: "1", Radius: "0.5", Noise: Laplace}, 50))
	prediction := must(plan.Predict(t.Context()))
	mean := must(aggregated(t, plan, reportsOf(plan, crowd(25, Value("a"), Value("a")))).Result(t.Context())).Mean
	if ratio := floats.Norm(mean, 2) / prediction.Error; ratio < 0.7 || ratio > 1.4 {
		t.Errorf("the error is %v of the prediction", ratio)
	}
	// Simulated errors must fall with more people, and user-level privacy must win at the worst-case ε.
	for _, o := range []Options{
		{Space: teams, Statistic: Frequency}, {Space: teams, Statistic: Frequency, Items: 3, Model: Shuffle},
		{Space: must(Plane(At(0, 0), At(4, 1))), Statistic: HeatMap, Items: 1, Form: Bounded},
	} {
		o.Epsilon, o.Radius = "0.5", "0.25"
		few, many := must(must(NewPlan(o, 200)).Predict(t.Context())), must(must(NewPlan(o, 50_000)).Predict(t.Context()))
		if !(0 < many.Error && many.Error < few.Error/2 && many.UserLevelAtWorst < many.UserLevel && many.UserLevel < few.UserLevel) {
			t.Errorf("%+v for few, %+v for many", few, many)
		}
	}
}

// FuzzPlan mends the id, so that changes reach the code behind that check.
func FuzzPlan(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/format-*/*.plan.json")) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		ReadPlan(bytes.NewReader(text))
		var file planFile
		if json.Unmarshal(text, &file) != nil || file.Items > 100 {
			return
		}
		plan, err := ReadPlan(bytes.NewReader(forged(&Plan{file: file}, func(*planFile) {})))
		if err != nil {
			return
		}
		device, err := plan.Accept(lavish(plan))
		if err != nil {
			return
		}
		lines := must(device.Randomize(make([]Item, file.Items)))
		if counts := aggregated(t, plan, lines).Counts(); counts != (Counts{Accepted: int64(bytes.Count(lines, []byte("\n")))}) {
			t.Errorf("an honest report was skipped: %+v", counts)
		}
	})
}

func FuzzReports(f *testing.F) {
	var plans []*Plan
	for _, path := range must(filepath.Glob("testdata/format-*/*.plan.json")) {
		plans = append(plans, must(ReadPlan(bytes.NewReader(must(os.ReadFile(path))))))
		line, _, _ := bytes.Cut(must(os.ReadFile(strings.TrimSuffix(path, ".plan.json")+".jsonl")), []byte("\n"))
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, lines []byte) {
		for _, plan := range plans {
			// The quick parser may forgive a spelling such as +1, but must agree on valid JSON.
			quick, err := parseReport(nil, lines, plan.ID())
			if plain, plainErr := parseAnyReport(nil, lines, plan.ID()); json.Valid(lines) && (err != plainErr || !slices.Equal(quick, plain)) {
				t.Errorf("%v, %v, but the decoder has %v, %v", quick, err, plain, plainErr)
			}
			a := aggregated(t, plan, lines)
			if sum := floats.Sum(a.tally.Sums); math.IsNaN(sum) || math.IsInf(sum, 0) || a.tally.Reports != a.Counts().Accepted {
				t.Errorf("%v from %+v", sum, a.Counts())
			}
		}
	})
}

func TestTheFirstReportDoesNotChooseTheEncoding(t *testing.T) {
	plan := must(NewPlan(Options{Space: words, Statistic: Mean, Epsilon: "1", Radius: "1"}, 20))
	for _, first := range []string{"\xff\xfex\n", "\xfe\xffx\n", "x\n\ufeff"} {
		if a := aggregated(t, plan, append([]byte(first), reportsOf(plan, crowd(5, Value("a"), Value("b")))...)); a.Counts() != (Counts{Accepted: 10, Malformed: 1}) {
			t.Errorf("after %q: %+v", first, a.Counts())
		}
	}
}
