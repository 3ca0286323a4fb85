package moraine

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/sensitive"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
	"github.com/moraine/moraine/internal/testkit/enginetest"
)

func inEngine(table string, open sql.Opener) Source { return Source(sensitive.InEngine(table, open)) }

// canary is in some cells of every text column, and may never leave the engine.
const canary = "CANARY-4711"

// messyTable has ties, clusters, holes and cells that do not suit their columns.
func messyTable(rows int) []enginetest.Column {
	random := rand.New(rand.NewPCG(4, 4))
	columns := []enginetest.Column{{Name: "amount"}, {Name: "big"}, {Name: "it's \"odd\" `x` ${y};--"}, {Name: "plan"}, {Name: "seen"}, {Name: "user_id"}, {Name: "x"}}
	for i := range rows {
		group := random.IntN(3)
		row := []any{fmt.Sprintf("%.2f", 40*random.ExpFloat64()), int64(random.Uint64()) >> (20 * group), int32(20 + 15*group + random.IntN(9)),
			[]string{"lo", "HI ", "rare"}[group], enginetest.ZonedMicros(1767225600e6 + random.Int64N(1e13)/1e8*1e8), fmt.Sprint("u", random.IntN(1+i/4)),
			[]float64{41.5, -3 + random.NormFloat64()/100, 60 * random.NormFloat64()}[group]}
		if j := random.IntN(20 * len(row)); j < len(row) {
			row[j] = []any{nil, []any{canary + fmt.Sprint(i), int64(math.MinInt64), int32(999), canary + fmt.Sprint(i), nil, canary, math.NaN()}[j]}[i%2]
		}
		for j := range columns {
			columns[j].Values = append(columns[j].Values, row[j])
		}
	}
	return columns
}

var engineColumns = []string{
	"{name: x, type: number, min: -90, max: 90, nullable: true}",
	"{name: seen, type: datetime, min: 2026-01-01, max: 2026-04-01, nullable: true}",
	"{name: plan, type: category, values: [lo, hi], other: other}",
	"{name: \"it's \\\"odd\\\" `x` ${y};--\", type: integer, min: 0, max: 110}",
	"{name: amount, type: number, min: 0, max: 500, decimals: 2}",
	"{name: big, type: integer, min: -9223372036854775808, max: 9223372036854775807, nullable: true}",
}

// fitAndNote returns the release's bytes, and the owner's notes without their lines and advice.
func fitAndNote(t *testing.T, source Source, options Options, tape *privacytest.Tape) (release *Release, file []byte, notes []Note) {
	options.Notes = func(note Note) {
		if !strings.Contains(note.Kind, "id") && note.Kind != "unheld_value" && note.Kind != "no_answer_code" { // those differ in an engine
			notes = append(notes, Note{Kind: note.Kind, Column: note.Column, Count: note.Count})
		}
	}
	release, err := fitSeeded(t, tape.On(sensitive.Input(source), tape), options)
	var saved bytes.Buffer
	if err != nil || release.Save(ToWriter(&saved)) != nil {
		t.Fatal(err)
	}
	return release, saved.Bytes(), notes
}

