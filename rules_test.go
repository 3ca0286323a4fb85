package moraine

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/moraine/moraine/internal/sensitive/privacytest"
)

const stayHeader = "came,left,age,years,married,county,town,id"

const stayColumns = `columns:
  - {name: came, type: datetime, min: 2026-01-01, max: 2027-01-01}
  - {name: left, type: datetime, min: 2026-01-01, max: 2027-01-02}
  - {name: age, type: integer, min: 0, max: 100}
  - {name: years, type: integer, min: 0, max: 80, nullable: true}
  - {name: married, values: [no, yes], nullable: true}
  - {name: county, values: [a, b, c]}
  - {name: town, values: [a0, a1, b0, b1, c0, c1]}
`

const stayRules = `rules:
  - left >= came
  - years <= age - 16
  - {if: age < 18, then: married IS NULL AND years IS NULL}
  - {columns: [county, town], allowed: [[a, a0], [a, a1], [b, b0], [b, b1], [c, c0], [c, c1]]}
`

const stayMinutes = "  - {name: minutes, type: integer, computed: (left - came) * 1440}\n"

// stays last from 30 to 600 minutes, and keep stayRules.
func stays(rows int) string {
	random := rand.New(rand.NewPCG(8, 8))
	return tableOf(stayHeader, rows, func(i int) string {
		came, age, county, grown := time.Date(2026, 1, 1, 0, 0, random.IntN(364*86400), 0, time.UTC), random.IntN(90), 'a'+random.IntN(3), ","
		if age >= 18 {
			grown = fmt.Sprintf("%d,%s", random.IntN(age-15), []string{"no", "yes"}[min(1, random.IntN(age/15+1))])
		}
		left := came.Add(time.Duration(30+random.IntN(571)) * time.Minute)
		return fmt.Sprintf("%s,%s,%d,%s,%c,%[5]c%d,%d", came.Format(time.DateTime), left.Format(time.DateTime), age, grown, county, random.IntN(2), i/2)
	})
}

// isPossible tests stayRules on a written row, without the code that reads rules.
func isPossible(row []string) bool {
	age, _ := strconv.Atoi(row[2])
	years, _ := strconv.Atoi(row[3])
	lacks := func(a, b int) bool { return row[a] == "" || row[b] == "" }
	return (lacks(0, 1) || row[1] >= row[0]) && (lacks(2, 3) || years <= age-16) && (lacks(2, 2) || age >= 18 || row[3]+row[4] == "") && (lacks(5, 6) || row[6][:1] == row[5])
}

