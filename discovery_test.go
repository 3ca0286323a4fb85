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
		{func(i int) string { return fmt.Sprint(20+i%50, ".0") }, "type:integer,min:0,max:512"},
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

// The thresholds are worked out here from the guarantee alone: two columns may be categories, each
// has an eighth of the budget and 85% of 85% of that for its values, and a person has up to three rows.
func TestTheThresholdFollowsDeltaAndTheCap(t *testing.T) {
	const epsilon, delta, limit = 30, 1e-12, 3
	rate := epsilon * 0.85 * 0.85 / 8 / limit
	exact, _ := privacy.ParseEpsilon("30")
	rest, _ := privacy.ParseDelta("9.99e-10")
	deviation := 1 / math.Sqrt(2*privacy.RhoFor(exact, rest).Float64()*0.85*0.85/8/(limit*limit))
	for method, threshold := range map[Method]float64{
		PrivTree:  limit - math.Log(delta/2/limit*(1+math.Exp(-rate)))/rate,
		Marginals: limit - deviation*distuv.UnitNormal.Quantile(delta/2/limit),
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

// The numbers leave budget over, and a fifth of the towns are too rare to pass, so the towns are searched again.
func TestReplayOfASecondSearchForValues(t *testing.T) {
	text := tableOf("a,b,c,d,town", 1500, func(i int) string {
		town := "big"
		if i%5 == 0 {
			town = fmt.Sprintf("small %c%c", 'a'+i/5%26, 'a'+i/130)
		}
		return fmt.Sprintf("%[1]d.5,%[1]d.5,%[1]d.5,%[1]d.5,%s", i%7, town)
	})
	searchedTwice := func(r *Release) {
		charges := slices.DeleteFunc(r.Summary().Spending, func(c Charge) bool { return c.Step != "discovery" || c.Columns[0] != "town" })
		if len(charges) != 4 { // its type, its values, the rest, and its values again
			t.Errorf("the towns were asked about %d times", len(charges))
		}
	}
	inBothModes(t, func(t *testing.T, sealed bool) {
		options := Options{Epsilon: "200", Delta: "1e-9", MaxCells: 1000, Sealed: sealed}
		for _, added := range []string{"big", "small aa", "elsewhere"} {
			if err := replay(t, text, text+"1.5,1.5,1.5,1.5,"+added+"\n", options, noFault, searchedTwice); err != nil {
				t.Errorf("with a row from %s: %v", added, err)
			}
		}
	})
}