// Each run in memory is replayed in the engine, which must give every exact count that the
// noise was added to. So this cannot fail by chance.
func TestEnginesCountAsMemoryDoes(t *testing.T) {
	of := func(places ...int) *Schema {
		var columns []string
		for _, j := range places {
			columns = append(columns, engineColumns[j])
		}
		return mustSchema(t, columns...)
	}
	complete := mustSchema(t, "{name: x, type: number, min: -90, max: 90}", engineColumns[3])
	// A tree takes at most 8 statements, 1 for zeros, and 1 for the weekdays and hours of any times. Marginals take 2 to read, 4 for the columns and 1 a round, and the zoom 1 a round.
	cases := []struct {
		name       string
		options    Options
		statements int
	}{
		{"a tree of one column", Options{Schema: of(5), Epsilon: "5"}, 5 + 1},
		{"a tree of two", Options{Schema: of(0, 1), Epsilon: "1", Sealed: true}, 5 + 2},
		{"a tree of all", Options{Schema: of(0, 1, 2, 3, 4, 5), Method: Tree, Epsilon: "30"}, 8 + 2},
		{"a tree of people", Options{Schema: of(0, 2, 4), Epsilon: "20", User: "user_id", MaxRowsPerUser: 3}, 8 + 1},
		{"a shifted privtree", Options{Schema: of(0, 2, 3, 5), Method: PrivTree, Shift: true, Epsilon: "1000"}, 4},
		{"marginals", Options{Schema: of(0, 2, 3, 5), Method: Marginals, Epsilon: "3", Delta: "1e-9", Certify: true}, 2 + 4 + 16 + 2},
		{"chebyshev moments", Options{Schema: complete, Method: Moments, Target: Distance{Name: W1}, Epsilon: "1", Delta: "1e-9"}, 4},
		{"wavelets", Options{Schema: complete, Method: Moments, Target: Distance{Name: Sliced}, Epsilon: "0.3", Delta: "1e-9"}, 4 + 12},
		{"discovery", Options{Method: PrivTree, Epsilon: "40", Delta: "1e-15", User: "user_id", MaxRowsPerUser: 2}, 4 + 3 + 4*6},
	}
	enginetest.Each(t, messyTable(12_000), func(t *testing.T, table enginetest.Table) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				c.options.AllowDropped = true
				if c.options.User == "" {
					c.options.Unit = "row"
				}
				recorded, meter := privacytest.Record(curator.ExactNoise()), new(meter)
				release, want, wantNotes := fitAndNote(t, FromFile(table.File), c.options, recorded)
				replayed := recorded.Replay()
				_, got, notes := fitAndNote(t, inEngine(table.Name, meter.Watch(table.Open)), c.options, replayed)
				if _, err := replayed.CompareSame(); err != nil || !bytes.Equal(got, want) || !reflect.DeepEqual(notes, wantNotes) {
					t.Errorf("%v; the releases are equal: %v; notes %v, want %v", err, bytes.Equal(got, want), notes, wantNotes)
				}
				if t.Logf("%d statements, %d rows back, %d charges", meter.Statements, meter.Rows, len(release.release.Spending)); meter.Statements > c.statements {
					t.Errorf("that is over %d statements", c.statements)
				}
				if strings.Contains(meter.Sent.String(), canary) {
					t.Error("a cell was sent back in a statement")
				}
			})
		}
		checkLogs(t)
	})
}

// An engine's logarithm may differ from Go's in its last digit, and so move a row on the very edge
// of a bin, or a scatter's line by one. That happens to about one value in 10^12.
func TestEnginesCountViewsAsMemoryDoes(t *testing.T) {
	columns := columnsIn(trips(700) + "2026-06-01,,0,,200,,7,0,7,0,new\n2026-12-31,2026-01-01,10,-10,0,900,0,7,0,7,new\n")
	enginetest.Each(t, columns, func(t *testing.T, table enginetest.Table) {
		options, recorded := tripOptions(t, ""), privacytest.Record(curator.ExactNoise())
		release, want, _ := fitAndNote(t, FromFile(table.File), options, recorded)
		askedEverything(t)(release)
		replayed := recorded.Replay()
		_, got, _ := fitAndNote(t, inEngine(table.Name, table.Open), options, replayed)
		if _, err := replayed.CompareSame(); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%v; the releases are equal: %v", err, bytes.Equal(got, want))
		}
	})
}

// The texts have from one row to seven, so some lie on each side of both caps.
func TestEnginesKeepTheSameTextsOutOfView(t *testing.T) {
	towns := slices.Repeat([]string{"common"}, 600)
	for rows := 1; rows <= 7; rows++ {
		towns = append(towns, slices.Repeat([]string{fmt.Sprint("town ", rows)}, rows)...)
	}
	columns := columnsIn(tableOf("id,town", len(towns), func(i int) string { return fmt.Sprint("u", i, ",", towns[i]) }))
	enginetest.Each(t, columns, func(t *testing.T, table enginetest.Table) {
		for limit := 1; limit <= 3; limit += 2 {
			options := Options{Schema: mustSchema(t, "{name: town, type: category}"), Epsilon: "100", Delta: "1e-15", User: "id", MaxRowsPerUser: limit}
			recorded := privacytest.Record(curator.ExactNoise())
			_, want, _ := fitAndNote(t, FromFile(table.File), options, recorded)
			replayed := recorded.Replay()
			_, got, _ := fitAndNote(t, inEngine(table.Name, table.Open), options, replayed)
			if _, err := replayed.CompareSame(); err != nil || !bytes.Equal(got, want) {
				t.Errorf("with a cap of %d: %v; the releases are equal: %v", limit, err, bytes.Equal(got, want))
			}
		}
	})
}

