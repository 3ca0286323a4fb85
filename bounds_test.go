package moraine

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
)

// spread is one of twelve powers of two from 32 up, so that no one size has many rows.
func spread(i int) int { return 32 << (i % 12) }

// oneIn gives every nth row a rare value, which is told its place among the rare ones.
func oneIn(n int, rare, usual func(i int) any) func(int) string {
	return func(i int) string {
		if i%n == 0 {
			return fmt.Sprint(rare(i / n))
		}
		return fmt.Sprint(usual(i))
	}
}

// Without noise, a count passes just if it has as many rows as its threshold. Each rare group here is too thin for the first count.
func TestBoundsHoldThinGroupsAndNoMore(t *testing.T) {
	t.Parallel()
	zero := func(int) any { return 0 }
	var bell []int
	for score, share := range []int{1, 2, 4, 10, 25, 30, 18, 6, 3, 1} {
		for range share {
			bell = append(bell, score+1)
		}
	}
	for name, c := range map[string]struct {
		cell func(i int) string
		want string
	}{
		"claims among zeros":    {oneIn(12, func(i int) any { return spread(i) }, zero), "type:integer,min:0,max:131072"},
		"a rare flag":           {oneIn(100, func(int) any { return 1 }, zero), "type:integer,min:0,max:1"},
		"debts among credits":   {oneIn(16, func(i int) any { return -spread(i) }, func(i int) any { return spread(i) }), "type:integer,min:-524288,max:524288"},
		"a long tail":           {oneIn(16, func(i int) any { return spread(i%9) * 32 }, func(i int) any { return 130 + i%100 }), "type:integer,min:0,max:524288"},
		"ages":                  {func(i int) string { return fmt.Sprint(18 + i%80) }, "type:integer,min:0,max:128"},
		"ages of the old":       {func(i int) string { return fmt.Sprint(60 + i%40) }, "type:integer,min:0,max:128"},
		"some over a hundred":   {oneIn(20, func(i int) any { return 101 + i%200 }, func(i int) any { return 18 + i%80 }), "type:integer,min:0,max:512"},
		"some years among ages": {oneIn(45, func(int) any { return 2000 }, func(i int) any { return 18 + i%80 }), "type:integer,min:0,max:4096"},
		"ones of either sign":   {oneIn(20, func(i int) any { return i%2*2 - 1 }, zero), "type:integer,min:-16,max:1"},
		"claims and remarks":    {oneIn(8, func(i int) any { return []any{"see note 2", spread(i / 3), spread(i / 3)}[i%3] }, zero), "type:integer,min:0,max:131072"},
		"a score like a bell":   {func(i int) string { return fmt.Sprint(bell[i%len(bell)]) }, "type:integer,min:1,max:10"},
		"an open top class":     {oneIn(14, func(int) any { return "5+" }, func(i int) any { return i % 5 }), "type:category,values:[0,1,2,3,4,5+]"},
	} {
		text := tableOf("x,a,b,c,d,e,f,g", 8000, func(i int) string { return c.cell(i) + strings.Repeat(",1", 7) })
		r := fitWith(t, text, Options{Epsilon: "1", Delta: "1e-9", Method: Marginals, MaxCells: 1000}, silence{curator.ExactNoise()}, noFault)
		if got := columnsOf(t, r)["x"]; strings.TrimSuffix(got, ",nullable:true") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// Each table takes another way through the look beyond the bounds, and each added row falls in another pool.
func TestReplayOfTheLookBeyondBounds(t *testing.T) {
	inBothModes(t, func(t *testing.T, sealed bool) {
		options := Options{Schema: mustSchema(t, "{name: x, type: integer, nullable: true}"), Epsilon: "100", Method: PrivTree, Sealed: sealed}
		for name, cell := range map[string]func(i int) string{
			"amounts": func(i int) string { return fmt.Sprint(spread(i)) },
			"zeros":   func(int) string { return "0" },
			"ages":    func(i int) string { return fmt.Sprint(18 + i%80) },
		} {
			text := tableOf("x", 600, cell)
			for _, added := range []string{"0", "-70", "101", "400", "1000000", "9000000000000000000", "NA"} {
				for planted, want := range map[fault]error{noFault: nil, halfNoise: privacytest.ErrLoss} {
					if err := replay(t, text, text+added+"\n", options, planted, askedAbout(t, "x", 2)); !errors.Is(err, want) {
						t.Errorf("%s and %s, with %v: got %v", name, added, planted, err)
					}
				}
			}
		}
	})
}
