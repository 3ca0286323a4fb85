package spelling

import (
	"bytes"
	"cmp"
	"math"
	"time"
)

// A Moment is a time in UTC.
type Moment struct {
	Seconds int64 // since 1970
	Nanos   int32
	// East is the offset that it was written with, in seconds.
	East int32
}

// AsWritten returns the moment at which a clock in UTC shows what was written.
func (m Moment) AsWritten() Moment { return Moment{Seconds: m.Seconds + int64(m.East), Nanos: m.Nanos} }

// Compare returns -1, 0 or 1 as m is before, at or after other.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(cmp.Compare(m.Seconds, other.Seconds), cmp.Compare(m.Nanos, other.Nanos))
}

// Year returns the moment's year.
func (m Moment) Year() int { return civilOf(m)[year] }

// Units returns the number of whole units from 1970 to m, rounded down.
func (m Moment) Units(unit time.Duration) (int64, Fit) {
	if unit == time.Second {
		return m.Seconds, Exact
	}
	if unit > time.Second {
		units, _ := floorDivide(m.Seconds, int64(unit/time.Second))
		return units, Exact
	}
	perSecond := int64(time.Second / unit)
	switch limit := math.MaxInt64/perSecond - 1; {
	case m.Seconds > limit:
		return math.MaxInt64, Overflow
	case m.Seconds < -limit:
		return math.MinInt64, Overflow
	}
	return m.Seconds*perSecond + int64(m.Nanos)/int64(unit), Exact
}

// MomentAt returns the moment that many units after the start of 1970.
func MomentAt(units int64, unit time.Duration) Moment {
	if unit >= time.Second {
		return Moment{Seconds: units * int64(unit/time.Second)}
	}
	seconds, rest := floorDivide(units, int64(time.Second/unit))
	return Moment{Seconds: seconds, Nanos: int32(rest * int64(unit))}
}

// civil holds what a clock and a calendar show. Its zone is in seconds east.
type civil [fieldCount]int

func civilOf(m Moment) civil {
	t := time.Unix(m.Seconds, 0).UTC()
	y, mo, d := t.Date()
	h, mi, s := t.Clock()
	return civil{year: y, month: int(mo), day: d, hour: h, minute: mi, second: s, fraction: int(m.Nanos)}
}

// moment rejects what time.Date would carry over, such as 30 February.
func (c *civil) moment() (Moment, bool) {
	if c[month] < 1 || c[month] > 12 || c[day] < 1 || c[hour] > 23 || c[minute] > 59 || c[second] > 59 {
		return Moment{}, false
	}
	t := time.Date(c[year], time.Month(c[month]), c[day], c[hour], c[minute], c[second], 0, time.UTC)
	return Moment{t.Unix() - int64(c[zone]), int32(c[fraction]), int32(c[zone])}, c[day] <= 28 || t.Day() == c[day]
}

// A reader consumes a cell. After a mismatch it stays failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) digits(least, most int) (value int) {
	n := 0
	for ; n < most && n < len(r.rest) && r.rest[n]-'0' <= 9; n++ {
		value = value*10 + int(r.rest[n]-'0')
	}
	r.rest, r.failed = r.rest[n:], r.failed || n < least
	return value
}

// skip consumes the next byte if it is c.
func (r *reader) skip(c byte) bool {
	found := len(r.rest) > 0 && r.rest[0] == c
	if found {
		r.rest = r.rest[1:]
	}
	return found
}

func (r *reader) need(c byte) { r.failed = !r.skip(c) || r.failed }

// word consumes text, in either case, if it comes next.
func (r *reader) word(text string) bool {
	found := len(r.rest) >= len(text) && bytes.EqualFold(r.rest[:len(text)], []byte(text))
	if found {
		r.rest = r.rest[len(text):]
	}
	return found
}

func (r *reader) nanos() int {
	before := len(r.rest)
	value := r.digits(1, 9)
	value *= int(powersOfTen[9-(before-len(r.rest))])
	r.rest = r.rest[leadingDigits(r.rest):]
	return value
}

