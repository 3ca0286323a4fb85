package owner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive"
	"github.com/moraine/moraine/internal/sensitive/owner"
)

// textOf returns a table of 2,000 rows: a constant column, and the one under test.
func textOf(name string, cell func(i int) string) sensitive.Input {
	return sensitive.FromStrings([]string{"k", name}, func(yield func([]string, error) bool) {
		for i := 0; i < 2000 && yield([]string{"k", cell(i)}, nil); i++ {
		}
	})
}

func cycle(values ...string) func(int) string {
	return func(i int) string { return values[i%len(values)] }
}

func TestDrafts(t *testing.T) {
	for _, c := range []struct {
		name string
		cell func(i int) string
		want string // in the draft, with runs of space as one
	}{
		{"age", cycle("17", "43.0", "90", ""), "type: integer min: 10 max: 100 nullable: true"},
		{"count", cycle("0", "1"), "type: integer min: 0 max: 1"},
		{"score", func(i int) string { return fmt.Sprint(min(3+i/8, 4+i%6)) }, "type: integer min: 1 max: 9"},
		{"weight", func(i int) string { return fmt.Sprint(i, " kg") }, `Left out "weight": its numbers have a sign or unit such as "kg"`},
		{"five", cycle("5"), "min: 4 max: 6"},
		{"zero", cycle("0"), "min: 0 max: 1"},
		{"lat", cycle("40.512", "40.98"), "type: number min: 40.5 max: 41 decimals: 3"},
		{"float", cycle("-0.123456789", "1e-3"), "type: number min: -0.2 max: 0.1"},
		{"huge", cycle("9223372036854775807", "-5"), "type: number"},
		{"euro", cycle("1.234,5", "7,25"), `decimals: 2 decimal_mark: "," thousands_mark: "."`},
		{"either", cycle("1,234", "7,250"), "CHECK: its mark may stand between thousands or before decimals"},
		{"zip", cycle("00501", "501"), `type: category values: ["00501", "501"]`},
		{"odd: #1", cycle("null?", "say \"hi\"\n", "é\x01"), `values: ["null?", "say \"hi\"", "é\x01"]`},
		{"day", cycle("2021-03-04", "2023-01-01"), "type: date min: 2021-01-01 max: 2023-12-31"},
		{"day", cycle("13/04/2021", "01/02/2021"), `format: "DD/MM/YYYY"`},
		{"day", cycle("03/04/2021", "01/02/2021"), "CHECK: every value also fits `format: \"MM/DD/YYYY\"`"},
		{"seen", cycle("2021-03-04T10:00:00.25Z"), `format: "YYYY-MM-DDTHH:mm:ss.SSSZ"`},
		{"seen", cycle("3/14/2021 1:05 PM"), `type: datetime`},
		{"age", cycle("17", "None", "４３"), "type: integer min: 10 max: 50 nullable: true"},
		{"paid", cycle("Yes", "Yes", "TRUE", "no", "no", "N"), `values: ["Yes", "no"]`},
		{"plan", cycle("basic", "basic", "BASIC", "None"), `values: ["None", "basic"] # CHECK: some values are spelled in several ways`},
		{"day", cycle("13/04/2021", "2023-01-01"), `min: 2021-01-01 max: 2023-12-31 format: "DD/MM/YYYY"`},
		{"day", cycle("Thursday, March 4, 2021"), "type: date min: 2021-01-01"},
		{"birth_date", cycle("30000", "46085"), `type: date min: 1982-01-01 max: 2026-12-31 format: "excel"`},
		{"createdAt", func(i int) string { return fmt.Sprint(1772600767000 + int64(i)) }, `type: datetime min: "2026-01-01 00:00:00" max: "2026-12-31 23:59:59" format: "unix-ms"`},
		{"day", cycle("20210304", "20221231"), `format: "YYYYMMDD"`},
		{"salary", cycle("30000", "46085"), "type: integer"},
		{"row", func(i int) string { return fmt.Sprint(i + 1) }, `Left out "row": it looks like an id`},
		{"account", func(i int) string { return fmt.Sprint(4000000000 + i*i*31) }, `Left out "account": it looks like an id`},
		{"income", func(i int) string { return fmt.Sprint(1000 + i*97) }, "type: integer"},
		{"user_id", cycle("1", "2"), "it is named like an id"},
		{"remark", func(i int) string { return fmt.Sprint("RARE words ", i) }, "id or free text"},
		{"blank", cycle(""), "it is empty"},
		{"k", cycle("1"), "names it twice"},
		{"plan", func(i int) string { return []string{"RARE", "other", "basic"}[min(i/19, 1+i%2)] }, `values: ["basic", "other"] other: "other_"`},
	} {
		yaml, err := owner.Draft(t.Context(), textOf(c.name, c.cell), owner.Drafting{})
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(strings.Join(strings.Fields(string(yaml)), " "), c.want) || strings.Contains(string(yaml), "RARE") {
			t.Errorf("%s: want %q in\n%s", c.name, c.want, yaml)
		}
		if c.name == "k" {
			continue // nothing is left to list
		}

		// The draft must load, await review, and read its own table without loss.
		s, err := schema.Parse(yaml)
		if err != nil || !s.IsDraft() {
			t.Fatalf("%s: %v", c.name, err)
		}
		checkup, err := owner.Check(t.Context(), textOf(c.name, c.cell), s, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, note := range checkup.Notes {
			if note.Kind != "pooled" && note.Kind != "repeated_id" {
				t.Errorf("%s: %s", c.name, note.Message)
			}
		}
	}
}
