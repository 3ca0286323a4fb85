package families

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// viewsOf takes each file's lines, and returns each view's rows as text, with how often each is there.
func viewsOf(t *testing.T, text string, files [][]string, how Joining) ([]map[string]int, error) {
	s, err := schema.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var keyed []*rows.Keyed
	for i, table := range s.Files() {
		stream, err := records.FromStrings(strings.Split(files[i][0], ","), func(yield func([]string, error) bool) {
			for _, line := range files[i][1:] {
				yield(strings.Split(line, ","), nil)
			}
		}, records.Request{Schema: table.File})
		if err != nil {
			t.Fatal(err)
		}
		file, _ := rows.ReadKeyed(t.Context(), stream, rows.Room{})
		keyed = append(keyed, file)
	}
	views, err := Join(s, keyed, how).Views(t.Context())
	var all []map[string]int
	for _, view := range views {
		counts := map[string]int{}
		for row := range uint32(view.Rows()) {
			var codes []uint64
			for j := range view.Columns {
				codes = append(codes, view.Columns[j].At(row))
			}
			counts[fmt.Sprint(codes)]++
		}
		all = append(all, counts)
	}
	return all, err
}

func TestAViewKeepsAnyRowWithItsWholeContext(t *testing.T) {
	const text = `tables:
- {name: a, key: k, columns: [{name: c, values: [x, y]}]}
- {name: b, parent: a, max_rows: 3, order: day, columns: [{name: day, type: integer, min: 0, max: 9}, {name: v, values: [p, q]}]}`
	seen := map[string]int{}
	for salt := range uint64(60) {
		views, _ := viewsOf(t, text, [][]string{{"k,c", "1,y"}, {"k,day,v", "1,9,p", "1,4,p", "1,2,q", "1,7,q"}}, Joining{Salt: salt})
		if !maps.Equal(views[0], map[string]int{"[1 3 2]": 1}) || len(views[1]) != 1 {
			t.Fatal(views)
		}
		maps.Copy(seen, views[1])
	}
	// The change and v; c, the size and the first day; place, left and day; the previous change and v.
	if want := map[string]int{"[2 1 1 3 2 0 2 2 11 2]": 1, "[3 0 1 3 2 1 1 4 2 1]": 1, "[10 1 1 3 2 2 0 7 3 0]": 1}; !maps.Equal(seen, want) {
		t.Errorf("got %v", seen)
	}
}

// Keys are drawn from few values, so they are blank, repeated, orphaned and shared in every way.
func TestAPersonAddsAtMostOneRowToEachView(t *testing.T) {
	const column = "columns: [{name: v, type: integer, min: 0, max: 9}]"
	const text = "tables:\n- {name: a, key: a, " + column + "}\n- {name: b, key: b, parent: a, max_rows: 2, " + column + "}\n" +
		"- {name: c, key: c, parent: b, max_rows: 2, order: v, " + column + ", rules: [v <> b.v]}\n- {name: d, parent: c, max_rows: 2, " + column + "}"
	random, compared := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for trial := range 600 {
		how := Joining{Salt: uint64(trial), NeedRootKey: trial%2 == 0}
		larger, smaller := [][]string{{"a,v"}, {"a,b,v"}, {"a,b,c,v"}, {"a,b,c,v"}}, [][]string{{"a,v"}, {"a,b,v"}, {"a,b,c,v"}, {"a,b,c,v"}}
		for depth := range larger {
			for range 5 << depth {
				person, cells := fmt.Sprint(random.IntN(4)), []string(nil)
				for level := range min(depth+1, 3) {
					key := person
					if level > 0 && (how.NeedRootKey || random.IntN(300) == 0) {
						key = fmt.Sprint(random.IntN(2))
					} else if level > 0 {
						key += fmt.Sprint("-", random.IntN(2))
					}
					if random.IntN(10) == 0 && (how.NeedRootKey || level < depth-1) {
						key = ""
					}
					cells = append(cells, key)
				}
				line := strings.Join(append(cells, []string{"1", "2", "3", "4", "5", "6", "7", "x"}[random.IntN(8)]), ",")
				// A row whose key is another's, with nothing to tell them apart, is that other's.
				if isLoose := !how.NeedRootKey && cells[0] == "" && slices.ContainsFunc(cells[1:], func(key string) bool { return len(key) == 1 }); isLoose {
					continue
				}
				larger[depth] = append(larger[depth], line)
				if person != "0" {
					smaller[depth] = append(smaller[depth], line)
				}
			}
		}
		with, errWith := viewsOf(t, text, larger, how)
		without, errWithout := viewsOf(t, text, smaller, how)
		if errWith != nil || errWithout != nil {
			if how.NeedRootKey {
				t.Fatal("a sealed run was stopped by its rows")
			}
			continue
		}
		compared[how.NeedRootKey]++
		for i := range with {
			added := 0
			for row := range with[i] {
				added += max(0, with[i][row]-without[i][row])
			}
			for row, count := range without[i] {
				if added > 1 || with[i][row] < count {
					t.Fatalf("trial %d: view %d went from %v to %v", trial, i, without[i], with[i])
				}
			}
		}
	}
	if compared[false] < 50 {
		t.Errorf("only %d runs that were not sealed went on", compared[false])
	}
}

func TestKeysSharedBetweenPeopleAreRefusedAtAnyDepth(t *testing.T) {
	const text = "tables: [{name: a, key: a}, {name: b, key: b, parent: a, max_rows: 2}, {name: c, key: c, parent: b, max_rows: 2}, {name: d, parent: c, max_rows: 2}]"
	for name, c := range map[string]struct {
		b, c []string
		want error
	}{
		"by two people":          {[]string{"A,b1", "B,b1"}, []string{"b1,c1"}, ErrShared},
		"one level down":         {[]string{"A,b1", "B,b2"}, []string{"b1,c1", "b2,c1"}, ErrShared},
		"with an orphan":         {[]string{"A,b1", "Z,b1"}, []string{"b1,c1"}, ErrShared},
		"with an orphan's child": {[]string{"A,b1"}, []string{"b1,c1", "b9,c1"}, ErrShared},
		"within one person":      {[]string{"A,b1", "A,b2"}, []string{"b1,c1", "b2,c1"}, nil},
	} {
		if _, err := viewsOf(t, text, [][]string{{"a", "A", "B"}, append([]string{"a,b"}, c.b...), append([]string{"b,c"}, c.c...), {"c", "c1"}}, Joining{}); err != c.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
