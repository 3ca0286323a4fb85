package moraine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
)

// discoveryCases leave out everything, and some things. Their budgets are so large that a few
// hundred rows pass every threshold by over ten deviations.
func discoveryCases(t *testing.T) map[string]Options {
	partial := mustSchema(t, "{name: x, type: number, nullable: true}", "{name: age, min: 0, max: 110}", "{name: plan, type: category}", "{name: day, type: date, min: 2020-01-01}")
	return map[string]Options{
		"no schema":           {Epsilon: "200", Delta: "1e-9"},
		"no schema, by trees": {Epsilon: "200", Delta: "1e-9", Method: PrivTree, Certify: true},
		"no schema and no δ":  {Epsilon: "200", Method: Tree},
		"a partial schema":    {Epsilon: "100", Delta: "1e-9", Schema: partial},
		"bounds for moments":  {Epsilon: "8", Delta: "1e-9", Schema: mustSchema(t, "{name: age, type: integer}"), Method: Moments, Target: Distance{Name: Laplace}},
	}
}

func TestReplayOfDiscovery(t *testing.T) { inBothModes(t, testReplayOfDiscovery) }

func testReplayOfDiscovery(t *testing.T, sealed bool) {
	pairs := neighbours()
	for name, options := range discoveryCases(t) {
		options.Sealed, options.MaxCells = sealed, 1000
		for i, added := range []string{"an outlier", "a new category", "a left-out row", "a second header"} {
			if i > 0 && testing.Short() {
				break
			}
			// By default the owner is stopped where discovery could not serve: text without a δ, or
			// a header that may be a row.
			var want error
			if !sealed && (options.Delta == "" || options.Schema == nil && added == "a second header") {
				want = errStopped
			}
			if err := replay(t, pairs[added][i%2], pairs[added][1-i%2], options, noFault); !errors.Is(err, want) {
				t.Errorf("%s, with %s: %v", name, added, err)
			}
		}
		if !sealed && options.Delta == "" {
			continue
		}
		pair := pairs["a usual row"]
		if err := replay(t, pair[0], pair[1], options, halfNoise); !errors.Is(err, privacytest.ErrLoss) || !strings.Contains(err.Error(), "discovery") {
			t.Errorf("%s with half the noise: got %v", name, err)
		}
	}
	pair := neighboursByUser()["scattered rows"]
	for first := range 2 {
		options := Options{Epsilon: "1000", Delta: "1e-9", User: "id", MaxRowsPerUser: 2, MaxCells: 1000, Sealed: sealed}
		if err := replay(t, pair[first], pair[1-first], options, noFault); err != nil {
			t.Errorf("with a whole user: %v", err)
		}
	}
}

func columnsOf(t *testing.T, release *Release) map[string]string {
	var spec schema.Spec
	if text, _ := json.Marshal(release.Schema()); json.Unmarshal(text, &spec) != nil {
		t.Fatal(string(text))
	}
	columns := map[string]string{}
	for _, column := range spec.Columns {
		name := column.Name
		column.Name = ""
		text, _ := json.Marshal(column)
		columns[name] = strings.NewReplacer(`"`, "", "{", "", "}", "").Replace(strings.Replace(string(text), `"name":"",`, "", 1))
	}
	return columns
}