func schemaOf(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := ParseSchema([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func reloaded(t *testing.T, release *Release) *Release {
	path := filepath.Join(t.TempDir(), "r.moraine")
	if err := release.Save(ToFile(path)); err != nil {
		t.Fatal(err)
	}
	loaded, err := LoadRelease(path)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestNoSyntheticRowBreaksARule(t *testing.T) {
	t.Parallel()
	complete, open := schemaOf(t, stayColumns+stayRules), schemaOf(t, "columns: [{name: came}, {name: left}, {name: age}, {name: years}, {name: married}, {name: county}, {name: town}]\n"+stayRules)
	for name, options := range map[string]Options{
		"nothing but noise": {Schema: complete, Epsilon: "0.001", Unit: "row"},
		"a tiny model":      {Schema: complete, Epsilon: "3", Delta: "1e-9", MaxCells: 1000, Unit: "row", Certify: true},
		"people":            {Schema: complete, Epsilon: "1", User: "id", MaxRowsPerUser: 2, Sealed: true},
		"discovery":         {Schema: open, Epsilon: "30", Delta: "1e-9", MaxCells: 3000, Unit: "row"},
	} {
		release, err := fitText(t, stays(2000), options)
		if err != nil {
			t.Fatal(name, err)
		}
		if rows := sampled(t, reloaded(t, release), 20_000); slices.ContainsFunc(rows, func(row []string) bool { return !isPossible(row) }) {
			t.Errorf("%s: %.4f of the rows are possible", name, shareOf(rows, isPossible))
		}
	}
	if _, err := fitText(t, stays(10), Options{Schema: complete, Epsilon: "1", Method: Tree}); !errors.Is(err, ErrOption) {
		t.Errorf("a tree with rules: %v", err)
	}
}

// Dropping the rows that break the rule would make the median stay days. The limit is over ten deviations.
func TestARuleKeepsTheMedianStay(t *testing.T) {
	inBothForms(t, func(t *testing.T, options Options) {
		options.Schema, options.Unit = schemaOf(t, stayColumns[:strings.Index(stayColumns, "  - {name: age")]+stayMinutes+"rules: [left >= came]"), "row"
		if options.Delta != "" { // naming a time must not undo the duration
			options.Outcomes = []string{"came", "left"}
		}
		rows := synthetic(t, FromReader("stays.csv", strings.NewReader(stays(20_000))), options)
		minutes := numbersIn(rows, 2)
		came, _ := time.Parse(time.DateTime, rows[0][0])
		left, _ := time.Parse(time.DateTime, rows[0][1])
		if math.Abs(left.Sub(came).Minutes()-minutes[0]) > 0.501 {
			t.Errorf("the minutes of %v are not computed from it", rows[0])
		}
		slices.Sort(minutes)
		if t.Logf("the median stay is %v minutes", minutes[len(rows)/2]); math.Abs(minutes[len(rows)/2]/315-1) > 0.1 || minutes[0] < 0 {
			t.Errorf("it should be 315, and the shortest is %v", minutes[0])
		}
		if mean := stat.Mean(minutes, nil); math.Abs(mean/315-1) > 0.15 { // two stays of a year would do that
			t.Errorf("the mean stay is %.0f minutes", mean)
		}
	})
}

// brokenStays each break the rule of their place, and the last breaks two.
var brokenStays = []string{"2026-05-02,2026-05-01,30,1,no,a,a0,new\n", "2026-05-01,2026-05-01,30,15,no,a,a0,new\n", "2026-05-01,2026-05-01,17,,yes,a,a0,new\n", "2026-05-02,2026-05-01,30,1,no,a,b0,new\n"}

func TestRealRowsThatBreakRulesAreCountedAndStopARun(t *testing.T) {
	table := stays(50) + strings.Join(brokenStays, "")
	for _, columns := range []string{stayColumns, "columns: [{name: came}, {name: left}, {name: age, type: integer}, {name: years}, {name: married}, {name: county}, {name: town}]\n"} {
		schema := schemaOf(t, columns+stayRules)
		report, err := Check(t.Context(), FromReader("t.csv", strings.NewReader(table)), CheckOptions{Schema: schema})
		if err != nil || !errors.Is(report.Stop, ErrDropped) {
			t.Fatal(report, err)
		}
		for i, want := range []int64{2, 1, 1, 1} {
			if got := report.Rules[i]; got.Broken.Count != want || !got.Pending && got.Broken.FirstLine != int64(52+i) {
				t.Errorf("got %+v, want %d", got, want)
			}
		}
		tape := privacytest.Record(nil)
		if _, err := tryFit(t, table, Options{Schema: schema, Epsilon: "1", Delta: "1e-9", Unit: "row"}, tape, noFault); !errors.Is(err, ErrDropped) || !tape.IsBlank() {
			t.Errorf("got %v", err)
		}
	}
}

func TestRulesThatDoNotSuitUntypedColumnsCostNothing(t *testing.T) {
	for condition, want := range map[string]string{"town > 1": "has no order", "age < came": "a date is compared with a number", "age > 5000": "against rule 1"} {
		tape, options := privacytest.Record(nil), Options{Schema: schemaOf(t, "columns: [{name: came}, {name: age}, {name: town}]\nrules: ["+condition+"]"), Epsilon: "1", Delta: "1e-9", Unit: "row"}
		if _, err := tryFit(t, stays(50), options, tape, noFault); err == nil || !strings.Contains(err.Error(), want) || !tape.IsBlank() {
			t.Errorf("%s: got %v", condition, err)
		}
	}
}

func TestTheTrialOfRulesStopsNoGoodTable(t *testing.T) {
	for name, table := range map[string]string{
		"an odd date":  tableOf("a,b", 200, func(int) string { return "2026-03-01 10:00:00,2026-03-01 11:00:00" }) + "2026-03-01,25/03/2026\n",
		"microseconds": tableOf("a,b", 200, func(i int) string { return fmt.Sprintf("17%014d,17%014d", i, i+1) }),
	} {
		keys := map[string]string{"microseconds": ", min: 0"}[name]
		report, err := Check(t.Context(), FromReader("t.csv", strings.NewReader(table)), CheckOptions{Schema: schemaOf(t, "columns: [{name: a"+keys+"}, {name: b}]\nrules: [b > a]")})
		if err != nil || report.Stop != nil || report.Rules[0].Untried != (keys != "") {
			t.Errorf("%s: %v, %+v", name, err, report)
		}
	}
}

func TestClampedCellsNeitherHideABadRuleNorBreakAGoodOne(t *testing.T) {
	table := tableOf("micros,low,high,start,end", 200, func(i int) string {
		if i%50 == 0 {
			return fmt.Sprintf("17%014d,-1,-1,2026-03-01,9999-12-31", i)
		}
		return fmt.Sprintf("17%014d,1,2,2026-03-01,2026-04-01", i)
	})
	const columns = "columns: [{name: micros}, {name: low, min: 0}, {name: high, min: 0}, {name: start}, {name: end}]\n"
	for rule, stops := range map[string]bool{"low > high": true, "start >= end": true, "low <= high": false, "start < end": false} {
		by := schemaOf(t, columns+"rules: [micros > 0, micros > 1600000000000000, "+rule+"]")
		report, err := Check(t.Context(), FromReader("t.csv", strings.NewReader(table)), CheckOptions{Schema: by})
		if err != nil || errors.Is(report.Stop, ErrDropped) != stops || !report.Rules[1].Untried || report.Rules[1].Broken.Count != 0 {
			t.Errorf("%s: %v, %+v", rule, err, report)
		}
	}
}

func TestReplayWithRules(t *testing.T) { inBothModes(t, testReplayWithRules) }

func testReplayWithRules(t *testing.T, sealed bool) {
	table, schema := stays(300), schemaOf(t, stayColumns+stayMinutes+stayRules)
	open := schemaOf(t, "columns: [{name: age, type: integer}, {name: years}, {name: married}]\nrules: [years <= age - 16, {if: age < 18, then: married <> 'yes'}]")
	const outlier = "2026-01-01,2027-01-02,100,80,no,c,c1,new\n"
	for name, c := range map[string]struct {
		added   string
		options Options
	}{
		"an outlier":   {outlier, Options{Schema: schema, Epsilon: "30", Delta: "1e-9", Unit: "row", Certify: true}},
		"a broken row": {brokenStays[3], Options{Schema: schema, Epsilon: "3", Unit: "row"}},
		"a person":     {strings.Join(brokenStays, outlier), Options{Schema: schema, Epsilon: "3", User: "id", MaxRowsPerUser: 2}},
		"discovery":    {brokenStays[2], Options{Schema: open, Epsilon: "200", Delta: "1e-9", Unit: "row"}},
	} {
		c.options.Sealed, c.options.MaxCells = sealed, 1000
		if err := replay(t, table, table+c.added, c.options, noFault); err != nil {
			t.Errorf("with %s: %v", name, err)
		}
	}
	if err := replay(t, table, table+outlier, Options{Schema: schema, Epsilon: "3", Unit: "row", Sealed: sealed, MaxCells: 1000}, halfNoise); !errors.Is(err, privacytest.ErrLoss) {
		t.Errorf("with half the noise: got %v", err)
	}
}

func TestEvalNamesTheRulesThatAreBroken(t *testing.T) {
	real := stays(2000)
	for schema, declared := range map[string]bool{stayColumns: false, stayColumns + stayRules: true} {
		made := FromReader("made.csv", bytes.NewBufferString(stays(1800)+strings.Repeat(brokenStays[0], 200)))
		e, err := Evaluate(t.Context(), FromReader("real.csv", strings.NewReader(real)), made, EvaluateOptions{Schema: schemaOf(t, schema)})
		if err != nil {
			t.Fatal(err)
		}
		if len(e.Rules) != 1 || !strings.HasPrefix(e.Rules[0].Rule, "left >") || e.Rules[0].Declared != declared || math.Abs(e.Rules[0].Synthetic-0.1) > 1e-3 {
			t.Errorf("got %+v", e.Rules)
		}
	}
}
