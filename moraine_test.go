package moraine

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/method"
)

func mustFit(t *testing.T, source Source, options Options) *Release {
	t.Helper()
	release, err := Fit(t.Context(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func methodsForAnyColumn() []Method {
	return slices.DeleteFunc(slices.Clone(method.Names), func(m Method) bool { return m == Auto || m == Moments })
}

func membersOptions(t *testing.T, method Method) Options {
	t.Helper()
	schema, err := LoadSchema("testdata/members.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return Options{Schema: schema, Epsilon: "1", Method: method}
}

func TestASavedReleaseRepeatsItsRowsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, method := range methodsForAnyColumn() {
		path, options := filepath.Join(t.TempDir(), "out.csv"), membersOptions(t, method)
		options.Rows = 40_000
		runtime.GOMAXPROCS(4)
		result, err := Synthesize(t.Context(), FromFile("testdata/members.csv"), Outputs{Rows: ToFile(path)}, options)
		if err != nil {
			t.Fatal(err)
		}
		written, _ := os.ReadFile(path)
		loaded, err := LoadRelease(result.ReleasePath)
		if err != nil {
			t.Fatal(err)
		}
		summary := loaded.Summary()
		if !reflect.DeepEqual(summary, result.Release.Summary()) {
			t.Errorf("%s: the summary changed to %+v", method, summary)
		}
		runtime.GOMAXPROCS(1)
		want, _ := csv.NewReader(bytes.NewReader(written)).ReadAll()
		got := [][]string{loaded.Schema().Columns()}
		for row := range loaded.Rows(t.Context(), SampleOptions{Seed: &summary.Seed}) {
			got = append(got, row)
		}
		if len(got) != 40_001 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the saved release gives other rows", method)
		}

		// The rows are valid under the release's own schema.
		options.Notes = func(note Note) { t.Errorf("%s: reading the output back: %s", method, note.Message) }
		stored, _ := json.Marshal(loaded.Schema())
		if options.Schema, err = ParseSchema(stored); err != nil {
			t.Fatal(err)
		}
		options.Rows = 0
		mustFit(t, FromFile(path), options)
	}
}

func TestTwoFitsDiffer(t *testing.T) {
	fit := func() []byte {
		release := mustFit(t, FromFile("testdata/members.csv"), membersOptions(t, Tree)).release
		release.Seed = 0
		file, _ := release.Encode()
		return file
	}
	if first := fit(); bytes.Equal(first, fit()) {
		t.Error("the noise repeated")
	}
}

func TestErrorsCanBeTold(t *testing.T) {
	good := membersOptions(t, "")
	draft, _ := ParseSchema([]byte("reviewed: false\ncolumns: [{name: a, type: category, values: [x]}]"))
	members, errSource := FromFile("testdata/members.csv"), errors.New("the source failed")
	for _, c := range []struct {
		source  Source
		options Options
		want    error
	}{
		{members, Options{Schema: good.Schema}, ErrOption},
		{members, Options{Epsilon: "1", Sealed: true}, ErrOption},
		{members, Options{Epsilon: "1", Schema: new(Schema)}, ErrOption},
		{members, Options{Schema: good.Schema, Epsilon: "1", Rows: -1}, ErrOption},
		{Source{}, good, ErrOption},
		{members, Options{Schema: draft, Epsilon: "1"}, ErrUnreviewed},
		{FromFile("testdata/absent.csv"), good, os.ErrNotExist},
		{FromRows(good.Schema.Columns(), [][]string{{"x"}}), good, ErrDropped},
		{FromSeq(good.Schema.Columns(), func(yield func([]string, error) bool) { yield(nil, errSource) }), good, errSource},
	} {
		if _, err := Fit(t.Context(), c.source, c.options); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(cancelled, members, good); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := ReadRelease(strings.NewReader("a,b\n")); !errors.Is(err, ErrBadRelease) {
		t.Errorf("got %v", err)
	}
}

func TestProgressPassesThroughTheStages(t *testing.T) {
	options := membersOptions(t, "")
	var stages []Stage
	var last Progress
	options.Progress = func(progress Progress) { stages, last = append(stages, progress.Stage), progress }
	_, err := Synthesize(t.Context(), FromFile("testdata/members.csv"), Outputs{Rows: ToWriter(io.Discard), Release: ToWriter(io.Discard)}, options)
	if stages = slices.Compact(stages); err != nil || !slices.Equal(stages, []Stage{Reading, Fitting, Writing}) || last.Done != last.Total {
		t.Errorf("stages %v, ending at %+v: %v", stages, last, err)
	}
}

func TestWeightsDescribeTheMeasure(t *testing.T) {
	rows := slices.Repeat([][]string{{"10"}, {"10"}, {"10"}, {"90"}}, 500)
	release := mustFit(t, FromRows([]string{"weight"}, rows), Options{Schema: mustSchema(t, "{name: weight, type: integer, min: 0, max: 99}"), Epsilon: "100"})
	var out bytes.Buffer
	if err := release.Weights(t.Context(), ToWriter(&out), SampleOptions{}); err != nil {
		t.Fatal(err)
	}
	records, _ := csv.NewReader(&out).ReadAll()
	if !slices.Equal(records[0], []string{"weight", "_weight", "weight_from", "weight_to"}) {
		t.Fatalf("header %q", records[0])
	}
	var total, mean float64
	for _, record := range records[1:] {
		var cells [4]float64
		for i := range cells {
			cells[i], _ = strconv.ParseFloat(record[i], 64)
		}
		if total, mean = total+cells[1], mean+cells[0]*cells[1]; cells[0] < cells[2] || cells[0] > cells[3] {
			t.Errorf("the point is outside its cell: %q", record)
		}
	}
	if math.Abs(total-1) > 1e-9 || math.Abs(mean-30) > 0.5 {
		t.Errorf("the weights add up to %v, with mean %v", total, mean)
	}
}

// simulated returns a table whose cells come from a function of row and column.
func simulated(t *testing.T, rows, columns int, keys string, cell func(i, j int) string) (Source, *Schema) {
	var specs []string
	for j := range columns {
		specs = append(specs, fmt.Sprintf("{name: c%d, %s}", j, keys))
	}
	schema, table := mustSchema(t, specs...), make([][]string, rows)
	for i := range table {
		for j := range columns {
			table[i] = append(table[i], cell(i, j))
		}
	}
	return FromRows(schema.Columns(), table), schema
}

func sizeOf(t *testing.T, release *Release) int {
	var file bytes.Buffer
	if err := release.Save(ToWriter(&file)); err != nil {
		t.Fatal(err)
	}
	return file.Len()
}

// The noisy count would have to be off by more than ten deviations to fail this.
func TestTooFewRowsAreCalledNoise(t *testing.T) {
	for _, method := range methodsForAnyColumn() {
		for _, c := range []struct{ rows, columns int }{{100, 40}, {5000, 2}} {
			source, schema := simulated(t, c.rows, c.columns, "type: integer, min: 0, max: 9", func(i, j int) string { return strconv.Itoa((i + j) % 10) })
			warnings := mustFit(t, source, Options{Schema: schema, Epsilon: "1", Method: method}).Summary().Warnings
			if warned := len(warnings) == 1 && strings.Contains(warnings[0].Remedy, "fewer columns"); warned != (c.rows == 100) {
				t.Errorf("%s on %+v: warnings %+v", method, c, warnings)
			}
		}
	}
}

func TestModelSizeFollowsTheBudgetNotTheDomainOrTheValues(t *testing.T) {
	var values []string
	for v := range 2000 {
		values = append(values, fmt.Sprint("v", v))
	}
	for _, method := range methodsForAnyColumn() {
		source, schema := simulated(t, 10, 12, "type: category, values: ["+strings.Join(values, ",")+"]", func(i, j int) string { return values[i*j] })
		if size := sizeOf(t, mustFit(t, source, Options{Schema: schema, Epsilon: "1", Method: method})); size > 2<<20 {
			t.Errorf("%s: 2000^12 possible rows take %d bytes", method, size)
		}
		source, schema = simulated(t, 50_000, 3, "type: number, min: 0, max: 8000", func(i, j int) string {
			return fmt.Sprint(float64(i) / []float64{7, 11, 13}[j])
		})
		if size := sizeOf(t, mustFit(t, source, Options{Schema: schema, Epsilon: "0.1", Method: method})); size > 50_000 && method != Marginals || size > 700_000 { // its least cap is 100,000 cells
			t.Errorf("%s: 150,000 distinct values take %d bytes", method, size)
		}
	}
}

func TestSummaryRoundTripsThroughJSON(t *testing.T) {
	options := membersOptions(t, "")
	options.Epsilon = "1.0986122886681098"
	want := mustFit(t, FromFile("testdata/members.csv"), options).Summary()
	data, _ := json.Marshal(want)
	var got Summary
	if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) || got.Epsilon != options.Epsilon {
		t.Errorf("got %+v, %v", got, err)
	}
}
