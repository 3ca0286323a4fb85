package moraine

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const patientColumns = `columns:
  - {name: age, type: integer, min: 0, max: 100}
  - {name: smokes, values: [no, yes]}
  - {name: ill, values: [no, yes]}
  - {name: stays, type: integer, min: 0, max: 500}
  - {name: retired, type: integer, min: 0, max: 100, nullable: true}
  - {name: lat, type: number, min: -90, max: 90}
  - {name: lon, type: number, min: -180, max: 180}
`

// patients have a rare illness that smoking makes likelier, a count that is mostly zero, a rule, and a ring on the map.
func patients(count int, seed uint64) (rows [][]string) {
	random := rand.New(rand.NewPCG(seed, 1))
	for range count {
		age, smokes, ill, stays, retired, angle := random.IntN(90), random.IntN(4)/3, 0, 0, "", 2*math.Pi*random.Float64()
		if random.Float64() < 0.03+0.12*float64(smokes) {
			ill = 1
		}
		if random.IntN(12) == 0 {
			stays = int(math.Exp(random.ExpFloat64() / 2))
		}
		if age > 60 {
			retired = fmt.Sprint(age - random.IntN(20))
		}
		words := []string{"no", "yes"}
		rows = append(rows, []string{fmt.Sprint(age), words[smokes], words[ill], fmt.Sprint(stays), retired, fmt.Sprint(40 + math.Sin(angle)), fmt.Sprint(9 + math.Cos(angle))})
	}
	return rows
}

