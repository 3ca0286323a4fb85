package cells_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/testkit/enginetest"
)

var oddTexts = []string{
	"$1,234.50", "12 %", "-€5", "$-5", "($7.25)", "$ (7)", "US$ 3", "1.234,5 €", "4 zł", "CHF 1'200", "5 kr.", "kr.5", "$1,234", "$1$", "1,234,567", "1.234.567", "1,234.", "5%-", "usd5", "#DIV/0!", "-99", "-99.0", "N",
	"20190104", "2019", "127.5", "-16.5", "04Mar2026", "Monday, March 4, 2026 10:00", "2026-03", "3/2026", "March 2026", "08:30", "8:30:15 pm", "24:00",
	"2025-03-04 00:00:00+01:00", "2025-03-04T00:00:00.000Z", "2025-03-04 00:00", "2025-03-04 10:00:00",
	"", " ", "NA", "n/a", "NaN", "nan", "NULL", `\N`, "—", "?", ".", "-", "None", "none", "Unknown", "Inf", "-Infinity", "infinity",
	"0", "-0", "+0", "007", "5.", ".5", "-.5", "-0.5", "2.5", "-2.5", "2.4999999999999999999999", "-2.5000000000000000000001", "0.005", "-0.005", "0.0049",
	"1e3", "1E+3", "1e-3", "1e999", "0e999", "1e308", "1e309", "1e-999", "1e1000", "5e-324", "1_000", "1d", "1f", "0x10", "1e", "e1", "--1", "1-", "(1.5)", "(-1)", "(1",
	"1,234", "1.234", "1,234.5", "1.234,5", "1 234", "1\u00a0234,5", "1'234", "1’234.50", "12,34", "0,123", "1,2345", "1,234,567", "1.234.567", "1,234 567",
	"１２３", "－１．５", "١٢٣", "−4", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "-9000000000000000001",
	"-9000000000000000000", "99999999999999999999", "18446744073709551616", "0.99999999999999999999", "0.00000000000000000005421010862427522170037",
	"12.0", "12.00", "12,0", "12.000", "-12.0000", "45000", "45000.5", "59", "60", "61", "1767225600", "1767225600123", "1767225600,5",
	"2024-02-29", "2023-02-29", "1900-02-29", "2000-02-29", "0000-01-01", "9999-12-31 23:59:59", "+2024-03-04", "2024-3-4", "2024-13-01", "2024-04-31",
	"2024-03-04T05:06:07Z", "2024-03-04t5:06", "2024-03-04 05:06:07.123456789123+05:45", "2024-03-04 05:06:07,5 -0330", "2024-03-04 05:06 UTC", "2024-03-04 05:06 GMT+01",
	"2024-03-04 24:00:00", "2024-03-04 23:59:60", "2024-03-04 05:06+24:00", "1969-12-31 23:59:59.999", "2024/3/4", "2024年3月4日", "2024 Mar 4", "20240304", "20241-3",
	"4 Mar 2024", "04-Sept-2024", "Wednesday, March 4th, 2026 at 3:04 p.m.", "Mar 4 2024, 12:30 AM", "mon4mar2024", "March 32 2024", "4 Mar 2024 13:00 PM", "03/04/24", "29/02/00",
	"basic", "BASIC", " Basic\u200b", "ｂａｓｉｃ", "Café", "CAFÉ", "Cafe\u0301", "CAFE\u0301", "STRASSE", "Straße", "new  york", "NEW\tYORK", "ΣΟΦΌΣ", "한국", norm.NFD.String("한국"),
	"it's", `back\slash`, "${x}", "a|b", "line\nbreak", "1\n", "\u2028x", "x\u2028y", "😀", "yes", "Y", "WAHR", "off", "f", "Nan", "other", "\u212a",
	" a\ufffd\u3000", "2024" + strings.Repeat("-", 16000), "mon" + strings.Repeat("年", 5000), "4 Mar 2024" + strings.Repeat(" ", 16000) + "x", "2024-03-04 05:06:07." + strings.Repeat("1", 4000),
	strings.Repeat("9", 400), "0." + strings.Repeat("0", 400) + "1e401", "1" + strings.Repeat(",000", 2000), strings.Repeat("é", 3000), strings.Repeat("-", 9000) + "1", strings.Repeat("z", 70000),
}