// At this budget a count is off by one with probability 1e-8, and it takes two to pass a bar.
func TestWhatIsDiscovered(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cell func(i int) string
		want string // or the kind of the warning, if it is left out
	}{
		{func(i int) string { return fmt.Sprint(20+i%50, ".0") }, "type:integer,min:0,max:128"},
		{func(i int) string { return fmt.Sprintf("%.2f", float64(i%300)/100-1.5) }, "type:number,min:-8,max:8,decimals:2"},
		{func(i int) string { return fmt.Sprint(math.Sqrt(float64(i+1)) / 1e3) }, "type:number,min:0,max:0.13"},
		{func(i int) string { return fmt.Sprintf("%d,5", i%7) }, "type:number,min:0,max:32,decimals:1,decimal_mark:,"},
		{func(i int) string { return []string{"", "NA", "-3", "-1"}[i%4] }, "type:integer,min:-3,max:-1,nullable:true"},
		{func(int) string { return "9223372036854775807" }, "type:integer,min:0,max:9.2e+18"},
		{func(i int) string { return []string{"00501", "10001", "10002"}[i%3] }, "type:category,values:[00501,10001,10002]"},
		{func(i int) string { return []string{"other", "b", " a", fmt.Sprint("CANARY", i)}[i%4] }, "type:category,values:[a,b,other],other:other_"},
		{func(i int) string { return fmt.Sprintf("%d-03-01", 2010+i%5) }, "type:date,min:2008-01-01,max:2016-12-31,format:YYYY-MM-DD"},
		{func(i int) string { return fmt.Sprintf("03/%d/2020", 1+i%28) }, "type:date,min:2018-01-01,max:2022-12-31,format:MM/DD/YYYY"},
		{func(int) string { return "2031-03-30T01:30:00Z" }, "type:datetime,min:2029-01-01 00:00:00,max:2033-12-31 23:59:59,format:YYYY-MM-DDTHH:mm:ssZ"},
		{func(i int) string { return fmt.Sprintf("%d/01/2020", 1+i%12) }, "could have the day first"},
		{func(i int) string { return fmt.Sprint("CANARY-", i) }, "like an id or free text"},
		{func(int) string { return "CANARY@example.org" }, "like an id or free text"},
		{func(int) string { return "" }, "type:category,values:[other],other:other,nullable:true"},
	} {
		var rows [][]string
		for i := range 600 {
			rows = append(rows, []string{"1", c.cell(i)})
		}
		options := Options{Schema: mustSchema(t, twoBits[0], "{name: b}"), Epsilon: "1000", Delta: "1e-12", Method: PrivTree, Rows: 50}
		release := mustFit(t, FromRows([]string{"a", "b"}, rows), options)
		got, kept := columnsOf(t, release)["b"]
		if warnings := release.Summary().Warnings; !kept {
			got = warnings[len(warnings)-1].Message
		}
		var file bytes.Buffer
		if release.Save(ToWriter(&file)); got != c.want && (kept || !strings.Contains(got, c.want)) || strings.Contains(file.String(), "CANARY") {
			t.Errorf("%q and the like: got %s, want %s", c.cell(0), got, c.want)
		}
		if loaded, err := ReadRelease(&file); err != nil || !reflect.DeepEqual(loaded.Summary(), release.Summary()) {
			t.Errorf("%q and the like: the saved release differs: %v", c.cell(0), err)
		}
	}
}

func TestWhatIsStatedCostsNothing(t *testing.T) {
	rows := slices.Repeat([][]string{{"1", "5"}}, 500)
	for column, want := range map[string]float64{
		"{name: b}": 0.125, "{name: b, type: integer}": 0.125 * 0.85, "{name: b, min: 0, max: 9}": 0.125 * 0.15,
		"{name: b, values: [5]}": 0, "{name: b, decimals: 1, min: 0, max: 9}": 0, "{name: b, type: integer, min: 900}": 0.125 * 0.85,
	} {
		summary := mustFit(t, FromRows([]string{"a", "b"}, rows), Options{Schema: mustSchema(t, twoBits[0], column), Epsilon: "100"}).Summary()
		if (summary.Discovery == nil) != (want == 0) || want > 0 && (summary.Discovery.Share > want+1e-9 || summary.Discovery.Share < want/4) {
			t.Errorf("%s: discovery %+v, want a share of up to %v", column, summary.Discovery, want)
		}
	}
}

// silence adds no noise, so that a threshold shows exactly.
type silence struct{ curator.Noise }

func (silence) Add(curator.Query, []int64) {}

