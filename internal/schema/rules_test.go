package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema/rule"
)

const ruledColumns = `columns:
  - {name: age, type: integer, min: 0, max: 110, nullable: true}
  - {name: years, type: number, min: -5, max: 60, decimals: 1, nullable: true}
  - {name: home town, values: [Bo, "O'Hare", "true"], nullable: true}
  - {name: work, values: [Bo, Kono], nullable: true}
  - {name: onset, type: date, min: 2026-01-01, max: 2026-12-31, nullable: true}
  - {name: seen, type: datetime, min: 2025-06-01, max: 2027-01-01, nullable: true}
`

func codesOf(t *testing.T, s *Schema, row string) (codes []uint64) {
	for j, cell := range strings.Split(row, ",") {
		code, _ := s.Columns[j].Encode([]byte(cell))
		codes = append(codes, code)
	}
	if len(codes) != len(s.Columns) {
		t.Fatalf("the row %q has %d cells", row, len(codes))
	}
	return codes
}

// Each letter is a condition's truth for one row: true, false, or neither, as SQL has it.
func TestConditionsMeanWhatTheyDoInSQL(t *testing.T) {
	rows := []string{"18,2.0,Bo,Bo,2026-03-01,2026-03-01 00:00:00", "17,1.1,O'Hare,Kono,2026-03-02,2026-03-01 22:30:00", "65,49.1,true,Bo,2026-12-31,2027-01-01 00:00:00", ",,,,,", "20,,Bo,,,2026-01-01 00:00:00"}
	for condition, want := range map[string]string{
		"age >= 18": "tft-t", "18 <= AGE": "tft-t", "age > 17.5": "tft-t", "age = 17.5": "fff-f", "age <> 18": "ftt-t", "age < 500": "ttt-t", "age > -1e3": "ttt-t",
		"age BETWEEN 18 AND 20": "tff-t", "age NOT BETWEEN 18 AND 20": "ftt-f", "age in (17, 65)": "ftt-f", "age NOT IN (17, 65)": "tff-t",
		"age IS NULL": "ffftf", "years IS NOT NULL": "tttff", "NOT age >= 18": "ftf-f", "NOT (age > 19 AND years > 0)": "ttf--",
		"age > 19 OR years > 1.1": "tft-t", "age < 19 AND years > 0": "ttf-f", "age = 17 OR age = 18 AND years = 2": "ttf-f",
		"years <= age - 16": "tff--", "years + 15.9 = age": "ftt--", "years + 15.9 <> age": "tff--", "age - years > 15.9": "tff--",
		`"home town" = 'O''Hare'`: "ftf-f", `"home town" IN ('Bo', 'true')`: "tft-t", `"home town" = TRUE`: "fft-f", `"home town" = work`: "tff--", `work != "home town"`: "ftt--",
		"onset >= '2026-03-02'": "ftt--", "onset < 2026-03-02": "tff--", "onset = DATE '2026-12-31'": "fft--", "seen < '2026-03-01 22:30'": "tff-t",
		"seen >= onset": "tft--", "seen >= onset + 1": "fft--", "seen >= onset - INTERVAL '90 minutes'": "ttt--", "seen > onset - INTERVAL '1.5 hours'": "tft--",
	} {
		s, _ := Parse([]byte(ruledColumns))
		holds, err := rule.Where(condition, s.Columns)
		fails, _ := rule.Where("NOT ("+condition+")", s.Columns)
		ruled, ruleErr := Parse(fmt.Appendf(nil, "%srules: [%q]", ruledColumns, condition))
		if err != nil || ruleErr != nil {
			t.Fatal(condition, err, ruleErr)
		}
		for i, row := range rows {
			codes := codesOf(t, s, row)
			if holds.Has(codes) != (want[i] == 't') || fails.Has(codes) != (want[i] == 'f') || ruled.Broken.Has(codes) != (want[i] == 'f') {
				t.Errorf("%s of %s: true %v, false %v, broken %v; want %c", condition, row, holds.Has(codes), fails.Has(codes), ruled.Broken.Has(codes), want[i])
			}
		}
	}
}

func TestIfThenAndAllowed(t *testing.T) {
	s, err := Parse([]byte(ruledColumns + `rules: [{if: age < 16, then: work IS NULL AND years < 1}, {columns: [home town, work], allowed: [[Bo, Bo], ["O'Hare", Kono]]}]`))
	if err != nil {
		t.Fatal(err)
	}
	for row, want := range map[string]bool{"9,,,Bo,,": true, "9,2,,,,": true, "9,,,,,": false, ",2,,Bo,,": false, "16,2,Bo,Bo,,": false, "16,2,Bo,Kono,,": true, "16,2,true,,,": false} {
		if s.Broken.Has(codesOf(t, s, row)) != want {
			t.Errorf("%s: broken should be %v", row, want)
		}
	}
}

