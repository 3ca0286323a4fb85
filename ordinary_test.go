package moraine

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/moraine/moraine/internal/sensitive"
)

// routes returns the options for a table without a schema, and with its unedited draft.
func routes(t *testing.T, source func() Source, epsilon Epsilon) map[string]Options {
	t.Helper()
	draft, err := DraftSchema(t.Context(), source(), DraftOptions{})
	if err != nil {
		t.Fatal(err)
	}
	reviewed := mustParse(t, strings.Replace(string(draft), "reviewed: false", "reviewed: true", 1))
	return map[string]Options{"bare": {Epsilon: epsilon, Delta: "1e-9", Unit: "row"}, "draft": {Epsilon: epsilon, Delta: "1e-9", Unit: "row", Schema: reviewed}}
}

func seeded(t *testing.T, source Source, options Options) *Release {
	t.Helper()
	r, err := fitSeeded(t, sensitive.Input(source), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func textSource(text string) func() Source {
	return func() Source { return FromReader("table.csv", strings.NewReader(text)) }
}

func TestOrdinaryColumnsComeOutAsTheyWentIn(t *testing.T) {
	t.Parallel()
	day := func(i int) time.Time { return time.Date(2019, 1, 1+i%700, 0, 0, 0, 0, time.UTC) }
	cycle := func(cells ...string) func(int) string { return func(i int) string { return cells[i%len(cells)] } }
	for name, c := range map[string]struct {
		cell func(i int) string
		want map[string]float64 // the share of the cells that match each pattern
	}{
		"thousands":      {cycle(`"1,234.50"`, "401.25", `"52,300"`, "7.75"), map[string]float64{`1234\.50`: 0.25, `52300\.00`: 0.25, "": 0}},
		"currency":       {cycle(`"$1,234.50"`, "$12.25"), map[string]float64{`1234\.50`: 0.5, `12\.25`: 0.5}},
		"percent":        {cycle("12%", "30 %"), map[string]float64{"12": 0.5, "30": 0.5}},
		"packed":         {func(i int) string { return day(i).Format("20060102") }, map[string]float64{`20(18|19|20|21)(0[1-9]|1[0-2])([0-2]\d|3[01])`: 1}},
		"of a package":   {func(i int) string { return day(i).Format("02Jan2006") }, map[string]float64{`20(19|20)-\d\d-\d\d`: 1}},
		"spelled out":    {func(i int) string { return day(i).Format(`"Monday, January 2, 2006"`) }, map[string]float64{`20(19|20)-\d\d-\d\d`: 1}},
		"months":         {cycle("2026-03", "2025-11"), map[string]float64{"2026-03": 0.5, "2025-11": 0.5}},
		"times of day":   {func(i int) string { return fmt.Sprintf("08:%02d", i%60) }, map[string]float64{`08:\d\d`: 1}},
		"midnight":       {func(i int) string { return day(i).Format(time.DateTime) }, map[string]float64{`20(19|20)-\d\d-\d\d 00:00:00`: 1}},
		"few fractions":  {func(i int) string { return fmt.Sprint(float64(20+i%61) + 0.5*float64(1-min(1, i%40))) }, map[string]float64{`\d+`: 1}},
		"errors":         {func(i int) string { return map[bool]string{true: "#DIV/0!", false: fmt.Sprint(i%997, ".25")}[i%20 < 3] }, map[string]float64{"": 0.15, `[\d.]+`: 0.85}},
		"no answer":      {func(i int) string { return map[bool]string{true: "N", false: fmt.Sprint(20 + i%61)}[i%20 < 3] }, map[string]float64{"": 0.15, `\d+`: 0.85}},
		"cases":          {cycle("Paris", "PARIS", "Paris", "Rome"), map[string]float64{"Paris": 0.75, "Rome": 0.25}},
		"Namibia":        {cycle("NA", "DE", "FR", ""), map[string]float64{"NA": 0.25, "": 0.25}},
		"words and code": {cycle("1", "2", "X"), map[string]float64{"X": 0.33, "1": 0.33}},
	} {
		source := textSource(tableOf("x,k", 2400, func(i int) string { return c.cell(i) + ",k1" }))
		for route, options := range routes(t, source, "500") {
			options.Unit = "" // none of them may be taken for an id
			rows := ownRows(t, seeded(t, source(), options))
			for pattern, want := range c.want {
				whole := regexp.MustCompile("^(" + pattern + ")$")
				if got := shareOf(rows, func(row []string) bool { return whole.MatchString(row[0]) }); math.Abs(got-want) > 0.03 {
					t.Errorf("%s, %s: %.2f of the cells match %q, not %v; the first are %v", name, route, got, pattern, want, rows[:4])
				}
			}
		}
	}
}

func TestScalesFlagsAndCodesKeepToTheirValues(t *testing.T) {
	t.Parallel()
	text := tableOf("score,flag,year,sex", 6000, func(i int) string { return fmt.Sprintf("%d,%d,%d,%c", 1+i%10, i/7%2, 1984+i/3%5, "FM"[i/11%2]) })
	for route, options := range routes(t, textSource(text), "1") {
		r := seeded(t, textSource(text)(), options)
		var got []string
		for _, column := range r.release.Schema.Columns {
			got = append(got, fmt.Sprintf("%s-%s", column.Append(nil, 0), column.Append(nil, column.Top)))
		}
		if want := []string{"1-10", "0-1", "1984-1988", "F-M"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v", route, got)
		}
	}
}

func TestAThinTailOfDatesMakesNoPile(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 5))
	text := tableOf("born"+strings.Repeat(",c%d", 20), 7000, func(int) string {
		return time.Date(2005, 1, 1-int(60*365*(1-math.Sqrt(random.Float64()))), 0, 0, 0, 0, time.UTC).Format(time.DateOnly) + strings.Repeat(",1", 20)
	})
	for i := range 20 {
		text = strings.Replace(text, "c%d", fmt.Sprintf("%c", 'a'+i), 1)
	}
	clamped := int64(0)
	_, err := fitSeeded(t, sensitive.Input(textSource(text)()), Options{Epsilon: "1", Delta: "1e-9", Notes: func(n Note) {
		if n.Kind == "clamped" && n.Column == "born" {
			clamped = n.Count
		}
	}})
	if err != nil || clamped > 140 {
		t.Errorf("%d of 7,000 were clamped: %v", clamped, err)
	}
}