// The thresholds are worked out here from the guarantee alone: two columns may be categories, which allows five
// searches, each has an eighth of the budget and 85% of 85% of that for its values, and a person has up to three rows.
func TestTheThresholdFollowsDeltaAndTheCap(t *testing.T) {
	const epsilon, delta, limit = 30, 1e-12, 3
	rate := epsilon * 0.85 * 0.85 / 8 / limit
	exact, _ := privacy.ParseEpsilon("30")
	rest, _ := privacy.ParseDelta("9.99e-10")
	deviation := 1 / math.Sqrt(2*privacy.RhoFor(exact, rest).Float64()*0.85*0.85/8/(limit*limit))
	for method, threshold := range map[Method]float64{
		PrivTree:  2*limit - math.Log(delta/5/limit*(1+math.Exp(-rate)))/rate,
		Marginals: 2*limit - deviation*distuv.UnitNormal.Quantile(delta/5/limit),
	} {
		text, enough := "id,a,b\n", int(math.Ceil(threshold))
		for person := range 2*enough - 1 {
			text += fmt.Sprintf("%d,%s,x\n", person, []string{"enough", "short"}[person%2])
		}
		options := Options{Schema: mustSchema(t, "{name: a, type: category}", "{name: b, type: category}"), Epsilon: "30", Delta: "1e-9", Method: method, User: "id", MaxRowsPerUser: limit}
		if got := columnsOf(t, fitWith(t, text, options, silence{curator.ExactNoise()}, noFault))["a"]; got != "type:category,values:[enough],other:other" {
			t.Errorf("%s, with a threshold of %v: got %s", method, threshold, got)
		}
	}
}

// lifted raises every count far over any threshold.
type lifted struct{ curator.Noise }

func (lifted) Add(query curator.Query, values []int64) {
	for i := range values {
		values[i] += 1000 * int64(query.Sensitivity)
	}
}

func TestNoNoisePublishesATextThatOnePersonHoldsAlone(t *testing.T) {
	text := "id,a\n" + strings.Repeat("1,alone\n", 9) + "2,shared\n2,shared\n3,shared\n4,once\n"
	for want, options := range map[string]Options{"[shared]": {User: "id", MaxRowsPerUser: 2}, "[alone,shared]": {}} {
		options.Schema, options.Epsilon, options.Delta, options.Sealed, options.MaxCells = mustSchema(t, "{name: a, type: category}"), "30", "1e-9", true, 1000
		options.Method = Marginals
		if got := columnsOf(t, fitWith(t, text, options, lifted{curator.ExactNoise()}, noFault))["a"]; !strings.Contains(got, "values:"+want) {
			t.Errorf("got %s, not %s", got, want)
		}
	}
}

// One person's rows take a text from just out of view to just in view, and back.
func TestReplayOfATextAtTheEdgeOfView(t *testing.T) {
	for limit := 1; limit <= 3; limit += 2 {
		text := tableOf("id,a", 600, func(i int) string { return fmt.Sprint(i, ",common") }) + strings.Repeat("ann,rare\n", limit)
		pair := [2]string{text, text + strings.Repeat("bob,rare\n", limit)}
		options := Options{Schema: mustSchema(t, "{name: a, type: category}"), Epsilon: "100", Delta: "1e-9", User: "id", MaxRowsPerUser: limit, MaxCells: 1000}
		for first := range 2 {
			if err := replay(t, pair[first], pair[1-first], options, noFault); err != nil {
				t.Errorf("with a cap of %d: %v", limit, err)
			}
		}
	}
}

func TestThinlySpreadValuesAreNotClamped(t *testing.T) {
	var text strings.Builder
	text.WriteString("amount,born\n")
	for i := range 3000 {
		text.WriteString(fmt.Sprintf("%d,01/01/%02d\n", map[bool]int{true: 32 << (i / 5 % 12)}[i%5 == 0], (25+i%80)%100))
	}
	options := Options{Schema: mustSchema(t, "{name: amount, type: integer}", "{name: born, format: DD/MM/YY, min: 1920-01-01}"), Epsilon: "3", Method: PrivTree}
	s := fitWith(t, text.String(), options, silence{curator.ExactNoise()}, noFault).release.Schema
	if amount, born := s.Columns[0], s.Spec.Columns[1]; amount.Value(amount.Top) < 65536 || born.Max < "2004" {
		t.Errorf("got %+v", s.Spec.Columns)
	}
}

