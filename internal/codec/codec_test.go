package codec_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
)

func column(t *testing.T, keys string) *codec.Column {
	t.Helper()
	s, err := schema.Parse([]byte("columns: [{name: x, " + keys + "}]"))
	if err != nil {
		t.Fatal(err)
	}
	return s.Columns[0]
}

const wholeRange = "type: integer, min: -9223372036854775808, max: 9223372036854775807"

func TestCellsComeBackAs(t *testing.T) {
	type result struct {
		text    string
		reading codec.Reading
	}
	for keys, cells := range map[string]map[string]result{
		"type: integer, min: 0, max: 110, nullable: true": {
			"2": {"2", codec.Kept}, " 12.0 ": {"12", codec.Kept}, "2.5": {"3", codec.Rounded}, "-1": {"0", codec.Clamped}, "1e30": {"110", codec.Clamped},
			"": {"", codec.Empty}, "n/a": {"", codec.Empty}, "NaN": {"", codec.Empty}, "Inf": {"", codec.Unreadable}, "1e999": {"", codec.Unreadable},
		},
		wholeRange: {
			"9223372036854775807": {"9223372036854775807", codec.Kept}, "-9223372036854775808": {"-9223372036854775808", codec.Kept},
			"9223372036854775808": {"9223372036854775807", codec.Clamped}, "-9000000000000000001": {"-9000000000000000001", codec.Kept},
		},
		wholeRange + ", nullable: true": {
			"9223372036854775807": {"9223372036854775807", codec.Kept}, "-9223372036854775808": {"-9223372036854775808", codec.Kept},
			"0": {"0", codec.Kept}, "": {"", codec.Empty}, "-9000000000000000001": {"-9000000000000000000", codec.Kept},
		},
		"type: number, min: -90, max: 90":                   {"40.922326": {"40.9223", codec.Kept}, "-0.00001": {"0", codec.Kept}, "12.50": {"12.5", codec.Kept}},
		"type: number, min: 5.45, max: 10, decimals: 1":     {"6": {"6.0", codec.Kept}, "5": {"5.5", codec.Clamped}},
		"type: number, min: 0.125, max: 0.125":              {"3": {"0.125", codec.Clamped}},
		"type: number, min: 0, max: 0":                      {"0": {"0", codec.Kept}},
		"type: number, min: -1e300, max: 1e300":             {"2.5e299": {"25e298", codec.Kept}},
		`type: number, min: 0, max: 1e4, thousands_mark: .`: {"1.234,5": {"1234.5", codec.Kept}, "1.5": {"", codec.Unreadable}},
		"type: number, min: -9999, max: 9999999, decimals: 2": {"$1,234.50": {"1234.50", codec.Kept}, "12%": {"12.00", codec.Kept}, "-€ 5": {"-5.00", codec.Kept}, "($7.25)": {"-7.25", codec.Kept},
			"R$ 3": {"3.00", codec.Kept}, "4 zł": {"4.00", codec.Kept}, "CHF 1'200": {"1200.00", codec.Kept}, "1,234,567": {"1234567.00", codec.Kept}, "$1,234": {"", codec.Unreadable}, "$1$": {"", codec.Unreadable}, "#DIV/0!": {"", codec.Empty}},
		"type: integer, min: 0, max: 99, missing: [-99, N]":               {"-99": {"", codec.Empty}, "-99.0": {"", codec.Empty}, "n": {"", codec.Empty}, "-98": {"0", codec.Clamped}},
		"type: date, min: 2025-01-01, max: 2025-12-31":                    {"2025-03-04 00:00:00+01:00": {"2025-03-04", codec.Kept}, "2025-03-04T23:30-05:00": {"2025-03-04", codec.Kept}},
		"format: 'HH:mm', min: '00:00', max: '23:59'":                     {"8:30": {"08:30", codec.Kept}, "8:30:15 pm": {"20:30", codec.Kept}, "24:01": {"", codec.Unreadable}},
		"format: 'YYYY-MM-DD 00:00:00', min: 2025-01-01, max: 2025-12-31": {"2025-03-04T10:00:00": {"2025-03-04 00:00:00", codec.Kept}},
		"type: category, values: [00501, 501, no, 1.0, café]":             {"00501": {"00501", codec.Kept}, "501 ": {"501", codec.Kept}, "no": {"no", codec.Kept}, "1.0": {"1.0", codec.Kept}, "1": {"1.0", codec.Kept}, "0501": {"", codec.Unreadable}, "caf\xe9": {"", codec.Unreadable}},
		"type: integer, min: -9999, max: 9999": {
			"１２": {"12", codec.Kept}, "٤٢": {"42", codec.Kept}, "−7": {"-7", codec.Kept}, "(7)": {"-7", codec.Kept}, "7-": {"-7", codec.Kept}, "(-7)": {"", codec.Unreadable},
			"1 234": {"1234", codec.Kept}, "1’234": {"1234", codec.Kept}, "1 23": {"", codec.Unreadable}, "1,234": {"", codec.Unreadable}, "NONE": {"", codec.Empty},
		},
		`type: number, min: 0, max: 1e4, decimal_mark: ","`: {"12,5": {"12.5", codec.Kept}, "12.5": {"12.5", codec.Kept}, "1 234,5": {"1234.5", codec.Kept}, "1.234": {"", codec.Unreadable}},
		"type: category, values: [New York, m, M, Nan]": {
			"NEW\u00a0 york": {"New York", codec.Kept}, "M": {"M", codec.Kept}, "ｍ": {"", codec.Unreadable}, "NaN": {"", codec.Empty},
		},
		"type: category, values: [no, yes], other: other": {"TRUE": {"yes", codec.Kept}, "f": {"no", codec.Kept}, "1.0": {"yes", codec.Kept}, "FALSCH": {"no", codec.Kept}, "2": {"other", codec.Pooled}},
		"type: category, values: [F, M]":                  {"f": {"F", codec.Kept}, "0": {"", codec.Unreadable}},
		"type: category, values: [0, 1, 2]":               {"2.0": {"2", codec.Kept}, "yes": {"", codec.Unreadable}},
		"type: date, min: 1900-01-01, max: 2030-12-31, format: excel": {
			"46085": {"2026-03-04", codec.Kept}, "46084,9999999999": {"2026-03-04", codec.Kept}, "1": {"1900-01-01", codec.Kept}, "2026-03-04": {"2026-03-04", codec.Kept},
		},
		"type: date, min: 1900-01-01, max: 2030-12-31, format: excel-1904":  {"44623": {"2026-03-04", codec.Kept}},
		"type: datetime, min: 1960-01-01, max: 2030-12-31, format: unix-ms": {"1772600767000": {"2026-03-04 05:06:07", codec.Kept}, "1e300": {"", codec.Unreadable}},
		"type: datetime, min: 2020-01-01, max: 2030-12-31": {
			"2026/3/4 5:06 PM": {"2026-03-04 17:06:00", codec.Kept}, "04-Mar-2026 12:30 am": {"2026-03-04 00:30:00", codec.Kept}, "２０２６年３月４日": {"2026-03-04 00:00:00", codec.Kept},
			"Wed, 04 Mar 2026 05:06:07 +0100": {"2026-03-04 04:06:07", codec.Kept}, "March 4th, 2026": {"2026-03-04 00:00:00", codec.Kept},
			"04/03/2026": {"", codec.Unreadable}, "4 Mar 26": {"", codec.Unreadable}, "46085": {"", codec.Unreadable}, "2026/3/4 13:00 PM": {"", codec.Unreadable},
		},
		`type: datetime, min: 2020-01-01, max: 2030-12-31, format: "DD/MM/YYYY HH:mm:ss"`: {
			"4/3/2026": {"04/03/2026 00:00:00", codec.Kept}, "04/03/2026 5:06 pm": {"04/03/2026 17:06:00", codec.Kept},
		},
		"type: category, values: [a, NA], other: rest":             {"NA": {"NA", codec.Kept}, "b": {"rest", codec.Pooled}, "rest": {"rest", codec.Kept}, "null": {"rest", codec.Pooled}, "": {"", codec.Empty}},
		"type: category, values: [a, b], other: a, nullable: true": {"c": {"a", codec.Pooled}, "N/A": {"", codec.Empty}},
		"type: date, min: 2020-01-01, max: 31/12/2026, format: DD/MM/YYYY": {
			"3/4/2021": {"03/04/2021", codec.Kept}, "2021-04-03": {"03/04/2021", codec.Kept}, "04/13/2021": {"", codec.Unreadable}, "01/01/1999": {"01/01/2020", codec.Clamped},
		},
		"type: date, min: 1930-01-01, max: 2026-12-31, format: MM/DD/YY":   {"01/02/31": {"01/02/31", codec.Kept}, "01/02/25": {"01/02/25", codec.Kept}},
		"type: date, min: 2020-01-01, max: 2026-12-31, format: YYYY-DD-MM": {"2021-04-03": {"2021-04-03", codec.Kept}, "2021-04-13": {"", codec.Unreadable}, "2021/04/03": {"", codec.Unreadable}, "+2021-04-13": {"2021-13-04", codec.Kept}},
		"type: date, min: 1960-01-01, max: 2026-12-31":                     {"1969-12-31T23:00:00": {"1969-12-31", codec.Kept}},
		"type: datetime, min: 2031-01-01, max: 2032-01-01":                 {"2031-03-30T01:30:00+02:00": {"2031-03-29 23:30:00", codec.Kept}},
		`type: datetime, min: 1900-01-01, max: 2100-01-01, format: "YYYY-MM-DD HH:mm:ss.SSSSSSSSS"`: {
			"1969-12-31 23:59:59.999999999": {"1969-12-31 23:59:59.999999999", codec.Kept}, "9999-01-01": {"2100-01-01 00:00:00.000000000", codec.Clamped},
		},
	} {
		c := column(t, keys)
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 500 {
			code := []uint64{0, c.Top, random.Uint64() % max(c.Top, 1)}[min(i, 2)]
			if back, reading := c.Encode(c.Append(nil, code)); (back != code || reading != codec.Kept) && !strings.Contains(keys, "_mark") {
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

func TestExplain(t *testing.T) {
	for _, c := range [][3]string{
		{"type: number, min: 0, max: 9", "1,5", "decimal commas"},
		{"type: number, min: 0, max: 9", "1,500", "`decimal_mark: \",\"` or `thousands_mark: \",\"`"},
		{"type: number, min: 0, max: 9", "1.500,25", "`thousands_mark: \".\"`"},
		{"type: number, min: 0, max: 9", "N", "`missing: [...]`"},
		{"type: number, min: 0, max: 9", "<0.5", `numbers with "<"`},
		{"type: number, min: 0, max: 9", "5.2 mmol/L", `numbers with "mmol/L"`},
		{"type: date, min: 2020-01-01, max: 2021-01-01", "01/02/2020", `"DD/MM/YYYY"` + "` or `" + `format: "MM/DD/YYYY"`},
		{"type: category, values: [plus]", "PLUS", "case"},
		{`type: category, values: ["01", "30"]`, "1.0", "leading zeros"},
		{`type: category, values: ["00501"], other: other`, "501", "leading zeros"},
		{`type: category, values: ["01", "30"]`, "3", "Add them"},
		{`type: category, values: ["01", "30"]`, "0001", "Add them"},
	} {
		if got := column(t, c[0]).Explain([]byte(c[1])); !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %q", c[1], got)
		}
	}
}

// The review of privacy skips this package because this holds.
func TestACellsCodeIsTheSameAloneInAnyOrderAndInAnyBatch(t *testing.T) {
	pieces := []string{"1", "12", "0", "007", "-", "+", ".", ",", " ", "e3", "1,234", "2021-03-04", "04/03/21", "T10:00:00", "Z", "March ", "yes", "No", "NA", "caf\xe9", "café", "１", "a long value"}
	random := rand.New(rand.NewPCG(1, 2))
	cells := make([][]byte, 3000)
	for i := range cells {
		for range random.IntN(4) {
			cells[i] = append(cells[i], pieces[random.IntN(len(pieces))]...)
		}
	}
	for _, keys := range []string{
		"type: integer, min: -5, max: 2000, nullable: true", wholeRange, "type: number, min: 0, max: 1e4", `type: number, min: 0, max: 99, decimals: 1, decimal_mark: ","`,
		"type: category, values: [yes, no]", "type: category, values: [café, a long value, 12], other: other, nullable: true",
		"type: date, min: 1950-01-01, max: 2030-01-01, format: DD/MM/YY", "type: datetime, min: 2021-01-01, max: 2022-01-01", "type: date, min: 1900-01-01, max: 2030-01-01, format: excel",
		"type: integer", "nullable: false",
	} {
		s, err := schema.Parse([]byte("columns: [{name: x, " + keys + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		random.Shuffle(len(cells), func(a, b int) { cells[a], cells[b] = cells[b], cells[a] })
		for batch := range slices.Chunk(cells, 1+random.IntN(100)) {
			codes, readings := make([]uint64, len(batch)), make([]codec.Reading, len(batch))
			before := bytes.Join(batch, nil)
			s.Columns[0].EncodeAll(batch, codes, readings)
			if !bytes.Equal(before, bytes.Join(batch, nil)) {
				t.Fatalf("%s: coding changed the cells", keys)
			}
			for i, cell := range batch {
				// A column that has seen no other cell can remember none.
				fresh, _ := codec.NewColumn(s.Spec.Columns[0], codec.Marks{})
				if code, reading := fresh.Encode(cell); code != codes[i] || reading != readings[i] {
					t.Fatalf("%s: %q is %d, %v alone, and %d, %v among others", keys, cell, code, reading, codes[i], readings[i])
				}
			}
		}
	}
}
