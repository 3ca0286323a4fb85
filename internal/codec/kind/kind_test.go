package kind

import (
	"testing"

	"github.com/moraine/moraine/internal/codec/spelling"
)

var point = spelling.Marks{Decimal: '.'}

func TestClasses(t *testing.T) {
	form := func(format string) int {
		for k, form := range spelling.CommonForms() {
			if form.Format == format {
				return Form + k
			}
		}
		return -1
	}
	if Ambiguous-Partial != len(spelling.PartialForms()) {
		t.Error("each partial form needs a class")
	}
	for rule, cases := range map[*Rule]map[string]int{
		{Marks: point}: {
			"": Missing, "n/a": Missing, "abc": Word, "J45": Text, "#DIV/0!": NoAnswer, "1,234": Doubtful, "00501": Padded, "0": Nought, "7": Digit,
			"$1,234.50": Whole + 1, "12 %": Whole, "1,234,567": Grouped, "1.234,5 €": OtherMark + 1, "20190104": Packed, "20191304": Whole,
			"04Mar2026": Clear, "Monday, March 4, 2026 10:00": Clear + 1, "2026-03": Partial, "08:30": Partial + 3, "2026-01-31T00:00:00+01:00": Midnight,
			"-12.0": Whole, "1e3": Whole,
			"0.50": Whole + 1, "1.25e-3": Whole + 5, "0.1234567": Float, "1e30": Float, "3,5": OtherMark + 1, "0,125": OtherMark + 3,
			"2026-01-31": ISO, "2026-01-31 10:00": ISO + 1, "2026-01-31T10:00:00": ISO + 2, "2026-01-31 10:00:00-05:00": ISO + 3,
			"03/04/2026": Ambiguous, "31/01/2026": form("DD/MM/YYYY"), "01/31/2026 10:00": form("MM/DD/YYYY HH:mm"),
		},
		{By: Size, Marks: point}:                       {"x": Missing, "0.0": Zero, "1": Zero + 65, "1.99": Zero + 65, "-2": Zero - 66, "1e-300": Zero + 1, "-1e300": 1, "1e300": Zero + Powers},
		{By: Value, Marks: point}:                      {"x": Missing, "-16": Sizes, "0.6": Sizes + 17, "128": Zero + 72, "2099": Rule{By: Value}.Classes() - 1},
		{By: Listing, Values: []string{"Paris", "NA"}}: {"": Missing, "PARIS": Listed, "NA": Listed, "Rome": Unlisted},
		{By: Year}: {"x": Missing, "0001-01-01": 1, "1501-12-31T23:00:00-02:00": 3, "9999-01-01": 1000},
		{By: Year, Format: "DD/MM/YY", Century: 1950}: {"01/01/49": 550, "01/01/50": 451},
	} {
		for cell, want := range cases {
			if got := rule.Of([]byte(cell)); got != want {
				t.Errorf("%+v: %q is in class %d, not %d", rule, cell, got, want)
			}
		}
	}
}

// A cell outside every class would be an error that depends on the rows.
func FuzzEveryCellHasAClass(f *testing.F) {
	for _, cell := range []string{"", "1e308", "-0.000e-999", "31 Jan 2026 1:00 PM", "0000-01-01T00:00+23:59", "1.234,5"} {
		f.Add([]byte(cell))
	}
	f.Fuzz(func(t *testing.T, cell []byte) {
		for _, rule := range []Rule{{Marks: point}, {Marks: spelling.Marks{Decimal: ','}}, {By: Size, Marks: point}, {By: Value, Marks: point}, {By: Year}, {By: Year, Format: "MM/DD/YY"}} {
			if class := rule.Of(spelling.Clean(cell)); class < 0 || class >= rule.Classes() {
				t.Errorf("%+v: class %d", rule, class)
			}
		}
	})
}