// askedAbout checks how many questions discovery put about a column.
func askedAbout(t *testing.T, column string, want int) func(*Release) {
	return func(r *Release) {
		charges := slices.DeleteFunc(r.Summary().Spending, func(c Charge) bool { return c.Step != "discovery" || c.Columns[0] != column })
		if len(charges) != want {
			t.Errorf("%s was asked about %d times, not %d", column, len(charges), want)
		}
	}
}

// The numbers leave budget over, and some towns are too rare to pass, so the towns get every search that they may.
func TestReplayOfLaterSearchesForValues(t *testing.T) {
	inBothModes(t, func(t *testing.T, sealed bool) {
		// A glance that leaves a fifth is repeated at once, and one that leaves less after the rest is counted.
		for _, oneIn := range []int{5, 16} {
			text := tableOf("a,b,c,d,town", 3000, func(i int) string {
				town := "big"
				if i%oneIn == 0 {
					town = fmt.Sprintf("small %c%c", 'a'+i/oneIn%26, 'a'+i/oneIn/26)
				}
				return fmt.Sprintf("%[1]d.5,%[1]d.5,%[1]d.5,%[1]d.5,%s", i%7, town)
			})
			options := Options{Epsilon: "200", Delta: "1e-9", MaxCells: 1000, Sealed: sealed}
			for _, added := range []string{"big", "small aa", "elsewhere"} {
				// They are its type, the rest, and three searches.
				if err := replay(t, text, text+"1.5,1.5,1.5,1.5,"+added+"\n", options, noFault, askedAbout(t, "town", 5)); err != nil {
					t.Errorf("with a row from %s: %v", added, err)
				}
			}
		}
	})
}

// emptyAtFirst hides all rows from the first count, as noise may hide a few.
type emptyAtFirst struct {
	curator.Noise
	isPast *bool
}

func (e emptyAtFirst) Add(query curator.Query, values []int64) {
	e.Noise.Add(query, values)
	if !*e.isPast {
		clear(values)
	}
	*e.isPast = true
}

// An integer's first count has half of its budget. If that shows no bounds, the other half counts the same again.
func TestReplayOfASecondCountForBounds(t *testing.T) {
	inBothModes(t, func(t *testing.T, sealed bool) {
		options := Options{Schema: mustSchema(t, "{name: age, type: integer}"), Epsilon: "100", Method: PrivTree, Sealed: sealed}
		pair := neighbours()["an outlier"]
		for planted, want := range map[fault]error{noFault: nil, halfNoise: privacytest.ErrLoss} {
			recorded := privacytest.Record(emptyAtFirst{Noise: curator.ExactNoise(), isPast: new(bool)})
			isLoose := func(r *Release) { // a count of each value would have found 30 to 38
				if got := columnsOf(t, r)["age"]; !strings.Contains(got, "min:0,") {
					t.Errorf("got %s", got)
				}
			}
			if err := replayOf(t, recorded, pair[0], pair[1], options, planted, askedAbout(t, "age", 2), isLoose); !errors.Is(err, want) {
				t.Errorf("with %v: got %v", planted, err)
			}
		}
	})
}

// Without noise, a value passes if it has as many rows as the threshold.
func TestAGlanceLosesNoValueAndSavesBudget(t *testing.T) {
	t.Parallel()
	text := tableOf("sex,town,code,country", 20_000, func(i int) string {
		return fmt.Sprintf("%c,%s,%c,%s", "FM"[i%2], map[bool]string{true: "Bo", false: "Kenema"}[i < 250], 'a'+i%26*(i/19_000), []string{"NA", "DE", "FR"}[min(i/250, 2-i%2)])
	})
	r := fitWith(t, text, Options{Epsilon: "1", Delta: "1e-9", Method: Marginals}, silence{curator.ExactNoise()}, noFault)
	askedAbout(t, "sex", 3)(r) // its type, a glance, and the rest
	columns := columnsOf(t, r)
	if !strings.HasPrefix(columns["town"], "type:category,values:[Bo,Kenema]") || strings.Contains(columns["town"], "other") || !strings.Contains(columns["code"], "other:other") ||
		!strings.Contains(columns["country"], "[DE,FR,NA]") {
		t.Errorf("got %v", columns)
	}
	if share := r.Summary().Discovery.Share; share > 0.25+1e-9 {
		t.Errorf("discovery took %v of the budget", share)
	}
}