func mustEvaluate(t *testing.T, header []string, real, synthetic [][]string, options EvaluateOptions) *Evaluation {
	t.Helper()
	e, err := Evaluate(t.Context(), FromRows(header, real), FromRows(header, synthetic), options)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestAFaultIsNeverCalledClose(t *testing.T) {
	t.Parallel()
	schema, real := mustParse(t, patientColumns), patients(8000, 1)
	shuffled := func(column int) func(i int, row []string) {
		return func(i int, row []string) { row[column] = real[(i+1)%len(real)][column] }
	}
	for _, c := range []struct {
		kind, columns, words string
		spoil                func(i int, row []string)
	}{
		{"mean", "stays", "the mean of stays is 0.51, against 0.17", func(_ int, row []string) { row[3] = fmt.Sprint(3 * number(row[3])) }},
		{"bounds", "lat", "of the values of lat are out of bounds", func(i int, row []string) {
			if i%50 == 0 {
				row[5] = "north"
			}
		}},
		{"relation", "smokes ill", "of the relation between smokes and ill is lost", shuffled(1)},
		{"map", "lat lon", "the map of lat and lon", shuffled(6)},
		{"rule", "age retired", "break a rule that the real table keeps", func(i int, row []string) {
			if i%20 == 0 && row[4] != "" {
				row[4] = fmt.Sprint(number(row[0]) + 1)
			}
		}},
	} {
		var synthetic [][]string
		for i, row := range real {
			synthetic = append(synthetic, slices.Clone(row))
			c.spoil(i, synthetic[i])
		}
		e := mustEvaluate(t, schema.Columns(), real, synthetic, EvaluateOptions{Schema: schema})
		if e.Grade == "close" || e.Findings[0].Kind != c.kind || strings.Join(e.Findings[0].Columns, " ") != c.columns || !strings.Contains(e.Verdict, c.words) {
			t.Errorf("%s: got %q, and %v", c.kind, e.Verdict, e.Findings)
		}
	}
}

// Forty claims change their kind, which leaves every column as it was, and misplaces half a percent of the rows.
func TestAFewLargeValuesInTheWrongGroupAreFound(t *testing.T) {
	t.Parallel()
	var real, synthetic [][]string
	for i := range 8000 {
		kind, other, amount := "1", "0", fmt.Sprint(300+i%200)
		if i%4 == 0 {
			kind, other, amount = other, kind, fmt.Sprint(20*i%90_001)
		}
		real = append(real, []string{kind, amount})
		if 4000 <= i && i < 4160 && i%8 < 2 {
			kind = other
		}
		synthetic = append(synthetic, []string{kind, amount})
	}
	for kind, where := range map[string]string{`values: ["0", "1"]`: `"1"`, "type: integer, min: 0, max: 1": "above 0 and at most 1"} {
		schema := mustParse(t, "columns: [{name: kind, "+kind+"}, {name: amount, type: integer, min: 0, max: 100000}]")
		e := mustEvaluate(t, schema.Columns(), real, synthetic, EvaluateOptions{Schema: schema})
		if len(e.Findings) != 1 || e.Findings[0].Kind != "group" || !strings.Contains(e.Verdict, "the mean of amount is 670, against 400, where kind is "+where) {
			t.Errorf("got %q, and %v", e.Verdict, e.Findings)
		}
	}
}

func TestOneValueInAGroupOfZerosIsChance(t *testing.T) {
	t.Parallel()
	schema := mustParse(t, "columns: [{name: kind, values: [common, rare]}, {name: amount, type: integer, min: 0, max: 100000}]")
	real := slices.Concat(slices.Repeat([][]string{{"rare", "0"}}, 40), slices.Repeat([][]string{{"common", "0"}}, 1400), slices.Repeat([][]string{{"common", "2000"}}, 60))
	synthetic := append([][]string{{"rare", "2000"}}, real[1:]...)
	if e := mustEvaluate(t, schema.Columns(), real, synthetic, EvaluateOptions{Schema: schema}); len(e.Findings) > 0 {
		t.Errorf("got %v", e.Findings)
	}
}

func TestAResampleIsClose(t *testing.T) {
	t.Parallel()
	schema, random := mustParse(t, patientColumns), rand.New(rand.NewPCG(2, 2))
	for _, size := range []int{5, 30, 200, 200, 1000, 1000, 6000} {
		real, again := patients(size, random.Uint64()), [][]string(nil)
		for range size {
			again = append(again, real[random.IntN(size)])
		}
		if e := mustEvaluate(t, schema.Columns(), real, again, EvaluateOptions{Schema: schema, Model: "age ~ smokes + stays"}); e.Grade != "close" {
			t.Errorf("%d rows: %s", size, e.Verdict)
		}
		if e := mustEvaluate(t, schema.Columns(), real, again[:1+size/20], EvaluateOptions{Schema: schema}); e.Grade != "close" {
			t.Errorf("a twentieth of %d rows: %s", size, e.Verdict)
		}
	}
}

func TestColumnsWeightsAndModelsWorkedByHand(t *testing.T) {
	t.Parallel()
	schema := mustSchema(t, "{name: x, values: [a, b]}", "{name: y, type: integer, min: 0, max: 10, nullable: true}", "{name: z, values: [no, yes]}")
	header := []string{"x", "y", "z", "w"}
	// The odds of z are 1/2 for a, and 3 for b. The mean of y is 2 for a, and 7 for b.
	real := [][]string{{"a", "1", "no", "1"}, {"a", "2", "no", "1"}, {"a", "3", "yes", "1"}, {"b", "6", "no", "3"}, {"b", "8", "yes", "3"}, {"b", "7", "yes", "0"}, {"b", "", "yes", "1"}}
	near := func(name string, got *float64, want float64) {
		if got == nil || math.Abs(*got-want) > 1e-4 {
			t.Errorf("%s is not %v", name, want)
		}
	}
	e := mustEvaluate(t, header, real, real[:5], EvaluateOptions{Schema: schema, Model: "y ~ x"})
	y := e.Columns[1]
	near("the mean", y.Real.Mean, 4.5)
	near("the median", y.Real.Median, 4.5)
	near("the share missing", &y.Real.Missing, 1.0/7)
	near("the synthetic mean", y.Synthetic.Mean, 4)
	near("the figure mean", e.Mean, 0.5/math.Sqrt(41.5/6))
	near("the slope", new(math.Abs(*e.Model.Coefficients[1].Real)), 5)
	e = mustEvaluate(t, header, real, real, EvaluateOptions{Schema: schema, Model: "z ~ x"})
	near("the log odds ratio", new(math.Abs(*e.Model.Coefficients[1].Synthetic)), math.Log(6))
	e = mustEvaluate(t, header, real, real, EvaluateOptions{Schema: schema, Weight: "w"})
	near("the weighted mean", e.Columns[1].Real.Mean, 48.0/9)
	near("the synthetic mean, without weights", e.Columns[1].Synthetic.Mean, 4.5)
	for _, formula := range []string{"y", "y ~", "y ~ q", "y ~ y", "y + x ~ z", "y ~ x * z"} {
		if _, err := Evaluate(t.Context(), FromRows(header, real), FromRows(header, real), EvaluateOptions{Schema: schema, Model: formula}); !errors.Is(err, ErrOption) {
			t.Errorf("%q: got %v", formula, err)
		}
	}
}

func TestWithAUserChanceIsJudgedByPeople(t *testing.T) {
	t.Parallel()
	schema, random := mustParse(t, patientColumns), rand.New(rand.NewPCG(3, 3))
	people, header := patients(60, 3), append(schema.Columns(), "who")
	var real, again [][]string
	for i, person := range people {
		real = append(real, slices.Repeat([][]string{append(person, fmt.Sprint(i))}, 100)...)
		again = append(again, slices.Repeat([][]string{append(people[random.IntN(len(people))], "")}, 100)...)
	}
	byRows, byPeople := mustEvaluate(t, header, real, again, EvaluateOptions{Schema: schema}), mustEvaluate(t, header, real, again, EvaluateOptions{Schema: schema, User: "who"})
	if byRows.Grade == "close" || byPeople.Grade != "close" {
		t.Errorf("a resample of people is %s by rows, and by people: %s", byRows.Grade, byPeople.Verdict)
	}
}

func TestConstantAndComputedColumnsAreJudged(t *testing.T) {
	t.Parallel()
	schema := mustSchema(t, "{name: a, type: integer, min: 0, max: 100}", "{name: twice, type: integer, computed: a * 2}")
	right, header := []string{"5", "10"}, []string{"a", "twice"}
	real := slices.Repeat([][]string{right}, 1000)
	for want, synthetic := range map[string][][]string{
		"the mean of a is 6.9, against 5":     append(slices.Repeat([][]string{{"100", "200"}}, 20), real[20:]...),
		"the mean of twice is 99, against 10": slices.Repeat([][]string{{"5", "99"}}, 1000),
	} {
		if e := mustEvaluate(t, header, real, synthetic, EvaluateOptions{Schema: schema}); !strings.Contains(e.Verdict, want) {
			t.Errorf("got %q, want %q", e.Verdict, want)
		}
	}
}

// Seen through a schema whose bounds cut off its tail, the real table is just like one that lacks that tail.
func TestRealValuesBeyondTheBoundsAreAFinding(t *testing.T) {
	t.Parallel()
	var real, synthetic [][]string
	for i := range 4000 {
		real = append(real, []string{fmt.Sprint(i%100 - 2)})
		synthetic = append(synthetic, []string{fmt.Sprint(max(0, i%100-2))})
	}
	options := EvaluateOptions{Schema: mustParse(t, "columns: [{name: balance, type: integer, min: 0, max: 100}]")}
	if e := mustEvaluate(t, []string{"balance"}, real, synthetic, options); e.Grade == "close" || !strings.Contains(e.Verdict, "of the real values of balance lie beyond") {
		t.Errorf("got %q", e.Verdict)
	}
	if e := mustEvaluate(t, []string{"balance"}, synthetic, synthetic, options); e.Grade != "close" {
		t.Errorf("within the bounds: got %q", e.Verdict)
	}
}