func TestEnginesKeepRulesAsMemoryDoes(t *testing.T) {
	open := "columns: [{name: age, type: integer}, {name: years}, {name: county}, {name: town}]\nrules: [years <= age - 16, \"town NOT IN ('b0', 'it''s')\", county <> town]"
	scattered := "  - age NOT IN (1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21)\n"
	enginetest.Each(t, columnsIn(stays(700)+strings.Join(brokenStays, "")), func(t *testing.T, table enginetest.Table) {
		for _, options := range []Options{
			{Schema: schemaOf(t, stayColumns+stayMinutes+stayRules+scattered), Epsilon: "3", User: "id", MaxRowsPerUser: 1},
			{Schema: schemaOf(t, open), Epsilon: "100", Delta: "1e-15", Unit: "row"},
		} {
			options.AllowDropped, options.MaxCells = true, 1000
			recorded := privacytest.Record(curator.ExactNoise())
			_, want, wantNotes := fitAndNote(t, FromFile(table.File), options, recorded)
			replayed := recorded.Replay()
			_, got, notes := fitAndNote(t, inEngine(table.Name, table.Open), options, replayed)
			_, err := replayed.CompareSame()
			if err != nil || !bytes.Equal(got, want) || !reflect.DeepEqual(notes, wantNotes) || !slices.ContainsFunc(notes, func(n Note) bool { return n.Kind == "broken_rule" }) {
				t.Errorf("%v; the releases are equal: %v; notes %v, want %v", err, bytes.Equal(got, want), notes, wantNotes)
			}
		}
	})
}

func columnsIn(table string) (columns []enginetest.Column) {
	records, _ := csv.NewReader(strings.NewReader(table)).ReadAll()
	for j, name := range records[0] {
		columns = append(columns, columnOf(name, len(records)-1, func(i int) any { return records[i+1][j] }))
	}
	slices.SortFunc(columns, func(a, b enginetest.Column) int { return strings.Compare(a.Name, b.Name) })
	return columns
}

func checkLogs(t *testing.T) {
	logs, _ := filepath.Glob(filepath.Join(os.Getenv("MORAINE_TEST_LOGS"), "*.log"))
	for _, path := range logs {
		if text, err := os.ReadFile(path); err != nil || bytes.Contains(text, []byte(canary)) {
			t.Errorf("%s holds a cell, or cannot be read: %v", path, err)
		}
	}
	if len(logs) < 2 {
		t.Errorf("the engines' logs are missing: %q", logs)
	}
}

// With ten times the rows and a tenth of ε, the model is about as large. So must be what comes back,
// even with a column whose every value is distinct. The margin is many deviations wide.
func TestEnginesReturnNoMoreForMoreRows(t *testing.T) {
	for _, size := range []struct {
		rows    int
		epsilon Epsilon
	}{{20_000, "0.2"}, {200_000, "0.02"}} {
		columns := messyTable(size.rows)
		for i := range columns[5].Values {
			columns[5].Values[i] = fmt.Sprint("u", i)
		}
		enginetest.Each(t, columns, func(t *testing.T, table enginetest.Table) {
			meter := new(meter)
			s := mustSchema(t, engineColumns[0], engineColumns[5], "{name: user_id, type: category}")
			release := mustFit(t, inEngine(table.Name, meter.Watch(table.Open)), Options{Schema: s, Epsilon: size.epsilon, Delta: "1e-9", Sealed: true})
			if t.Logf("%d rows back of %d", meter.Rows, size.rows); meter.Rows > 5000 || len(release.Summary().Columns) != 2 {
				t.Errorf("that is too many, or the columns are %q", release.Summary().Columns)
			}
		})
	}
}

