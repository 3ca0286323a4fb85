package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func column(t *testing.T, keys string) *Column {
	t.Helper()
	s, err := Parse([]byte("columns: [{name: x, " + keys + "}]"))
	if err != nil {
		t.Fatal(err)
	}
	return s.Columns[0]
}

const wholeRange = "type: integer, min: -9223372036854775808, max: 9223372036854775807"

func TestCellsComeBackAs(t *testing.T) {
	type result struct {
		text    string
		reading Reading
	}
	for keys, cells := range map[string]map[string]result{
		"type: integer, min: 0, max: 110, nullable: true": {
			"2": {"2", Kept}, " 12.0 ": {"12", Kept}, "2.5": {"3", Rounded}, "-1": {"0", Clamped}, "1e30": {"110", Clamped},
			"": {"", Empty}, "n/a": {"", Empty}, "NaN": {"", Empty}, "Inf": {"", Unreadable}, "1e999": {"", Unreadable},
		},
		wholeRange: {
			"9223372036854775807": {"9223372036854775807", Kept}, "-9223372036854775808": {"-9223372036854775808", Kept},
			"9223372036854775808": {"9223372036854775807", Clamped}, "-9000000000000000001": {"-9000000000000000001", Kept},
		},
		wholeRange + ", nullable: true": {
			"9223372036854775807": {"9223372036854775807", Kept}, "-9223372036854775808": {"-9223372036854775808", Kept},
			"0": {"0", Kept}, "": {"", Empty}, "-9000000000000000001": {"-9000000000000000000", Kept},
		},
		"type: number, min: -90, max: 90":                     {"40.922326": {"40.9223", Kept}, "-0.00001": {"0", Kept}, "12.50": {"12.5", Kept}},
		"type: number, min: 5.45, max: 10, decimals: 1":       {"6": {"6.0", Kept}, "5": {"5.5", Clamped}},
		"type: number, min: 0.125, max: 0.125":                {"3": {"0.125", Clamped}},
		"type: number, min: 0, max: 0":                        {"0": {"0", Kept}},
		"type: number, min: -1e300, max: 1e300":               {"2.5e299": {"25e298", Kept}},
		`type: number, min: 0, max: 1e4, thousands_mark: .`:   {"1.234,5": {"1234.5", Kept}, "1.5": {"", Unreadable}},
		"type: category, values: [00501, 501, no, 1.0, café]": {"00501": {"00501", Kept}, "501 ": {"501", Kept}, "no": {"no", Kept}, "1.0": {"1.0", Kept}, "1": {"1.0", Kept}, "0501": {"", Unreadable}, "caf\xe9": {"café", Kept}},
		"type: integer, min: -9999, max: 9999": {
			"１２": {"12", Kept}, "٤٢": {"42", Kept}, "−7": {"-7", Kept}, "(7)": {"-7", Kept}, "7-": {"-7", Kept}, "(-7)": {"", Unreadable},
			"1 234": {"1234", Kept}, "1’234": {"1234", Kept}, "1 23": {"", Unreadable}, "1,234": {"", Unreadable}, "NONE": {"", Empty},
		},
		`type: number, min: 0, max: 1e4, decimal_mark: ","`: {"12,5": {"12.5", Kept}, "12.5": {"12.5", Kept}, "1 234,5": {"1234.5", Kept}, "1.234": {"", Unreadable}},
		"type: category, values: [New York, m, M, Nan]": {
			"NEW\u00a0 york": {"New York", Kept}, "M": {"M", Kept}, "ｍ": {"", Unreadable}, "NaN": {"", Empty},
		},
		"type: category, values: [no, yes], other: other": {"TRUE": {"yes", Kept}, "f": {"no", Kept}, "1.0": {"yes", Kept}, "FALSCH": {"no", Kept}, "2": {"other", Pooled}},
		"type: category, values: [F, M]":                  {"f": {"F", Kept}, "0": {"", Unreadable}},
		"type: category, values: [0, 1, 2]":               {"2.0": {"2", Kept}, "yes": {"", Unreadable}},
		"type: date, min: 1900-01-01, max: 2030-12-31, format: excel": {
			"46085": {"2026-03-04", Kept}, "46084,9999999999": {"2026-03-04", Kept}, "1": {"1900-01-01", Kept}, "2026-03-04": {"2026-03-04", Kept},
		},
		"type: date, min: 1900-01-01, max: 2030-12-31, format: excel-1904":  {"44623": {"2026-03-04", Kept}},
		"type: datetime, min: 1960-01-01, max: 2030-12-31, format: unix-ms": {"1772600767000": {"2026-03-04 05:06:07", Kept}, "1e300": {"", Unreadable}},
		"type: datetime, min: 2020-01-01, max: 2030-12-31": {
			"2026/3/4 5:06 PM": {"2026-03-04 17:06:00", Kept}, "04-Mar-2026 12:30 am": {"2026-03-04 00:30:00", Kept}, "２０２６年３月４日": {"2026-03-04 00:00:00", Kept},
			"Wed, 04 Mar 2026 05:06:07 +0100": {"2026-03-04 04:06:07", Kept}, "March 4th, 2026": {"2026-03-04 00:00:00", Kept},
			"04/03/2026": {"", Unreadable}, "4 Mar 26": {"", Unreadable}, "46085": {"", Unreadable}, "2026/3/4 13:00 PM": {"", Unreadable},
		},
		`type: datetime, min: 2020-01-01, max: 2030-12-31, format: "DD/MM/YYYY HH:mm:ss"`: {
			"4/3/2026": {"04/03/2026 00:00:00", Kept}, "04/03/2026 5:06 pm": {"04/03/2026 17:06:00", Kept},
		},
		"type: category, values: [a, NA], other: rest":             {"NA": {"NA", Kept}, "b": {"rest", Pooled}, "rest": {"rest", Kept}, "null": {"rest", Pooled}, "": {"", Empty}},
		"type: category, values: [a, b], other: a, nullable: true": {"c": {"a", Pooled}, "N/A": {"", Empty}},
		"type: date, min: 2020-01-01, max: 31/12/2026, format: DD/MM/YYYY": {
			"3/4/2021": {"03/04/2021", Kept}, "2021-04-03": {"03/04/2021", Kept}, "04/13/2021": {"", Unreadable}, "01/01/1999": {"01/01/2020", Clamped},
		},
		"type: date, min: 1930-01-01, max: 2026-12-31, format: MM/DD/YY":   {"01/02/31": {"01/02/31", Kept}, "01/02/25": {"01/02/25", Kept}},
		"type: date, min: 2020-01-01, max: 2026-12-31, format: YYYY-DD-MM": {"2021-04-03": {"2021-04-03", Kept}, "2021-04-13": {"", Unreadable}, "2021/04/03": {"", Unreadable}, "+2021-04-13": {"2021-13-04", Kept}},
		"type: date, min: 1960-01-01, max: 2026-12-31":                     {"1969-12-31T23:00:00": {"1969-12-31", Kept}},
		"type: datetime, min: 2031-01-01, max: 2032-01-01":                 {"2031-03-30T01:30:00+02:00": {"2031-03-29 23:30:00", Kept}},
		`type: datetime, min: 1900-01-01, max: 2100-01-01, format: "YYYY-MM-DD HH:mm:ss.SSSSSSSSS"`: {
			"1969-12-31 23:59:59.999999999": {"1969-12-31 23:59:59.999999999", Kept}, "9999-01-01": {"2100-01-01 00:00:00.000000000", Clamped},
		},
	} {
		c := column(t, keys)
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 500 {
			code := []uint64{0, c.Top, random.Uint64() % max(c.Top, 1)}[min(i, 2)]
			if back, reading := c.Encode(c.Append(nil, code)); (back != code || reading != Kept) && !strings.Contains(keys, "_mark") {
				t.Fatalf("%s: code %d is spelled %s and read as %d", keys, code, c.Append(nil, code), back)
			}
		}
		for cell, want := range cells {
			code, reading := c.Encode([]byte(cell))
			if got := (result{string(c.Append(nil, code)), reading}); got != want {
				t.Errorf("%s: %q gives %v, want %v", keys, cell, got, want)
			}
		}
	}
}

