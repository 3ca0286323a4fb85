package owner

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// tallyOf reads records given as "cell,cell" with their numbers of repeats.
func tallyOf(t *testing.T, lines []string, repeats ...int) *rows.Tally {
	s, _ := schema.Parse([]byte("columns: [{name: age, type: integer, min: 0, max: 110}, {name: pay, type: number, min: 0, max: 9, nullable: true}]"))
	stream, _ := records.FromStrings([]string{"age", "pay"}, func(yield func([]string, error) bool) {
		for i, record := range lines {
			for range repeats[i] {
				yield(strings.Split(record, ";"), nil)
			}
		}
	}, records.Request{Schema: s})
	_, tally, err := rows.Read(t.Context(), stream, rows.Room{})
	if err != nil {
		t.Fatal(err)
	}
	return tally
}

func TestNotes(t *testing.T) {
	var got []string
	for _, note := range Notes(tallyOf(t, []string{"30;", "200;1", ";1", "30", "30;1,5", ";"}, 2000, 3, 1, 2, 1, 9)) {
		got = append(got, note.Message)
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
		err := Screen(tallyOf(t, []string{c.good, c.bad}, c.goods, c.bads))
		if errors.Is(err, ErrDropped) != (c.want != "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestOneHiddenRowStopsARun(t *testing.T) {
	err := Screen(&rows.Tally{Records: 1000, Hidden: rows.Finding{Count: 1, FirstLine: 7}})
	if !errors.Is(err, ErrDropped) || !strings.Contains(err.Error(), "line 7") {
		t.Errorf("got %v", err)
	}
}