func TestBadRulesAreNamedWithTheirPlace(t *testing.T) {
	for rules, want := range map[string]string{
		"aeg > 1":                           `line 8: rule 1 (aeg > 1): at character 1: "aeg" is not a column`,
		"age > 1, work = 'Lagos'":           `rule 2 (work = 'Lagos'): at character 8: "Lagos" is not a value of the column "work"`,
		"work > 'Bo'":                       "a category, which has no order",
		"age = work":                        "cannot be compared with the category",
		"onset > age":                       "a date is compared with a number",
		"age > 'old'":                       `"old" is text, where a number`,
		"age = NULL":                        "nothing compares with NULL",
		"age * 2 > years":                   "a comparison cannot hold *",
		"age":                               "a value stands where a condition should",
		"work = 'Bo":                        "at character 8: this quote is never closed",
		"abs(age) > 1":                      "there are no functions",
		"{if: age > 1}":                     "it is not complete",
		"{if: age > 1, then: yeas > 1}":     "in `then`, at character 1",
		"{columns: [work], allowed: [[X]]}": "in combination 1",
		"age > years, years > age":          `rule 2 (years > age): it closes a cycle`,
		"age IS NOT NULL, age > 200":        "rule 2 (age > 200): no row can meet it together with the rules before it",
		"age IS NULL AND age IS NOT NULL":   "no row can meet it within the columns' bounds",

		strings.Repeat("age > 1, ", 501):                                       "the limit is 500",
		strings.Repeat("age > years OR ", 40) + "age IS NULL":                  "32 comparisons",
		strings.Repeat("(", 200) + "age > 1":                                   "nested more than 100 deep",
		strings.Repeat("age > years AND seen > onset OR ", 12) + "age IS NULL": "more than 256 alternatives",
	} {
		if _, err := Parse([]byte(ruledColumns + "rules: [" + rules + "]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v", rules, err)
		}
	}
}

func TestComputedColumns(t *testing.T) {
	for keys, want := range map[string][2]string{
		`computed: "years / (age / 100) ^ 2", min: 0, max: 99, decimals: 1`: {"25.0", ""},
		`computed: "-2 ^ 2 + 2 ^ 3 ^ 2 − age × 2", type: integer`:           {"428", "508"},
		`computed: "age * 3", type: integer, max: 100`:                      {"100", "0"},
		`computed: "(seen - onset) * 24", type: integer`:                    {"36", ""},
		`computed: "onset + age"`:                                           {"2026-04-10", ""},
	} {
		s, err := Parse([]byte(strings.Replace(ruledColumns, "\n", "\n  - {name: c, "+keys+"}\n", 1)))
		if err != nil {
			t.Fatal(keys, err)
		}
		for i, row := range []string{"40,4,,,2026-03-01,2026-03-02 12:00:00", "0,4,,,,"} {
			written := s.Compute(nil, codesOf(t, s, row))
			if got := string(s.Written().Columns[0].Append(nil, written[0])); got != want[i] || !slices.Equal(written[1:], codesOf(t, s, row)) {
				t.Errorf("%s of %s is %q, want %q", keys, row, got, want[i])
			}
		}
	}
	for more, want := range map[string]string{
		"{name: c, computed: d + 1}\n  - {name: d, computed: c}":                      "closes a cycle",
		"{name: c, computed: work + 1}":                                               "not stated to be a number or a date",
		"{name: c, computed: onset * 2}":                                              "a date cannot be multiplied",
		"{name: n, type: integer, min: 0, max: 1e17}\n  - {name: c, computed: n + 1}": "more digits",
		"{name: c, computed: 1 / age}":                                                "Give it `min` and `max`",
		"{name: c, computed: age}\nrules: [c > 1]":                                    "a rule cannot name such a column",
	} {
		if _, err := Parse([]byte(ruledColumns + "  - " + more)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", more, err)
		}
	}
}

func TestAFormulaTakesAnyBoundsThatWerePaidFor(t *testing.T) {
	s, err := Parse([]byte("columns: [{name: nanos, type: integer}, {name: seconds, computed: nanos / 1e9, min: 0, max: 2e9}]"))
	if err != nil {
		t.Fatal(err)
	}
	found := s.Spec.Columns[0]
	found.Min, found.Max = "0", "2e18"
	if _, err := s.Discovered([]codec.Spec{found}, nil); err != nil {
		t.Error(err)
	}
}

func FuzzRules(f *testing.F) {
	for _, text := range []string{"age NOT IN (1, 2.5e3) OR years + 1 < age", `"home town" <> work`, "seen >= onset - INTERVAL '2 weeks'", "age ^ -1 / (years - 1)"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := Parse(fmt.Appendf(nil, "%srules: [%q]", ruledColumns, text)); err == nil && s.Broken.Has(s.Example) {
			t.Error("the example breaks the rule")
		}
		if s, err := Parse(fmt.Appendf(nil, "%s  - {name: c, min: 0, max: 9, computed: %q}", ruledColumns, text)); err == nil && s.Computed() != nil {
			if code := s.Compute(nil, make([]uint64, len(s.Columns)))[len(s.Columns)]; code > s.Written().Columns[len(s.Columns)].Last() {
				t.Errorf("the code %d is outside its column", code)
			}
		}
	})
}