// bump is a silence that adds to some classes of each table of discovery, in deviations of its noise.
type bump struct {
	silence
	classes    int
	deviations map[int]float64
}

func (b bump) Add(query curator.Query, values []int64) {
	for class, deviations := range b.deviations {
		if len(values) == b.classes {
			values[class] += int64(deviations * float64(query.Sigma.Scale()))
		}
	}
}

func TestAStrayCountChangesNoType(t *testing.T) {
	t.Parallel()
	text := tableOf("age,k", 5000, func(i int) string { return fmt.Sprint(20+i%61, ",k1") })
	for _, class := range []int{kind.Padded, kind.Doubtful, kind.OtherMark + 1} {
		noise := bump{silence: silence{curator.ExactNoise()}, classes: kind.Rule{}.Classes(), deviations: map[int]float64{class: 4.5}}
		got := columnsOf(t, fitWith(t, text, Options{Epsilon: "1", Delta: "1e-9", Method: Marginals}, noise, noFault))["age"]
		if !strings.HasPrefix(got, "type:integer") || strings.Contains(got, "mark") {
			t.Errorf("with class %d: got %q", class, got)
		}
	}
}

func TestTheRareEndOfALongScaleIsNotCutOff(t *testing.T) {
	t.Parallel()
	text := "years\n"
	for years, rows := range []int{10, 20, 40, 100, 150, 200, 300, 400, 3000, 2000, 400, 300, 1500, 500, 400, 400} {
		text += strings.Repeat(fmt.Sprintln(years), rows)
	}
	r := fitWith(t, text, Options{Epsilon: "1", Delta: "1e-9", Method: Marginals}, silence{curator.ExactNoise()}, noFault)
	if got := columnsOf(t, r)["years"]; !strings.HasPrefix(got, "type:integer,min:0,max:15") {
		t.Errorf("got %s", got)
	}
}

// noisyModel adds real noise only to the marginals of several columns, which have more than four cells here.
type noisyModel struct{ curator.Noise }

func (n noisyModel) Add(query curator.Query, values []int64) {
	if len(values) > 4 && len(values) < 30 {
		n.Noise.Add(query, values)
	}
}

// Each of the three counts of the gaps is too noisy to show them alone.
func TestAFewMissingValuesAreKept(t *testing.T) {
	t.Parallel()
	text := tableOf("gaps,a,b,c,d,e,f,g,h", 15_000, func(i int) string {
		gaps := "ny"[i%2:][:min(1, i%125)]
		return fmt.Sprintf("%s,%c,%c,%d,%d,%d,%d,%d,%d", gaps, "FM"[i/2%2], "abc"[i%3], i%997, i%991, i%983, i%977, i%971, i%967)
	})
	r := fitWith(t, text, Options{Epsilon: "1", Delta: "1e-9", Method: Marginals}, silence{curator.ExactNoise()}, noFault)
	if missing := shareOf(ownRows(t, r), func(row []string) bool { return row[0] == "" }); math.Abs(missing-0.008) > 0.003 {
		t.Errorf("%v are missing, and 0.008 should be", missing)
	}
}

func TestAColumnThatIsNullableInDoubtGetsNoMissingValues(t *testing.T) {
	t.Parallel()
	text := tableOf("sex,smokes,town,gaps", 3000, func(i int) string {
		return fmt.Sprintf("%c,%c,%c,%s", "FM"[i%2], "yn"[i/2%2], "abc"[i%3], []string{"", "x", "y", "y"}[i%4])
	})
	r := fitWith(t, text, Options{Epsilon: "1", Delta: "1e-9", Method: Marginals}, noisyModel{curator.ExactNoise()}, noFault)
	rows := ownRows(t, r)
	for j, column := range r.release.Schema.Columns {
		missing := shareOf(rows, func(row []string) bool { return row[j] == "" })
		if !column.Nullable || (missing > 0) != (column.Name == "gaps") {
			t.Errorf("%s: %v are missing, and nullable is %v", column.Name, missing, column.Nullable)
		}
	}
}