func TestNumberOfCodes(t *testing.T) {
	for keys, want := range map[string]uint64{
		"type: number, min: -90, max: 90": 1_800_000, "type: number, min: 0, max: 1": 10_000_000,
		"type: number, min: 0, max: 1048575": 1_048_575, wholeRange: math.MaxUint64, wholeRange + ", nullable: true": math.MaxUint64,
	} {
		if got := column(t, keys).Last(); got != want {
			t.Errorf("%s: last code %d, want %d", keys, got, want)
		}
	}
}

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
		{one("type: category, values: " + many(MaxValues+1, "v%d")), "too many values"},
		{"columns: [{name: a, values: &v " + many(MaxValues, "%d") + "}, " + many(20, "{name: c%d, values: *v}")[1:], "too many values"},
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
	if _, reading := binding.Schema.Columns[1].Encode([]byte("1,5")); reading != Kept {
		t.Error("the decimal comma was not applied")
	}
	for want, header := range map[string][]string{`no column "unit_price"`: {"a"}, "twice": {"a", "a", "unit_price"}} {
		if _, err := s.Bind(header, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", header, err)
		}
	}
}

func TestExplain(t *testing.T) {
	for _, c := range [][3]string{
		{"type: number, min: 0, max: 9", "1,5", "decimal commas"},
		{"type: number, min: 0, max: 9", "1,500", "`decimal_mark: \",\"` or `thousands_mark: \",\"`"},
		{"type: number, min: 0, max: 9", "1.500,25", "`thousands_mark: \".\"`"},
		{"type: number, min: 0, max: 9", "$4", "currency"},
		{"type: date, min: 2020-01-01, max: 2021-01-01", "01/02/2020", `"DD/MM/YYYY"` + "` or `" + `format: "MM/DD/YYYY"`},
		{"type: category, values: [plus]", "PLUS", "case"},
	} {
		if got := column(t, c[0]).Explain([]byte(c[1])); !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %q", c[1], got)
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
			if reading < Empty && (code > c.Top || len(c.Append(nil, code)) == 0) {
				t.Errorf("%q has the code %d of %d", cell, code, c.Top)
			}
		}
	})
}
