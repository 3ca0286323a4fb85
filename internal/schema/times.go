package schema

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/moraine/moraine/internal/advice"
	"github.com/moraine/moraine/internal/spelling"
)

var defaultFormats = map[Type]string{Date: "YYYY-MM-DD", Datetime: spelling.PlainISO}

// times codes a date or datetime column, in the finest unit of its format.
type times struct {
	scale
	layout   spelling.Layout
	unit     time.Duration
	readsISO bool
}

func newTimes(spec ColumnSpec) (codec, uint64, error) {
	layout, err := spelling.ParseLayout(cmp.Or(spec.Format, defaultFormats[spec.Type]))
	if err != nil {
		return nil, 0, advice.With(fmt.Errorf("format %.60q: %w", spec.Format, err), "Write it like DD/MM/YYYY or YYYY-MM-DD HH:mm:ss.")
	}
	t := &times{layout: layout, unit: layout.Unit(), readsISO: !layout.ContradictsISO()}
	if (t.unit == spelling.Day) != (spec.Type == Date) {
		return nil, 0, advice.With(fmt.Errorf("format %.60q does not suit the type %s", spec.Format, spec.Type),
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
		return nil, 0, advice.With(errors.New("two-digit years are ambiguous between bounds a century or more apart"), "Narrow the bounds.")
	}
	t.layout = layout.FromYear(max(0, low.Year()-spare/2))

	first, firstFit := low.Units(t.unit)
	last, lastFit := high.Units(t.unit)
	if firstFit == spelling.Overflow || lastFit == spelling.Overflow {
		return nil, 0, advice.With(errors.New("its times need more digits than 64 bits hold"), "Narrow the bounds, or keep fewer decimals of a second.")
	}
	if spec.Type == Datetime && spelling.MomentAt(first, t.unit) != low {
		first++
	}
	if first > last {
		return nil, 0, errNoValueInBounds(spec)
	}
	var top uint64
	t.scale, top = newScale(first, last, spec.Nullable)
	return t, top, nil
}

func (t *times) parseBound(key, text string) (spelling.Moment, error) {
	bound, ok := spelling.ParseISO([]byte(text))
	if !ok && !t.layout.HasShortYear() {
		bound, ok = t.layout.Parse([]byte(text))
	}
	if !ok || bound.Year() < 0 || bound.Year() > 9999 {
		return bound, advice.With(fmt.Errorf("%s %.40q is not a date", key, text), "Write it like 2026-12-31 or 2026-12-31 23:59:59.")
	}
	return bound, nil
}

func (t *times) parse(cell []byte) (spelling.Moment, bool) {
	if t.readsISO || len(cell) > 0 && cell[0] == '+' { // see spelling.Style
		if moment, ok := spelling.ParseISO(cell); ok {
			return moment, true
		}
	}
	return t.layout.Parse(cell)
}

func (t *times) encode(cell []byte) (uint64, Reading) {
	moment, ok := t.parse(cell)
	if !ok {
		cell = spelling.Clean(cell)
		if moment, ok = t.parse(cell); !ok {
			return 0, withoutValue(cell)
		}
	}
	return t.code(moment.Units(t.unit))
}

func (t *times) appendValue(dst []byte, code uint64) []byte {
	return t.layout.Append(dst, spelling.MomentAt(t.units(code), t.unit))
}

func (t *times) explain(cell []byte) string {
	var keys []string
	for _, form := range spelling.CommonForms() {
		if _, ok := form.Layout.Parse(cell); ok {
			keys = append(keys, fmt.Sprintf("`format: %q`", form.Format))
		}
	}
	if len(keys) > 0 {
		return "They look like dates in another format. Give the column " + strings.Join(keys, " or ") + "."
	}
	return "Correct them in the file, or give the column a `format`, such as DD/MM/YYYY."
}
