package moraine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// These tests hold the defaults to what a steward who reads no warning needs.

func tableOf(header string, rows int, row func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range rows {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

func fitText(t *testing.T, text string, options Options) (*Release, error) {
	return Fit(t.Context(), FromReader("table.csv", strings.NewReader(text)), options)
}

// allOf returns a release's file, and the owner's notes.
func allOf(t *testing.T, text string, options Options) (release *Release, file, notes string) {
	t.Helper()
	options.Notes = func(note Note) { notes += note.Message + "\n" }
	release, err := fitText(t, text, options)
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	release.Save(ToWriter(&saved))
	return release, saved.String(), notes
}

func TestThresholdsGetLittleOfALargeDelta(t *testing.T) {
	table := tableOf("kind", 2000, func(i int) string { return []string{"a", "b"}[i%2] })
	for method, want := range map[Method]Delta{Tree: "1e-12", Marginals: "1e-4"} {
		release, _, _ := allOf(t, table, Options{Epsilon: "5", Delta: "1e-4", Method: method})
		if s := release.Summary(); s.Discovery.Delta != "1e-12" || exactly(s.Delta) != exactly(want) {
			t.Errorf("%s spent δ = %s, and %s on values", method, s.Delta, s.Discovery.Delta)
		}
	}
}

func exactly(d Delta) (value float64) {
	fmt.Sscan(string(d), &value)
	return value
}

func TestABusyPersonIsNotNamed(t *testing.T) {
	for _, column := range []string{"full_name", "Surname", "who"} {
		table := tableOf(column+",treatment", 4400, func(i int) string {
			if i >= 4000 {
				return "Rare Person,dialysis"
			}
			return fmt.Sprintf("Person %c%c%c,checkup", 'a'+i/2%26, 'a'+i/52%26, 'a'+i/1352)
		})
		release, file, notes := allOf(t, table, Options{Epsilon: "10", Delta: "1e-9"})
		if !slices.Equal(release.Schema().Columns(), []string{"treatment"}) || strings.Contains(file, "Rare") || strings.Contains(file, `"`+column+`"`) {
			t.Errorf("%s: the release has %.600s", column, file)
		}
		if !strings.Contains(notes, `"`+column+`" is left out`) {
			t.Errorf("%s: the owner was told %q", column, notes)
		}
	}
}

func TestFormulasAreNotDiscovered(t *testing.T) {
	values := []string{"=SUM(B1:B9)", "+ve", "-1", "none of them", "@cmd"}
	release, file, _ := allOf(t, tableOf("result,=A1", 5000, func(i int) string { return values[i%5] + ",yes" }), Options{Epsilon: "10", Delta: "1e-9"})
	if !strings.Contains(file, `["+ve","-1","none of them"]`) || len(release.Schema().Columns()) != 1 {
		t.Errorf("the release has %.900s", file)
	}
}

func TestRepeatedIDsStopARun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	busyAfter := func(format string, rows int) func(int) string {
		return func(i int) string { return fmt.Sprintf(format, min(i, rows)) }
	}
	for _, c := range []struct {
		name  string
		rows  int
		cell  func(i int) string
		flags string // that the stop prints, if there is one
	}{
		{"rider_id", 2500, busyAfter("%d", 2000), "--user rider_id --max-rows-per-user 1."},
		{"label", 30_500, busyAfter("r%d", 30_000), "--user label "},
		{"rider id", 120_500, busyAfter("%d", 120_000), "--user 'rider id' "},
		{"patient", 2000, func(i int) string { return fmt.Sprint(i / 4) }, "--max-rows-per-user 5."},
		{"day", 2000, func(i int) string { return fmt.Sprintf("%02d-May-14", 1+i%28) }, ""},
		{"group_id", 2000, func(i int) string { return fmt.Sprint(i % 2) }, ""},
		{"member", 2000, func(i int) string { return []string{"yes", "no", "lapsed"}[i%3] }, ""},
		{"user_id", 20_000, func(int) string { return fmt.Sprint(random.IntN(1e6)) }, ""},
	} {
		table := tableOf("a,"+c.name, c.rows, func(i int) string { return "1," + c.cell(i) })
		options := Options{Schema: mustSchema(t, twoBits[0]), Epsilon: "1"}
		_, err := fitText(t, table, options)
		checkup, _ := Check(t.Context(), FromReader("t", strings.NewReader(table)), CheckOptions{Schema: options.Schema})
		if stops := c.flags != ""; errors.Is(err, ErrRepeatedID) != stops || errors.Is(checkup.Stop, ErrRepeatedID) != stops || !strings.Contains(fmt.Sprint(err), c.flags) {
			t.Errorf("%s: got %v, and from Check %v", c.name, err, checkup.Stop)
		}
		for _, wayOn := range []Options{{Unit: "row"}, {Sealed: true}, {User: c.name, MaxRowsPerUser: 1}} {
			wayOn.Schema, wayOn.Epsilon = options.Schema, "1"
			if _, err := fitText(t, table, wayOn); err != nil {
				t.Errorf("%s, with %+v: %v", c.name, wayOn, err)
			}
		}
	}
}

func TestAStrayQuoteStopsARun(t *testing.T) {
	options := Options{Schema: mustSchema(t, twoBits[0]), Epsilon: "1"}
	stray := tableOf("a,note", 10_000, func(i int) string { return "1," + map[int]string{500: `"Bud`, 9500: `pipe of 12"`}[i] })
	if _, err := fitText(t, stray, options); !errors.Is(err, ErrDropped) || !strings.Contains(err.Error(), "line 502") {
		t.Errorf("got %v", err)
	}
	if _, err := fitText(t, tableOf("a,note", 100, func(int) string { return "1,\"one line\nand another\nand a last\"" }), options); err != nil {
		t.Errorf("line breaks in cells gave %v", err)
	}
}

func TestLinesInACellAreNoPeopleUnderSeal(t *testing.T) {
	comment := tableOf("", 500, func(i int) string { return fmt.Sprintf("forged%d,1,", i) })
	table := "id,a,note\nann,0,\"" + comment + "\"\nbob,0,\"never closed\ncy,0,\ndi,0,\", and so on\"\n"
	release, _, _ := allOf(t, table, Options{Schema: mustSchema(t, twoBits[0]), Epsilon: "1000", Sealed: true, User: "id", MaxRowsPerUser: 1})
	inches, _, _ := allOf(t, "note,a,height\n\""+comment+"bye\",1,5'11\"\n", Options{Schema: mustSchema(t, twoBits[0]), Epsilon: "1000", Sealed: true})
	if rows := inches.Summary().EstimatedRows; rows != 1 {
		t.Errorf("a bare quote after a long cell gave %d rows", rows)
	}
	if rows := release.Summary().EstimatedRows; rows != 3 { // the noise is zero but for a chance under e^-100
		t.Errorf("got %d rows", rows)
	}
}

func TestATitleOrARowIsNoHeader(t *testing.T) {
	numbers := tableOf("", 50, func(i int) string { return fmt.Sprintf("%d,%d", i, 2*i) })[1:]
	for _, top := range []string{"Secret title,\nage,income\n", ",Secret title\nage,income\n", "Secret,title\nage,income\n", "Secret Person,\n"} {
		if _, err := fitText(t, top+numbers, Options{Epsilon: "1", Delta: "1e-9"}); !strings.Contains(fmt.Sprint(err), "--header-line") {
			t.Errorf("%q: got %v", top, err)
		}
	}
	table := tableOf("Secret Person,,nurse", 50, func(i int) string { return fmt.Sprintf("Other %c,%d,cook", 'a'+i%26, i) })
	if _, err := fitText(t, table, Options{Epsilon: "1", Delta: "1e-9"}); !strings.Contains(fmt.Sprint(err), "--header-line") {
		t.Errorf("a first row with an empty cell gave %v", err)
	}
}

func TestManyColumnsShareTheAllowanceForMissingCells(t *testing.T) {
	const columns, rows = 40, 4000
	var names []string
	for j := range columns {
		names = append(names, fmt.Sprint("c", string(rune('a'+j%26)), string(rune('a'+j/26))))
	}
	table := tableOf(strings.Join(names, ","), rows, func(i int) string {
		cells := slices.Repeat([]string{"1"}, 400)
		cells[i%400] = ""
		return strings.Join(cells[:columns], ",")
	})
	// At this ε the ten empty cells of a column are lost in the noise, which is still under 1% of the rows.
	release, _, _ := allOf(t, table, Options{Epsilon: "40", Delta: "1e-9", Method: Tree})
	schema, _ := release.Schema().MarshalJSON()
	if nullable := bytes.Count(schema, []byte(`"nullable":true`)); nullable < columns-3 {
		t.Errorf("only %d columns keep their rows", nullable)
	}
}

func TestTheTrueCountStopsARun(t *testing.T) {
	table := tableOf("a", 77, func(int) string { return "1" })
	options := Options{Schema: mustSchema(t, twoBits[0]), Epsilon: "1", Rows: 77}
	if _, err := fitText(t, table, options); !errors.Is(err, ErrTrueCount) {
		t.Errorf("got %v", err)
	}
	options.PublicCount = true
	if _, err := fitText(t, table, options); err != nil {
		t.Error(err)
	}
}

func TestNoReleaseIsLostAndRowsMatchTheirs(t *testing.T) {
	const runs = 6
	folder, options := t.TempDir(), membersOptions(t, Tree)
	rowsPath := filepath.Join(folder, "out.csv")
	results := make([]*Result, runs)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() {
			results[i], _ = Synthesize(t.Context(), FromFile("testdata/members.csv"), Outputs{Rows: ToFile(rowsPath)}, options)
		})
	}
	all.Wait()
	seeds := map[uint64]bool{}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.moraine"))
	for _, path := range paths {
		if release, err := LoadRelease(path); err == nil {
			seeds[release.Summary().Seed] = true
		}
	}
	for _, result := range results {
		if result == nil || !seeds[result.Release.Summary().Seed] || result.Replaced && string(result.KeptEpsilon) != fmt.Sprint(len(result.Kept)) {
			t.Fatalf("got %+v, beside %v", result, paths)
		}
	}
	last, _ := LoadRelease(filepath.Join(folder, "out.moraine"))
	var want bytes.Buffer
	last.Sample(t.Context(), ToWriter(&want), SampleOptions{Seed: new(last.Summary().Seed)})
	if got, _ := os.ReadFile(rowsPath); !bytes.Equal(got, want.Bytes()) || len(paths) != runs {
		t.Errorf("the rows are not those of the release, among %v", paths)
	}
}