func TestCodesForNoAnswerAreDraftedAndNamed(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"-99", "9999"} {
		source := textSource(tableOf("age,k", 2000, func(i int) string {
			return map[bool]string{true: code, false: fmt.Sprint(20 + i%61)}[i%10 == 0] + ",k1"
		}))
		both := routes(t, source, "500")
		if got := shareOf(ownRows(t, seeded(t, source(), both["draft"])), func(row []string) bool { return row[0] == "" }); math.Abs(got-0.1) > 0.02 {
			t.Errorf("%s: %v are missing", code, got)
		}
		checkup, err := Check(t.Context(), source(), CheckOptions{Epsilon: "500"})
		if err != nil || !strings.Contains(fmt.Sprint(checkup.Notes), "`missing: [...]`") || !strings.HasPrefix(checkup.Columns[0].Likely, "integer from ") {
			t.Errorf("%s: got %+v, %v", code, checkup, err)
		}
	}
}

func TestAMarkThatCouldMeanTwoThingsStops(t *testing.T) {
	t.Parallel()
	source := textSource(tableOf("pay,k", 500, func(i int) string { return fmt.Sprintf(`"%d,%03d",k1`, 50+i%100, i) }))
	for route, options := range routes(t, source, "1") {
		if _, err := Fit(t.Context(), source(), options); !errors.Is(err, ErrDropped) || !strings.Contains(err.Error(), "thousands_mark") {
			t.Errorf("%s: got %v", route, err)
		}
	}
}

func TestNumbersWithASignOrUnitAreNotBlankedInSilence(t *testing.T) {
	t.Parallel()
	for qualifier, rare := range map[string]string{"<": "<0.5", "lbs": "180 lbs"} {
		source := textSource(tableOf("result,k", 2000, func(i int) string {
			return map[bool]string{true: rare, false: fmt.Sprint(1+i%90, ".5")}[i%8 == 0] + ",k1"
		}))
		for route, options := range routes(t, source, "500") {
			if _, err := Fit(t.Context(), source(), options); !errors.Is(err, ErrDropped) || !strings.Contains(err.Error(), fmt.Sprintf("such as %q", qualifier)) {
				t.Errorf("%s, %s: got %v", rare, route, err)
			}
			options.AllowDropped = true
			seeded(t, source(), options)
		}
	}
	// With a δ, and no rule to want numbers, the last of these is a category, and loses nothing.
	ruled := schemaOf(t, "columns: [{name: kids}, {name: age}]\nrules: [kids <= age]")
	for i, c := range []struct {
		lowest  int
		options Options
	}{{10, Options{Delta: "1e-9"}}, {0, Options{}}, {0, Options{Delta: "1e-9", Schema: ruled}}, {0, Options{Delta: "1e-9"}}} {
		source := textSource(tableOf("kids,age", 2000, func(i int) string {
			return map[bool]string{true: fmt.Sprint(c.lowest+5, "+"), false: fmt.Sprint(c.lowest + i%5 + i/1990*12)}[i%24 == 0] + fmt.Sprint(",", 20+i%60)
		}))
		c.options.Epsilon = "500"
		if _, err := Fit(t.Context(), source(), c.options); errors.Is(err, ErrDropped) != (i < 3) {
			t.Errorf("case %d: got %v", i, err)
		}
		c.options.AllowDropped = true
		seeded(t, source(), c.options)
	}
	weights := textSource(tableOf("weight,k", 2000, func(i int) string { return fmt.Sprint(50+i%60, " kg,k1") }))
	checkup, err := Check(t.Context(), weights(), CheckOptions{Epsilon: "500"})
	if err != nil || checkup.Stop != nil || !slices.ContainsFunc(checkup.Notes, func(n Note) bool { return n.Kind == "qualified_numbers" }) {
		t.Errorf("all in one unit: got %+v, %v", checkup, err)
	}
}

