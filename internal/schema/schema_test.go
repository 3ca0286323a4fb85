package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/codec"
)

func TestBadSchemasAreExplained(t *testing.T) {
	one := func(keys string) string { return "columns:\n  - {name: x, " + keys + "}" }
	many := func(n int, format string) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf(format, i))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	for _, c := range [][2]string{
		{"", "empty"},
		{"a,b\n1,2", "key: value"},
		{"columns: [", "not valid YAML"},
		{"columns: []", "no columns"},
		{"columns: 3", "line 1: a list"},
		{"colums: []", `"colums" is not a key`},
		{"columns: []\n---\ncolumns: []", "more text"},
		{"columns: [{type: integer}]", "column 1: it has no name"},
		{"reviewed: maybe", "neither true nor false"},
		{"columns: " + many(MaxColumns+1, "{name: c%d}"), "limit is 1,000"},
		{one("type: category, values: " + many(codec.MaxValues+1, "v%d")), "too many values"},
		{"columns: [{name: a, values: &v " + many(codec.MaxValues, "%d") + "}, " + many(20, "{name: c%d, values: *v}")[1:], "too many values"},
		{one("type: float"), `line 2: column "x": "float" is not a type`},
		{one("min: 0, max: 1"), "no type"},
		{one("type: integer, max: 1"), "needs bounds"},
		{one("type: integer, min: 2, max: 1"), "above max"},
		{one("type: integer, min: 0, min: 1"), "given twice"},
		{one("type: integer, min: 0.2, max: 0.8"), "no value"},
		{one("type: integer, min: 0, max: 9223372036854775808"), "64 bits"},
		{one("type: integer, min: 0, max: 1, decimals: 1"), "does not apply"},
		{one("type: number, min: .nan, max: 1"), "not a finite number"},
		{one("type: number, min: 0, max: 1e999"), "not a finite number"},
		{one("type: number, min: 0, max: 1, decimals: 19"), "from 0 to 18"},
		{one(`type: number, min: 0, max: 1, decimal_mark: ",", thousands_mark: ","`), "the same"},
		{one("type: category"), "list of values"},
		{one("type: category, values: [a, a]"), "listed twice"},
		{one("type: category, values: [a, null]"), "empty or null"},
		{one("type: category, values: [a, [b]]"), "single value"},
		{one("type: date, min: 2020-02-30, max: 2021-01-01"), "not a date"},
		{one("type: date, min: 2020-01-01, max: 2021-01-01, format: '%Y-%m-%d'"), "DD/MM/YYYY"},
		{one("type: date, min: 2020-01-01, max: 2021-01-01, format: 'DD/MM/YYYY HH'"), "does not suit"},
		{one("type: date, min: 1920-01-01, max: 2021-01-01, format: DD/MM/YY"), "ambiguous"},
		{one("type: category, values: [a]}\n  - {name: x, type: category, values: [a]"), "line 3: column \"x\": it is listed twice"},
	} {
		s, err := Parse([]byte(c[0]))
		if err == nil {
			err = s.NeedComplete()
		}
		if err == nil || !strings.Contains(err.Error(), c[1]) || !strings.Contains(err.Error(), "\n  ") {
			t.Errorf("%.80q: got %v, want %q and a remedy", c[0], err, c[1])
		}
	}
}

func TestJSONThatIsNotYAML(t *testing.T) {
	s, err := Parse([]byte("\ufeff{\n\t\"columns\": [{\"name\": \"a\\/b\", \"type\": \"category\", \"values\": [\"\\ud83d\\ude00\", \"\\\\u\\t\"]}]}"))
	if err != nil {
		t.Fatal(err)
	}
	if got := s.Spec.Columns[0]; got.Name != "a/b" || !slices.Equal(got.Values, []string{"😀", "\\u\t"}) {
		t.Errorf("got %+v", got)
	}
}

func TestBind(t *testing.T) {
	s, _ := Parse([]byte("columns: [{name: unit_price, type: number, min: 0, max: 9}, {name: a, type: category, values: [p]}]"))
	binding, err := s.Bind([]string{"A", "a", "id", "Unit Price"}, true)
	if err != nil || !slices.Equal(binding.Fields, []int{1, 3}) || !slices.Equal(binding.Schema.Names(), []string{"a", "Unit Price"}) {
		t.Fatalf("got %+v, %v", binding, err)
	}
	if _, reading := binding.Schema.Columns[1].Encode([]byte("1,5")); reading != codec.Kept {
		t.Error("the decimal comma was not applied")
	}
	for want, header := range map[string][]string{`no column "unit_price"`: {"a"}, "twice": {"a", "a", "unit_price"}} {
		if _, err := s.Bind(header, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", header, err)
		}
	}
}

// A schema that parses must survive being stored, and code any cell in range.
func FuzzParse(f *testing.F) {
	f.Add("columns: [{name: a, type: number, min: -1, max: 1e3, nullable: true}, {name: b, type: category, values: [x], other: y}]", "1.5")
	f.Add(`{"columns": [{"name": "t", "type": "datetime", "min": "2020-01-01", "max": "2021-01-01", "format": "D/M/YY h A"}]}`, "1/2/20 3 PM")
	f.Fuzz(func(t *testing.T, text, cell string) {
		s, err := Parse([]byte(text))
		if err != nil {
			return
		}
		stored, _ := json.Marshal(s.Spec)
		again, err := Parse(stored)
		if err != nil || !slices.Equal(again.Domains(), s.Domains()) {
			t.Fatalf("%s does not load as it was: %v", stored, err)
		}
		for _, c := range s.Columns {
			code, reading := c.Encode([]byte(cell))
			if reading < codec.Empty && (code > c.Top || len(c.Append(nil, code)) == 0) {
				t.Errorf("%q has the code %d of %d", cell, code, c.Top)
			}
		}
	})
}
