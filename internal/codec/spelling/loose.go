package spelling

import (
	"bytes"
	"slices"
	"time"
)

// ParseClear reads a cleaned cell whose spelling leaves no doubt which part is the day:
// 2026/03/04, 4 Mar 2026, 04-Mar-2026 or "Wednesday, March 4th, 2026", with any time.
func ParseClear(cell []byte) (Moment, bool) {
	var c civil
	r := reader{rest: narrow(cell)}
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if r.word(weekday.String()) || r.word(weekday.String()[:3]) {
			r.gap()
			break
		}
	}
	switch leadingDigits(r.rest) {
	case 4:
		c[year] = r.digits(4, 4)
		r.gap()
		if leadingDigits(r.rest) > 0 {
			c[month] = r.digits(1, 2)
		} else {
			c[month] = r.monthName()
		}
		r.failed = !r.gap() || r.failed
		c[day] = r.digits(1, 2)
		r.word("日")
	case 0:
		c[month] = r.monthName()
		r.gap()
		c[day] = r.ordinal()
		r.failed = !r.gap() || r.failed
		c[year] = r.digits(4, 4)
	default:
		c[day] = r.ordinal()
		r.gap()
		c[month] = r.monthName()
		r.gap()
		c[year] = r.digits(4, 4)
	}
	r.clock(&c)
	return r.finish(&c)
}

// ParseLoosely is Parse for a cell that has the layout's date, but shows its time in
// another way or not at all, as spreadsheets do with midnight and with seconds.
func (l Layout) ParseLoosely(cell []byte) (Moment, bool) {
	r := reader{rest: narrow(cell)}
	if l.IsClock() {
		r.rest = append([]byte(" "), r.rest...)
	}
	l, ok := l.dateAlone()
	if !ok {
		return Moment{}, false
	}
	c := l.read(&r)
	r.clock(&c)
	return r.finish(&c)
}

// dateAlone cuts off the layout's time, and reports false if that comes first.
func (l Layout) dateAlone() (Layout, bool) {
	end := len(l.parts)
	for end > 0 && (l.parts[end-1].field < year || l.parts[end-1].field > day) {
		end--
	}
	l.parts = l.parts[:end]
	return l, !slices.ContainsFunc(l.parts, func(p part) bool { return p.field > day })
}

// gap consumes what stands between the parts of a date, and reports whether there was any.
func (r *reader) gap() bool {
	before := len(r.rest)
	r.rest = bytes.TrimLeft(r.rest, " -/.,年月")
	return len(r.rest) < before
}

func (r *reader) ordinal() int {
	value := r.digits(1, 2)
	_ = r.word("st") || r.word("nd") || r.word("rd") || r.word("th")
	return value
}

// clock reads what may follow a date: a time of 12 or 24 hours, and then an offset.
func (r *reader) clock(c *civil) {
	if !r.word(", ") && !r.word(" at ") && !r.word(" ") && !r.word("T") {
		return
	}
	r.rest = bytes.TrimLeft(r.rest, " ")
	c[hour] = r.digits(1, 2)
	r.need(':')
	r.minutes(c)
	r.skip(' ')
	if afternoon := r.word("PM") || r.word("p.m."); afternoon || r.word("AM") || r.word("a.m.") {
		r.failed = r.failed || c[hour] < 1 || c[hour] > 12
		c[hour] %= 12
		if afternoon {
			c[hour] += 12
		}
		r.skip(' ')
	}
	c[zone] = r.offset()
}