func TestPhoneNumbersWithAPlusLookLikeIDs(t *testing.T) {
	t.Parallel()
	source := textSource(tableOf("line,k", 500, func(i int) string { return fmt.Sprintf("+447700%06d,k1", 1999*i) }))
	checkup, err := Check(t.Context(), source(), CheckOptions{})
	if err != nil || !slices.ContainsFunc(checkup.Notes, func(n Note) bool { return n.Kind == "id_like" }) {
		t.Errorf("got %+v, %v", checkup, err)
	}
}

// One person wrote nearly all the rows, each with a text of its own. The cap leaves a column of common values.
func TestTextsThatRepeatOnceCappedAreReleased(t *testing.T) {
	t.Parallel()
	text := tableOf("who,note", 6400, func(i int) string {
		return map[bool]string{true: fmt.Sprint("u", i, ",fine"), false: fmt.Sprint("robot,ticket ", i)}[i < 400]
	})
	r := seeded(t, textSource(text)(), Options{Epsilon: "500", Delta: "1e-9", User: "who", MaxRowsPerUser: 1})
	if got := columnsOf(t, r)["note"]; !strings.Contains(got, "values:[fine]") {
		t.Errorf("got %s", got)
	}
}

func TestHeadersWithoutASchema(t *testing.T) {
	t.Parallel()
	body := func(separator string) string {
		return tableOf(strings.Join([]string{"dead", "ICD10", "age"}, separator), 300, func(i int) string {
			return strings.Join([]string{[]string{"alive", "dead"}[i%2], "J45", fmt.Sprint(i % 50)}, separator)
		})
	}
	for _, c := range []struct {
		text string
		drop []string
		want string
	}{
		{body(","), nil, "[dead ICD10 age]"}, {body(","), []string{"icd10"}, "[dead age]"}, {body(","), []string{"height"}, `no column "height" to drop`},
		{strings.Replace(body(","), "dead,ICD10,age", "dead,J45,refused", 1), nil, "no header"},
		{"female,ill,wife of the mayor\n" + strings.Repeat("female,ill,\nmale,well,NA\n", 99), nil, "no header"},
		{strings.Replace(body(","), "dead", "__index_level_0__", 1), nil, "[ICD10 age]"}, {strings.Replace(body(","), "dead", "Unnamed: 0", 1), nil, "[ICD10 age]"},
		{"Register\n" + body(","), nil, "--header-line"}, {"Register\n" + body(";"), nil, "--header-line"},
		{strings.Replace(body(","), "ICD10", "age", 1), nil, `the column "age" twice`}, {strings.Replace(body(","), "ICD10", "dead", 1), []string{"dead"}, "[age]"},
	} {
		r, err := Fit(t.Context(), textSource(c.text)(), Options{Epsilon: "500", Delta: "1e-9", Drop: c.drop})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(r.Summary().Columns)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.30q less %v: got %s", c.text, c.drop, got)
		}
	}
}

func TestTextIsUTF8UnlessItsEncodingIsNamed(t *testing.T) {
	t.Parallel()
	for name, word := range map[string]string{"windows-1251": "Москва", "windows-1250": "Łódź", "shift_jis": "表ソ"} {
		encoding, _ := htmlindex.Get(name)
		text, _ := encoding.NewEncoder().String(tableOf("town,n", 300, func(i int) string { return fmt.Sprint(word, ",", i%9) }))
		named := func() Source { return textSource(text)().Encoded(name) }
		for route, options := range routes(t, named, "500") {
			if got := shareOf(ownRows(t, seeded(t, named(), options)), func(row []string) bool { return row[0] == word }); got < 0.9 {
				t.Errorf("%s, %s: %v are right", name, route, got)
			}
			if _, err := Fit(t.Context(), textSource(text)(), options); !strings.Contains(fmt.Sprint(err), "--encoding windows-1252") {
				t.Errorf("%s, %s, unnamed: got %v", name, route, err)
			}
		}
		if _, err := DraftSchema(t.Context(), textSource(text)(), DraftOptions{}); !strings.Contains(fmt.Sprint(err), "--encoding") {
			t.Errorf("%s, a draft: got %v", name, err)
		}
	}
}

