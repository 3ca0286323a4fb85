package moraine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/privacytest"
)

// neighboursByUser returns pairs of tables that differ by one person. The others are
// over the cap too, so that a new person could disturb which of their rows are kept.
func neighboursByUser() map[string][2]string {
	var others []string
	for i := range 300 {
		others = append(others, fmt.Sprintf("u%d,%d.5,lo,%d,2021-03-%02d,7,2026-05-01 10:%02d:00\n", i%40, i%50, 30+i%9, 1+i%28, i%60))
	}
	pairs := map[string][2]string{}
	for name, row := range map[string]func(i int) string{
		"equal rows":         func(int) string { return "new,41.5,hi,33,2021-03-04,7,2026-05-01\n" },
		"scattered rows":     func(i int) string { return fmt.Sprintf("new,%d,hi,%d,2022-01-01,%d,2026-07-01\n", 3*i-80, i, i) },
		"cells of two lines": func(i int) string { return fmt.Sprintf("new,\"1\nvisit %d\",1,hi,5,,1,2026-07-01\n", i) },
		"some unreadable, and spaced ids": func(i int) string {
			return fmt.Sprintf("%s,1,hi,%s,,1,2026-07-01\n", []string{" new", "new\u00a0", `"new"`, ""}[i%4], []string{"x", "5", "6"}[i%3])
		},
	} {
		var larger strings.Builder
		larger.WriteString(replayHeader)
		for i, other := range others {
			if i%6 == 0 {
				larger.WriteString(row(i / 6))
			}
			larger.WriteString(other)
		}
		pairs[name] = [2]string{replayHeader + strings.Join(others, ""), larger.String()}
	}
	pairs["the only person"] = [2]string{replayHeader, replayHeader + strings.Repeat(others[0], 50)}
	return pairs
}

func TestReplayOnWholeUsers(t *testing.T) { inBothModes(t, testReplayOnWholeUsers) }

func testReplayOnWholeUsers(t *testing.T, sealed bool) {
	for _, options := range everyMechanism() {
		options.User, options.MaxRowsPerUser, options.MaxCells, options.Epsilon = "id", 3, 1000, "7"
		options.Sealed, options.AllowDropped = sealed, true // some new people have many unreadable rows
		if options.Schema = replaySchema(t, options, 3); options.Method == Moments {
			options.Epsilon = "2" // its grids grow with ε
		}
		for name, pair := range neighboursByUser() {
			if testing.Short() && name != "scattered rows" {
				continue
			}
			if err := replay(t, pair[len(name)%2], pair[1-len(name)%2], options, noFault); err != nil {
				t.Errorf("%s (δ %q), with %s: %v", options.Method, options.Delta, name, err)
			}
		}
		// With equal rows the loss is the whole charge, so too little noise must show.
		pair := neighboursByUser()["the only person"]
		if err := replay(t, pair[0], pair[1], options, halfNoise); !errors.Is(err, privacytest.ErrLoss) {
			t.Errorf("%s with half the noise: got %v", options.Method, err)
		}
		twoIDs := pair[1] + strings.ReplaceAll(strings.TrimPrefix(pair[1], replayHeader), "u0", "v0")
		if err := replay(t, pair[0], twoIDs, options, noFault); !errors.Is(err, privacytest.ErrSensitivity) {
			t.Errorf("%s with twice the cap: got %v", options.Method, err)
		}
	}
}

func TestCheckShowsWhatEachCapKeeps(t *testing.T) {
	var rows [][]string
	for person, size := range []int{1, 2, 4} {
		rows = append(rows, slices.Repeat([][]string{{fmt.Sprint("p", person), "1"}}, size)...)
	}
	rows = append(rows, []string{"", "1"}, []string{"None", "1"}, []string{"p9", "x"})
	got, err := Check(t.Context(), FromRows([]string{"Person ID", "a"}, rows), CheckOptions{Schema: mustSchema(t, twoBits[0]), User: "person_id"})
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Notes) != 2 || got.Notes[0].Kind != "no_user" || got.Notes[0].Count != 2 {
		t.Errorf("notes: %+v", got.Notes)
	}
	want := Checkup{Rows: 7, LeftOut: 3, Notes: got.Notes, Users: 3, Caps: []Cap{
		{MaxRowsPerUser: 1, RowsKept: 3, UsersCut: 2}, {MaxRowsPerUser: 2, RowsKept: 5, UsersCut: 1}, {MaxRowsPerUser: 3, RowsKept: 6, UsersCut: 1}, {MaxRowsPerUser: 5, RowsKept: 7}},
		Columns: []ColumnCheckup{{Name: "a", ReadAs: "integer from 0 to 1", Kept: 9, Unreadable: Cells{Count: 1, FirstLine: 11}}}, Stop: got.Stop}
	if !reflect.DeepEqual(*got, want) || !errors.Is(got.Stop, ErrDropped) {
		t.Errorf("got %+v", *got)
	}
}

func TestWhichIDsAreTheSame(t *testing.T) {
	rows := [][]string{{"\x8d\x82", "1"}, {"\x8f\x82", "1"}, {"Ren\xe9", "1"}, {"René", "1"}, {"12", "1"}, {"12.00", "1"}, {"12.5", "1"}, {"12,0", "1"}, {"-7", "1"}, {"-7.0", "1"}}
	if got, err := Check(t.Context(), FromRows([]string{"id", "a"}, rows), CheckOptions{Schema: mustSchema(t, twoBits[0]), User: "id"}); err != nil || got.Users != 4 || !strings.Contains(fmt.Sprint(got.Stop), "--encoding") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRepeatedIDsAreNoticed(t *testing.T) {
	for _, c := range []struct {
		name, format string
		distinct     int
		warned       bool
	}{
		{"user_id", "%d", 50, true}, {"customerId", "%d", 3, true}, {"E-mail", "a%d", 199, true}, {"storm", "Amy-%d", 30, true},
		{"contact", "a%d@example.org", 30, true}, {"user_id", "%d", 200, false}, {"paid", "%d", 50, false}, {"valid", "%d", 2, false},
		{"quarter", "Q%d", 4, false}, {"note", "row %d", 50, false}, {"at", "2026-01-01T10:%02d", 50, false},
	} {
		var rows [][]string
		for i := range 200 {
			rows = append(rows, []string{"1", fmt.Sprintf(c.format, i%c.distinct)})
		}
		for _, sealed := range []bool{false, true} {
			warned := false
			mustFit(t, FromRows([]string{"a", c.name}, rows), Options{Schema: mustSchema(t, twoBits[0]), Epsilon: "1", Sealed: sealed, Unit: "row",
				Notes: func(note Note) { warned = note.Kind == "repeated_id" && note.Column == c.name }})
			if warned != (c.warned && !sealed) {
				t.Errorf("%+v, sealed %v: warned %v", c, sealed, warned)
			}
		}
	}
}