func TestEnginesReleaseATableWithoutUsableRows(t *testing.T) {
	enginetest.Each(t, []enginetest.Column{{Name: "a", Values: []any{nil}}, {Name: "b", Values: []any{"x"}}, {Name: "c", Values: []any{1.5}}}, func(t *testing.T, table enginetest.Table) {
		constant := []string{"{name: a, type: integer, min: 1, max: 1}", "{name: b, type: category, values: [x]}"}
		for _, options := range []Options{{Schema: mustSchema(t, constant...)}, {Schema: mustSchema(t, constant[0], "{name: c, type: number, min: 0, max: 9}"), Method: Marginals}} {
			options.Epsilon, options.Sealed = "1", true
			recorded := privacytest.Record(curator.ExactNoise())
			fitAndNote(t, FromFile(table.File), options, recorded)
			replayed := recorded.Replay()
			fitAndNote(t, inEngine(table.Name, table.Open), options, replayed)
			if _, err := replayed.CompareSame(); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestEnginesCheckAsMemoryDoes(t *testing.T) {
	enginetest.Each(t, messyTable(2000), func(t *testing.T, table enginetest.Table) {
		options, source := CheckOptions{Schema: mustSchema(t, engineColumns...), User: "user_id"}, inEngine(table.Name, table.Open)
		want, _ := Check(t.Context(), FromFile(table.File), options)
		got, err := Check(t.Context(), source, options)
		if err != nil {
			t.Fatal(err)
		}
		for j := range want.Columns {
			c := &want.Columns[j]
			c.Missing.FirstLine, c.Rounded.FirstLine, c.Clamped.FirstLine, c.Pooled.FirstLine, c.Unreadable.FirstLine = 0, 0, 0, 0, 0
		}
		if got.Rows != want.Rows || got.LeftOut != want.LeftOut || got.Users != want.Users || !reflect.DeepEqual(got.Columns, want.Columns) || !reflect.DeepEqual(got.Caps, want.Caps) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		misread := mustSchema(t, "{name: plan, type: integer, min: 0, max: 9}")
		if _, err := Fit(t.Context(), source, Options{Schema: misread, Epsilon: "1", Unit: "row"}); !errors.Is(err, ErrDropped) {
			t.Errorf("a column of text as numbers: %v", err)
		}
	})
}

func TestEnginesRefuseWhatTheyCannotCountBeforeConnecting(t *testing.T) {
	source := inEngine("trips", func(context.Context, ...string) (sql.Session, error) { return nil, errors.New("it connected") })
	points := mustSchema(t, "{name: x, type: number, min: 0, max: 1}", "{name: y, type: number, min: 0, max: 1}")
	for _, options := range []Options{{Method: PMM}, {Method: PrunedPMM}, {Certify: true}, {HeaderLine: 2},
		{Method: Moments, Target: Distance{Name: ReLU}}, {Method: Moments, Target: Distance{Name: Gaussian}}} {
		options.Schema, options.Epsilon, options.Delta = points, "1", "1e-9"
		if _, err := Fit(t.Context(), source, options); !errors.Is(err, ErrOption) || !strings.Contains(err.Error(), "engine") {
			t.Errorf("%+v: %v", options, err)
		}
	}
	if name := sensitive.InEngine("s3a://key:se/cret@bucket/trips", nil).Name(); name != "s3a://bucket/trips" {
		t.Errorf("messages would call the table %s", name)
	}
	if _, err := DraftSchema(t.Context(), source, DraftOptions{}); !errors.Is(err, ErrOption) {
		t.Errorf("a draft: %v", err)
	}
}

func TestEnginesReleaseLinkedTables(t *testing.T) {
	columns := []enginetest.Column{{Name: "customer_id"}, {Name: "day"}, {Name: "order"}, {Name: "product_id"}}
	for i := range int64(900) {
		for j, value := range []any{fmt.Sprint(canary, i/3%25), 10 + i%3*7, i / 3, i % 50} {
			columns[j].Values = append(columns[j].Values, value)
		}
	}
	for i := range 20 { // guests, who have no key, must not hide the repeats
		for j, value := range []any{fmt.Sprint(canary, "guest", i), int64(10), nil, int64(i)} {
			columns[j].Values = append(columns[j].Values, value)
		}
	}
	options := Options{Epsilon: "1000", Schema: mustParse(t, `tables:
- {name: orders, key: order, from: lines}
- {name: lines, parent: orders, max_rows: 5, order: day, columns: [{name: day, type: integer, min: 0, max: 30}]}`)}
	enginetest.Each(t, columns, func(t *testing.T, table enginetest.Table) {
		source, options := Source(sensitive.InEngine(table.Name, table.Open).At(table.Address, table.Name)), options
		if _, err := Fit(t.Context(), source, options); !errors.Is(err, ErrRepeatedID) || !strings.Contains(err.Error(), "300 cells hold only 25 values") {
			t.Errorf("a customer has many orders: %v", err)
		}
		options.Unit = "user"
		release, err := Fit(t.Context(), source, options)
		if err != nil {
			t.Fatal(err)
		}
		days := map[string]int{}
		for _, row := range rowsOf(t, release, SampleOptions{}) {
			days[row[0]]++
		}
		if min(days["10"], days["17"], days["24"]) < 270 {
			t.Errorf("the days are %v, and should be 10, 17 and 24 for each of 300 orders", days)
		}
	})
}
