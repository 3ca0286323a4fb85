package table

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/schema"
)

func parseSchema(t *testing.T, columns string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse([]byte("columns: [" + columns + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCodesSurvivePacking(t *testing.T) {
	s := parseSchema(t, `{name: a, type: integer, min: 0, max: 255, nullable: true}, {name: b, type: category, values: [x]},
		{name: c, type: integer, min: -9223372036854775808, max: 9223372036854775807}`)
	random, table := rand.New(rand.NewPCG(1, 2)), New(s)
	var all []uint64
	for table.Rows() < 2*PageRows+5 {
		var batch []uint64
		for range random.IntN(40_000) {
			batch = append(batch, random.Uint64N(257), 0, random.Uint64())
		}
		if err := table.Append(batch); err != nil {
			t.Fatal(err)
		}
		all = append(all, batch...)
	}
	page := make([]uint64, PageRows)
	table.Columns[0].Read(page, PageRows)
	for i, want := range all {
		row := i / 3
		if got := table.Columns[i%3].At(uint32(row)); got != want || i%3 == 0 && row/PageRows == 1 && page[row%PageRows] != want {
			t.Fatalf("row %d, column %d: got %d, want %d", row, i%3, got, want)
		}
	}
}

// tallyOf reads records given as "cell,cell" with their numbers of repeats.
func tallyOf(t *testing.T, records []string, repeats ...int) *Tally {
	s := parseSchema(t, "{name: age, type: integer, min: 0, max: 110}, {name: pay, type: number, min: 0, max: 9, nullable: true}")
	text := FromStrings([]string{"age", "pay"}, func(yield func([]string, error) bool) {
		for i, record := range records {
			for range repeats[i] {
				yield(strings.Split(record, ";"), nil)
			}
		}
	})
	_, tally, err := text.Code(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return tally
}

func TestNotes(t *testing.T) {
	var got []string
	for _, note := range tallyOf(t, []string{"30;", "200;1", ";1", "30", "30;1,5", ";"}, 2000, 3, 1, 2, 1, 9).Notes() {
		got = append(got, note.Problem+": "+note.Outcome)
	}
	want := []string{
		"2 of 2,007 rows are longer or shorter than the header (first on line 2006): left out",
		`column "age": 1 of 2,005 values is missing (first on line 2005): rows left out`,
		`column "age": 3 of 2,005 values are out of bounds (first on line 2002): clamped`,
		`column "pay": 1 of 2,005 values is not numeric (first on line 2008): read as missing`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestScreen(t *testing.T) {
	for _, c := range []struct {
		good, bad   string
		goods, bads int
		want        string
	}{
		{"30;1", "x;1", 95, 5, ""},
		{"30;1", "x;1", 94, 6, "6 rows would be left out"},
		{"30;1", "30", 94, 6, "longer or shorter"},
		{"30;1", "30;1,5", 50, 50, ""},
		{"30;1", "30;1,5", 49, 51, "decimal commas"},
		{"30;", "30;1,5", 900, 100, "decimal commas"},
		{"30;", "30;oops", 999, 1, ""},
		{"", "", 0, 0, ""},
	} {
		err := tallyOf(t, []string{c.good, c.bad}, c.goods, c.bads).Screen()
		if errors.Is(err, ErrDropped) != (c.want != "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
