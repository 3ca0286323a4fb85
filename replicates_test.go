package moraine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// replicatesOf returns each one's rows, less its number.
func replicatesOf(t *testing.T, r *Release, options SampleOptions) (tables [][][]string) {
	t.Helper()
	if header, err := r.Header(options); err != nil || header[0] != "replicate" {
		t.Fatalf("the header is %q: %v", header, err)
	}
	tables = make([][][]string, options.Replicates)
	for _, row := range rowsOf(t, r, options) {
		tables[number(row[0])-1] = append(tables[number(row[0])-1], row[1:])
	}
	return tables
}

func TestEveryMethodHasReplicates(t *testing.T) {
	t.Parallel()
	schema, rows := cubeTable(t, 2, 400)
	all := []Options{{Method: Moments, Delta: "1e-9", Target: Distance{Name: Polynomial}}, {Method: PrivTree, Shift: true}, {Method: Marginals, Delta: "1e-9", Certify: true}}
	for _, method := range methodsForAnyColumn() {
		all = append(all, Options{Method: method})
	}
	for _, options := range all {
		options.Schema, options.Epsilon = schema, "5"
		tables := replicatesOf(t, reloaded(t, mustFit(t, FromRows(schema.Columns(), rows), options)), SampleOptions{Replicates: 2, Rows: 50})
		if len(tables[0]) != 50 || len(tables[1]) != 50 || fmt.Sprint(tables[0]) == fmt.Sprint(tables[1]) {
			t.Errorf("%s: got %v", options.Method, tables)
		}
	}
}

// Each bound is on the root mean square of 40 replicates, and is over six standard errors from what is expected.
func TestReplicatesSpreadAsSamplingAndNoiseDo(t *testing.T) {
	t.Parallel()
	text := tableOf("a,who", 10_000, func(i int) string { return fmt.Sprintf("%s,%d", []string{"x", "y"}[i%2], i) })
	spread := func(options Options) float64 {
		options.Schema = mustSchema(t, "{name: a, values: [x, y]}")
		r, err := fitText(t, text, options)
		if err != nil {
			t.Fatal(err)
		}
		isX, squares := func(row []string) bool { return row[0] == "x" }, 0.0
		own := shareOf(ownRows(t, r), isX)
		for _, rows := range replicatesOf(t, r, SampleOptions{Replicates: 40}) {
			squares += math.Pow(shareOf(rows, isX)-own, 2) / 40
		}
		return math.Sqrt(squares)
	}
	const ofSampling = 0.005
	if got := spread(Options{Epsilon: "100"}); got < 0.4*ofSampling || got > 1.8*ofSampling {
		t.Errorf("without noise, the spread is %v", got)
	}
	if got := spread(Options{Epsilon: "1", User: "who", MaxRowsPerUser: 400}); got < 2*ofSampling {
		t.Errorf("under the noise of a large cap, the spread is only %v", got)
	}
}

func TestReplicatesKeepRulesAndConditions(t *testing.T) {
	t.Parallel()
	r, err := fitText(t, stays(1500), Options{Schema: schemaOf(t, stayColumns+stayMinutes+stayRules), Epsilon: "3", User: "id", MaxRowsPerUser: 2})
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range replicatesOf(t, r, SampleOptions{Replicates: 2, Rows: 300, Where: "age < 50"}) {
		if len(rows) != 300 || slices.ContainsFunc(rows, func(row []string) bool { return !isPossible(row) || number(row[2]) >= 50 }) {
			t.Errorf("got %v", rows)
		}
	}
	if err := r.Sample(t.Context(), ToWriter(new(strings.Builder)), SampleOptions{Replicates: MaxReplicates + 1}); !errors.Is(err, ErrOption) {
		t.Errorf("too many: got %v", err)
	}
}

func TestOnlyAReleaseWithoutItsSettingsWarns(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]int{"format-1/marginals": 1, "format-1/tree": 0} {
		r, err := LoadRelease("testdata/" + path + ".moraine")
		if err != nil {
			t.Fatal(err)
		}
		warnings := 0
		if tables := replicatesOf(t, r, SampleOptions{Replicates: 1, Rows: 9, Warn: func(Warning) { warnings++ }}); len(tables[0]) != 9 || warnings != want {
			t.Errorf("%s: %d rows, and %d warnings", path, len(tables[0]), warnings)
		}
	}
}