func TestATypedFileKeepsItsTypes(t *testing.T) {
	t.Parallel()
	type row struct {
		Whole  float64
		Packed int64
		Digits string
		Flag   bool
		Day    int32     `parquet:"Day,date"`
		Seen   time.Time `parquet:"Seen,timestamp(microsecond)"`
	}
	var file bytes.Buffer
	var rows []row
	for i := range 900 {
		rows = append(rows, row{float64(i % 70), int64(20190101 + i%28), fmt.Sprint(10 + i%60), i == 0, int32(18000 + i%99), time.Date(2020, 1, 1+i%300, 0, 0, 0, 0, time.UTC)})
	}
	if err := parquet.Write(&file, rows); err != nil {
		t.Fatal(err)
	}
	typesIn := func(content []byte) (types []string) {
		opened, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			t.Fatal(err)
		}
		for _, field := range opened.Schema().Fields() {
			types = append(types, field.Name()+" "+field.Type().String())
		}
		slices.Sort(types)
		return types
	}
	source := func() Source { return FromReader("table.parquet", bytes.NewReader(file.Bytes())) }
	for route, options := range routes(t, source, "500") {
		r, path := seeded(t, source(), options), filepath.Join(t.TempDir(), "out.parquet")
		if err := r.Sample(t.Context(), ToFile(path), SampleOptions{}); err != nil {
			t.Fatal(err)
		}
		written, _ := os.ReadFile(path)
		if got, want := typesIn(written), typesIn(file.Bytes()); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", route, got, want)
		}
		if slices.ContainsFunc(ownRows(t, r), func(row []string) bool { return row[5] != "" && !strings.HasSuffix(row[5], " 00:00:00Z") }) {
			t.Errorf("%s: a time is not at midnight", route)
		}
	}
}

func TestARoundNumberIsNotTakenForTheEndOfAScale(t *testing.T) {
	t.Parallel()
	text := tableOf("hours", 20_000, func(i int) string {
		return fmt.Sprint(map[bool]int{true: 61 + i/50%38, false: 10 * (1 + i%6)}[i%50 == 0])
	})
	r, err := fitSeeded(t, sensitive.Input(textSource(text)()), Options{Epsilon: "0.5", Delta: "1e-9"})
	if err != nil || r.release.Schema.Columns[0].Top < 98 {
		t.Errorf("got %+v, %v", r.release.Schema.Spec, err)
	}
}

func TestCheckTriesDiscoveryForPeopleOrSaysThatItDidNot(t *testing.T) {
	t.Parallel()
	text := tableOf("who,town,home", 3000, func(i int) string { return fmt.Sprintf("u%d,%s,street %d", i/3, []string{"Bo", "Kenema"}[i%2], i) })
	path, options := filepath.Join(t.TempDir(), "table.csv"), CheckOptions{User: "who", Epsilon: "100"}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Check(t.Context(), FromFile(path), options)
	if err != nil || c.Rows != 3000 || c.Users != 1000 || !strings.HasPrefix(c.Columns[0].Likely, "category of 2") || c.Columns[1].Likely != "left out" ||
		!strings.Contains(fmt.Sprint(c.Notes), "--max-rows-per-user 3") {
		t.Errorf("a file: got %+v, %v", c, err)
	}
	c, err = Check(t.Context(), textSource(text)(), options)
	if err != nil || c.Users != 1000 || c.Columns[0].Likely != "" || !strings.Contains(fmt.Sprint(c.Notes), "not tried") {
		t.Errorf("a stream: got %+v, %v", c, err)
	}
}

func TestATableWithoutRowsStopsBeforeSpending(t *testing.T) {
	t.Parallel()
	for _, s := range []*Schema{nil, mustSchema(t, twoBits...)} {
		_, err := Fit(t.Context(), textSource("a,b\n")(), Options{Schema: s, Epsilon: "1", Delta: "1e-9"})
		if !errors.Is(err, ErrDropped) || !strings.Contains(err.Error(), "no rows") || !strings.Contains(err.Error(), "No budget was spent") {
			t.Errorf("got %v", err)
		}
	}
}

func TestJSONLinesEndedByCRAloneAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	source := FromReader("table.jsonl", strings.NewReader(strings.Repeat(`{"a": 1, "b": 0}`+"\r", 9)))
	if _, err := Fit(t.Context(), source, Options{Schema: mustSchema(t, twoBits...), Epsilon: "1"}); !strings.Contains(fmt.Sprint(err), "CR alone") {
		t.Errorf("got %v", err)
	}
}
