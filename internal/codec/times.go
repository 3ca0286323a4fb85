package codec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// DefaultFormats are those of columns that state none.
var DefaultFormats = map[Type]string{Date: "YYYY-MM-DD", Datetime: spelling.PlainISO}

// times codes a date or datetime column, in the finest unit of its format.
type times struct{ TimeRule }

func newTimes(spec Spec) (coding, uint64, error) {
	format := cmp.Or(spec.Format, DefaultFormats[spec.Type])
	serial := spelling.SerialNamed(format)
	if serial != nil { // it is written back as people can read it
		format = DefaultFormats[spec.Type]
	}
	layout, err := spelling.ParseLayout(format)
	if err != nil {
		return nil, 0, message.WithRemedy(fmt.Errorf("format %.60q: %w", spec.Format, err), "Write it like DD/MM/YYYY or YYYY-MM-DD HH:mm:ss. For dates that are numbers, use excel, excel-1904, unix or unix-ms.")
	}
	t := &times{TimeRule{Layout: layout, Unit: layout.Unit(), ReadsISO: !layout.ContradictsISO() && !layout.IsClock(), Serial: serial}}
	if layout.HasClock() == (spec.Type == Date) {
		return nil, 0, message.WithRemedy(fmt.Errorf("format %.60q does not suit the type %s", spec.Format, spec.Type),
			"A datetime has a time of day, and a date has none.")
	}
	low, err := t.parseBound("min", spec.Min)
	if err != nil {
		return nil, 0, err
	}
	high, err := t.parseBound("max", spec.Max)
	if err != nil {
		return nil, 0, err
	}
	if low.Compare(high) > 0 {
		return nil, 0, errBoundsReversed(spec)
	}
	// The bounds, not the rows, say which century a two-digit year is in. Spare
	// years lie on both sides, so that a stray date is clamped to the nearer end.
	spare := 99 - (high.Year() - low.Year())
	if layout.HasShortYear() && spare < 0 {
		return nil, 0, message.WithRemedy(errors.New("two-digit years are ambiguous between bounds a century or more apart"), "Narrow the bounds.")
	}
	t.Layout = layout.FromYear(max(0, low.Year()-spare/2))

	first, firstFit := low.Units(t.Unit)
	last, lastFit := high.Units(t.Unit)
	if firstFit == spelling.Overflow || lastFit == spelling.Overflow {
		return nil, 0, message.WithRemedy(errors.New("its times need more digits than 64 bits hold"), "Narrow the bounds, or keep fewer decimals of a second.")
	}
	if spec.Type == Datetime && spelling.MomentAt(first, t.Unit).Compare(low) != 0 {
		first++
	}
	if first > last {
		return nil, 0, errNoValueInBounds(spec)
	}
	t.Span = newSpan(first, last, spec.Nullable)
	return t, t.top(), nil
}

func (t *times) parseBound(key, text string) (spelling.Moment, error) {
	bound, ok := spelling.ParseISO([]byte(text))
	if !ok && !t.Layout.HasShortYear() {
		bound, ok = t.Layout.Parse([]byte(text))
	}
	if !ok || bound.Year() < 0 || bound.Year() > 9999 {
		return bound, message.WithRemedy(fmt.Errorf("%s %.40q is not a date", key, text), "Write it like 2026-12-31 or 2026-12-31 23:59:59.")
	}
	return t.dated(bound), nil
}

// dated leaves out an offset if the unit is the day: a date is the one that is written.
func (t *times) dated(moment spelling.Moment) spelling.Moment {
	if t.Unit == spelling.Day {
		return moment.AsWritten()
	}
	return moment
}

func (t *TimeRule) parse(cell []byte) (spelling.Moment, bool) {
	if t.ReadsISO || len(cell) > 0 && cell[0] == '+' { // see spelling.Style
		if moment, ok := spelling.ParseISO(cell); ok {
			return moment, true
		}
	}
	return t.Layout.Parse(cell)
}

// Parse tries every way to read a cleaned cell that cannot take one part for another.
func (t *TimeRule) Parse(cell []byte) (moment spelling.Moment, ok bool) {
	if t.Serial != nil {
		moment, ok = t.Serial.Parse(cell)
	}
	if !ok {
		moment, ok = t.parse(cell)
	}
	if !ok {
		moment, ok = t.Layout.ParseLoosely(cell)
	}
	if !ok && t.ReadsISO {
		return spelling.ParseClear(cell)
	}
	return moment, ok
}

func (t *times) encode(cell []byte) (uint64, Reading) {
	moment, ok := t.parse(cell)
	if !ok {
		cell = spelling.Clean(cell)
		moment, ok = t.Parse(cell)
		if !ok {
			return 0, withoutValue(cell)
		}
	}
	return t.code(t.dated(moment).Units(t.Unit))
}

func (t *times) appendValue(dst []byte, code uint64) []byte {
	return t.Layout.Append(dst, spelling.MomentAt(t.units(code), t.Unit))
}

func (t *times) explain(cell []byte) string {
	var keys []string
	for _, form := range spelling.CommonForms() {
		if _, ok := form.Layout.Parse(cell); ok {
			keys = append(keys, fmt.Sprintf("`format: %q`", form.Format))
		}
	}
	if packed, _ := spelling.ParseLayout("YYYYMMDD"); len(cell) == len("YYYYMMDD") {
		if _, ok := packed.Parse(cell); ok {
			keys = append(keys, "`format: YYYYMMDD`")
		}
	}
	for _, form := range spelling.PartialForms() {
		if _, ok := form.Layout.Parse(cell); ok {
			keys = append(keys, fmt.Sprintf("`format: %q`", form.Format))
		}
	}
	if len(keys) > 0 {
		return "They look like dates in another format. Give the column " + strings.Join(keys, " or ") + "."
	}
	if _, isNumber := spelling.Excel.Parse(cell); isNumber {
		return "They look like a spreadsheet's numbers of days. Give the column `format: excel`, or `format: excel-1904` if the workbook counted from that year."
	}
	if _, isNumber := spelling.UnixMillis.Parse(cell); isNumber {
		return "They look like seconds or milliseconds since 1970. Give the column `format: unix` or `format: unix-ms`."
	}
	return "Correct them in the file, or give the column a `format`, such as DD/MM/YYYY."
}
