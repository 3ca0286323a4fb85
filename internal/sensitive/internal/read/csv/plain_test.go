package csv

import (
	"cmp"
	"context"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

func bindings(t testing.TB) (all []*schema.Binding) {
	const seen = "{name: seen, type: datetime, min: 2020-01-01, max: 2021-01-01, nullable: true}"
	for _, c := range [][2]string{
		{shop, "shop"},
		{"{name: n, type: integer, min: 0, max: 9}", "n"},
		{price + "," + shop, "shop,price"},
		{price + "," + shop + "," + seen, "price,seen,shop,"},
	} {
		binding, err := parseSchema(t, c[0]).Bind(strings.Split(c[1], ","), false)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, binding)
	}
	return all
}

// checkSplitter holds a splitter to the scanner, in the rows and in all that the owner is told.
func checkSplitter(t *testing.T, p *splitter, binding *schema.Binding, d dialect, text string) {
	var tables [2]*rows.Table
	var tallies [2]*rows.Tally
	for i, yield := range []func(*scanner, shape, records.Sink) error{yieldAll, p.yield} {
		stream := &records.Stream{Binding: binding, Feed: func(_ context.Context, newSink func() records.Sink) error {
			sink := newSink()
			return cmp.Or(yield(&scanner{dialect: d, rest: []byte(text), line: 1e6}, shapeOf(binding), sink), sink.Flush())
		}}
		var err error
		tables[i], tallies[i], err = rows.Read(t.Context(), stream, rows.Room{})
		if err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(tables[0].Columns, tables[1].Columns) || !reflect.DeepEqual(tallies[0], tallies[1]) {
		t.Fatalf("%q under %q in %v: got\n%s, want\n%s", text, binding.Header, d, spell(t, tables[1]), spell(t, tables[0]))
	}
}

func TestSplitterReadsAsTheScannerDoes(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), new(splitter)
	cells := []string{"1.5", "7", "7", "-3", "200", "café", "café", "caf\xe9", "2020-03-04 05:06:07", "2019-03-04", "", "", " ", "NA", "\r", "\xac\x8a", "\u00a0"}
	for _, binding := range bindings(t) {
		for range 500 {
			d := dialect{',', "\n\n\r"[random.IntN(3)], mode(random.IntN(3))}
			var text strings.Builder
			for range random.IntN(30) {
				for field := range binding.Width + []int{0, 0, 0, 0, 0, -1, 1, binding.Width}[random.IntN(8)] {
					text.WriteString(","[:min(field, 1)] + cells[random.IntN(len(cells))])
				}
				text.WriteString("\r"[:random.IntN(2)] + string(d.lineEnd))
			}
			checkSplitter(t, p, binding, d, text.String()[:max(0, text.Len()-random.IntN(3))])
		}
	}
}

func FuzzSplitter(f *testing.F) {
	f.Add("café,1.5\r\n,\n,2,\n3", false)
	all, p := bindings(f), new(splitter)
	f.Fuzz(func(t *testing.T, text string, sealed bool) {
		for _, binding := range all {
			if isPlain([]byte(text)) {
				checkSplitter(t, p, binding, dialect{',', '\n', map[bool]mode{true: lenient}[sealed]}, text)
			}
		}
	})
}
