package kind

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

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

// The plain way tries every reading. Cells are pieced together from the parts of times and amounts.
func TestLettersRuleOutNoReadingThatFits(t *testing.T) {
	words := strings.Split("4|04|2026|12:30|12:30:05.5|1st|2ND|3rd|4th|Mar|ＭＡＲ|MARCH|sept|May|Wed|Thursday| at |T|z|UTC|gmt+01|pm|A.M.|p.m.|日|月|usd$|kr|e5|note| |-|/|, |.", "|")
	random, times := rand.New(rand.NewPCG(1, 1)), 0
	dates := []string{"", "2026-03-04", "4 Mar 2026", "Sunday March 4th 2026", "04/03/2026", "2026-03-", "1e10-00-04", "2026-03-04 12:30", "4Dec2026 1:30", "Sat 1st Oct 2026 at 1:30 "}
	for range 200_000 {
		text := dates[random.IntN(len(dates))]
		for range random.IntN(4) {
			word := words[random.IntN(len(words))]
			text = []string{text + word, word + text}[random.IntN(2)]
		}
		cell, rule := spelling.Clean([]byte(text)), Rule{Marks: point}
		want := rule.wordOrNumber(cell)
		if want == Text {
			want = anyTime(cell)
		}
		if got := rule.Of(cell); got != want {
			t.Fatalf("%q is in class %d, not %d", cell, got, want)
		}
		if want >= ISO {
			times++
		}
	}
	if times < 10_000 {
		t.Errorf("only %d cells were times", times)
	}
	for month := time.January; month <= time.December; month++ {
		day := time.Date(2026, month, int(month), 0, 0, 0, 0, time.UTC)
		for range 7 {
			day = day.AddDate(0, 0, 1)
			if cell := day.Format("Monday, January 2, 2006"); (Rule{Marks: point}).Of([]byte(cell)) != Clear {
				t.Errorf("%s is no date", cell)
			}
		}
	}
}

// The full reading is the oracle. The numbers lie close to powers of two, where rounding could cross one.
func TestRoundingKeepsANumbersSize(t *testing.T) {
	rule := Rule{By: Size, Marks: point}
	for power := range 62 {
		for offset := int64(-2); offset <= 2; offset++ {
			for _, form := range strings.Fields("%d -%d %d.0 %d.4 %d.5 %d.999 -%d.5 -%d.6 0%d %d. %d,5 0.%d") {
				cell := fmt.Appendf(nil, form, int64(1)<<power+offset)
				if got, want := rule.Of(cell), rule.anySize(cell); got != want {
					t.Errorf("%s is in class %d, not %d", cell, got, want)
				}
			}
		}
	}
}