var formats = []string{"", "DD/MM/YYYY", "MM/DD/YY", "YYYY-DD-MM", "YYYYMMDD", "D MMMM YYYY", "YYYY年MM月DD日", "DD.MM.YYYY HH:mm", "HH:mm:ss DD-MMM-YY",
	"M/D/YYYY h:mm:ss A", "YYYY-MM-DDTHH:mm:ss.SSSZ", "YYYY-MM-DD HH:mm:ss.SSSSSSSSS", "DD/MM/YYYY HH", "YYYY-MM", "YYYY-MM-DD 00:00:00"}

// texts returns cells of every kind, and many that are a slip of the finger away from those.
func texts(random *rand.Rand, rows int) (cells []any) {
	seeds := append([]string{}, oddTexts...)
	layouts := []spelling.Layout{}
	for _, form := range spelling.CommonForms() {
		layouts = append(layouts, form.Layout)
	}
	for _, format := range formats[1:] {
		layout, _ := spelling.ParseLayout(format)
		layouts = append(layouts, layout, layout, layout)
	}
	for i := range rows / 4 {
		at := spelling.Moment{Seconds: random.Int64N(3e9) - 5e8, Nanos: random.Int32N(1e9)}
		seeds = append(seeds, string(layouts[i%len(layouts)].Append(nil, at)), strconv.FormatFloat(edge(random), "fe"[i%2], random.IntN(27)-1, 64))
	}
	for _, seed := range seeds {
		cells = append(cells, seed)
	}
	slips := []string{"0", "1", "3", "9", " ", ".", ",", "-", "+", ":", "/", "e", "T", "Z", " PM", "'", "５", "\u00a0", "th", " 10:30", ""}
	for cells = append(cells, nil); len(cells) < rows; {
		runes := []rune(seeds[random.IntN(len(seeds)>>random.IntN(4))])
		from := random.IntN(len(runes) + 1)
		cells = append(cells, string(runes[:from])+slips[random.IntN(len(slips))]+string(runes[min(len(runes), from+random.IntN(2)):]))
	}
	return cells
}

// edge returns a float within two steps of a point halfway between codes.
func edge(random *rand.Rand) float64 {
	x, _ := strconv.ParseFloat(fmt.Sprintf("%d5e%d", random.Int64N(int64(math.Pow10(random.IntN(15)+1))), -1-random.IntN(8)), 64)
	return math.Float64frombits(math.Float64bits(x)+uint64(random.IntN(5)-2)) * float64(1-2*random.IntN(2))
}

// typedColumns returns a column of each type, in the order of their names.
func typedColumns(random *rand.Rand, rows int) (columns []enginetest.Column) {
	add := func(name string, draw func() any, special ...any) {
		for special = append(special, nil); len(special) < rows; {
			special = append(special, draw())
		}
		columns = append(columns, enginetest.Column{Name: name, Values: special})
	}
	whole := func(bits int) int64 { return int64(random.Uint64()) >> (64 - bits + random.IntN(bits)) }
	const year0, year10000 = -62167219200e6, 253402300800e6
	add("bigint", func() any { return whole(64) }, int64(math.MinInt64), int64(math.MaxInt64), int64(-9000000000000000001), int64(-9000000000000000000), int64(12), int64(20240304))
	add("boolean", func() any { return random.IntN(2) == 0 })
	add("date", func() any { return enginetest.Days(whole(19)) }, enginetest.Days(-719528), enginetest.Days(-719529), enginetest.Days(2932896), enginetest.Days(2932897))
	add("decimal", func() any { return enginetest.Millionths(whole(50) / 5000 * 5000) }, enginetest.Millionths(1), enginetest.Millionths(12e6), enginetest.Millionths(-5e5))
	add("double", func() any {
		if random.IntN(4) == 0 {
			return math.Ldexp(random.NormFloat64(), random.IntN(160)-80)
		}
		return edge(random)
	}, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, math.Copysign(0, -1), 1e-310, 1e23, 1e21, 1e-9, 9e-10, 12.0, 0.49999999999999994, float64(1<<63))
	add("integer", func() any { return int32(whole(32)) }, int32(math.MinInt32))
	add("real", func() any { return float32(edge(random)) }, float32(math.NaN()), float32(math.Inf(1)), float32(math.MaxFloat32), float32(1e-40), float32(33554452), float32(0.1))
	add("timestamp", func() any { return enginetest.Micros(whole(54)) }, enginetest.Micros(year0), enginetest.Micros(year0-1), enginetest.Micros(year10000), enginetest.Micros(year10000-1))
	change := time.Date(2024, 3, 10, 5, 30, 0, 0, time.UTC).UnixMicro() // clocks go forward in the tests' Spark
	add("zoned", func() any { return enginetest.ZonedMicros(change + whole(48)/1e6*1e6) }, enginetest.ZonedMicros(-1))
	return columns
}