// minutes reads a time from its minutes on.
func (r *reader) minutes(c *civil) {
	c[minute] = r.digits(2, 2)
	if r.skip(':') {
		c[second] = r.digits(2, 2)
		if r.skip('.') || r.skip(',') {
			c[fraction] = r.nanos()
		}
	}
}

func (r *reader) monthName() int {
	for m := time.January; m <= time.December; m++ {
		if r.word(m.String()) || m == time.September && r.word("Sept") || r.word(m.String()[:3]) {
			return int(m)
		}
	}
	return 0
}

// offset reads Z, UTC, +01, +0100, +01:00 or nothing, as seconds east.
func (r *reader) offset() int {
	if r.word("Z") {
		return 0
	}
	_ = r.word("UTC") || r.word("GMT")
	sign := 1
	if r.skip('-') {
		sign = -1
	} else if !r.skip('+') {
		return 0
	}
	hours, minutes := r.digits(2, 2), 0
	if r.skip(':') || leadingDigits(r.rest) > 0 {
		minutes = r.digits(2, 2)
	}
	r.failed = r.failed || hours > 23 || minutes > 59
	return sign * (hours*3600 + minutes*60)
}

func (r *reader) finish(c *civil) (Moment, bool) {
	if r.failed || len(r.rest) > 0 {
		return Moment{}, false
	}
	return c.moment()
}

// ParseISO reads an ISO 8601 date, with or without a time and an offset.
func ParseISO(cell []byte) (Moment, bool) {
	if moment, ok := parsePlainISO(cell); ok {
		return moment, true
	}
	var c civil
	r := reader{rest: narrow(cell)}
	r.skip('+')
	c[year] = r.digits(4, 4)
	r.need('-')
	c[month] = r.digits(1, 2)
	r.need('-')
	c[day] = r.digits(1, 2)
	if r.skip(' ') || r.skip('T') || r.skip('t') {
		c[hour] = r.digits(1, 2)
		r.need(':')
		r.minutes(&c)
		if len(r.rest) > 0 {
			r.skip(' ')
			c[zone] = r.offset()
		}
	}
	return r.finish(&c)
}

// Parse reads a cleaned cell in this layout. Where that is not ambiguous, it
// lets leading zeros be left out.
func (l Layout) Parse(cell []byte) (Moment, bool) {
	r := reader{rest: narrow(cell)}
	c := l.read(&r)
	return r.finish(&c)
}

// StartsLike reports whether a cleaned cell begins with something in this layout.
func (l Layout) StartsLike(cell []byte) bool {
	r := reader{rest: narrow(cell)}
	l.read(&r)
	return !r.failed
}

// A layout without a date reads the first day of 1970, and one without a day the middle of the month.
const MiddleOfMonth = 15

func (l Layout) read(r *reader) (c civil) {
	c[year], c[month], c[day] = 1970, 1, 1
	for i, p := range l.parts {
		if p.field == year && l.isPartial {
			c[day] = MiddleOfMonth
		}
		switch {
		case r.failed:
			return c
		case p.field == literal:
			r.failed = !r.word(p.narrowed) || r.failed
		case p.field == year:
			c[year] = r.digits(p.width, p.width)
			if p.width == 2 {
				c[year] = l.firstYear + (c[year]+100-l.firstYear%100)%100
			}
		case p.field == month && p.width > 2:
			c[month] = r.monthName()
			r.failed = r.failed || c[month] == 0
		case p.field == fraction:
			c[fraction] = r.nanos()
		case p.field == meridiem:
			if r.word("PM") {
				c[meridiem] = 12
			} else {
				r.failed = !r.word("AM") || r.failed
			}
		case p.field == zone:
			c[zone] = r.offset()
		case p.field >= minute || l.touchesDigits(i):
			c[p.field] = r.digits(2, 2)
		default:
			c[p.field] = r.digits(1, 2)
		}
	}
	if l.width(meridiem) > 0 {
		r.failed = r.failed || c[hour] < 1 || c[hour] > 12
		c[hour] = c[hour]%12 + c[meridiem]
	}
	return c
}