func TestAFewRowsDecideNothingInADraft(t *testing.T) {
	draft := func(extra string) (keys, whole string) {
		table := tableOf("income,day", 5000, func(i int) string { return fmt.Sprintf("%d,%d-03-04", i%900*100, 2010+i%5) }) + extra
		yaml, err := DraftSchema(t.Context(), FromReader("t.csv", strings.NewReader(table)), DraftOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(yaml)) {
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				keys += line
			}
		}
		return keys, string(yaml)
	}
	want, _ := draft("") // rows at the top move the twentieth a little, here past a round number
	for _, extra := range []string{"87000000.25,1901-01-01 10:00:00.5\n", "-5,\n", ",2099-01-01\n"} {
		if got, whole := draft(strings.Repeat(extra, 19)); strings.ReplaceAll(got, "100000", "90000") != want || !strings.Contains(whole, "CHECK: a few values lie outside") {
			t.Errorf("19 rows of %q give\n%s", extra, whole)
		}
		if got, _ := draft(strings.Repeat(extra, 20)); got == want {
			t.Errorf("20 rows of %q change nothing", extra)
		}
	}
}

func TestRowsThatFailLeaveTheEarlierPairAsItWas(t *testing.T) {
	folder, options := t.TempDir(), membersOptions(t, Tree)
	outputs := Outputs{Rows: ToFile(filepath.Join(folder, "out.csv"))}
	first, err := Synthesize(t.Context(), FromFile("testdata/members.csv"), outputs, options)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Rows, options.Progress = 10_000_000, func(p Progress) {
		if p.Stage == Writing {
			cancel()
		}
	}
	second, err := Synthesize(ctx, FromFile("testdata/members.csv"), outputs, options)
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), second.ReleasePath) {
		t.Fatalf("got %v", err)
	}
	for _, result := range []*Result{first, second} {
		if saved, err := LoadRelease(result.ReleasePath); err != nil || saved.Summary().Seed != result.Release.Summary().Seed {
			t.Errorf("%s is not the release that was paid for: %v", result.ReleasePath, err)
		}
	}
}
