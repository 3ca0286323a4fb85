package spelling

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Layout is a way to spell a date or a time, such as DD/MM/YYYY HH:mm.
type Layout struct {
	parts []part
	// firstYear starts the hundred years that a two-digit year stands for.
	firstYear  int
	isPlainISO bool
	// isPartial marks a month or a time of day, and isMidnight a day that is written with the time 00:00:00.
	isPartial, isMidnight bool
}

type part struct {
	field   field
	width   int // in letters of the format: MM is 2
	literal string
	// narrowed is the literal as it is matched.
	narrowed string
}

type field uint8

const (
	literal field = iota
	year
	month
	day
	hour
	minute
	second
	fraction
	meridiem
	zone
	fieldCount
)

// widths lists how many letters each field may have.
var widths = [fieldCount]string{
	year: "24", month: "1234", day: "12", hour: "12", minute: "2", second: "2", fraction: "123456789", meridiem: "1", zone: "1",
}

// ParseLayout reads a format. Letters may be of either case, and their place
// settles the rest: MM is minutes after an hour, and SS a fraction after seconds.
func ParseLayout(format string) (Layout, error) {
	layout := Layout{isPlainISO: format == PlainISO, isMidnight: midnight.MatchString(format)}
	for rest := format; rest != ""; {
		letter, size := utf8.DecodeRuneInString(rest)
		next := part{literal: rest[:size], narrowed: string(narrowRune(letter))}
		if letter < utf8.RuneSelf && unicode.IsLetter(letter) && letter != 'T' {
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			next = part{field: layout.fieldFor(unicode.ToUpper(letter)), width: size}
			if size > 9 || !strings.ContainsRune(widths[next.field], rune('0'+size)) {
				return Layout{}, fmt.Errorf("%q is not a part of a date or time", rest[:size])
			}
			if layout.width(next.field) > 0 {
				return Layout{}, fmt.Errorf("%q repeats an earlier part", rest[:size])
			}
		} else if unicode.IsDigit(letter) && !layout.isMidnight || !unicode.IsPrint(letter) {
			return Layout{}, fmt.Errorf("%q is not a part of a date or time", rest[:size])
		}
		layout.parts, rest = append(layout.parts, next), rest[size:]
	}
	layout.isPartial = layout.width(day) == 0
	return layout, layout.check(format)
}

var midnight = regexp.MustCompile(`^[YMD./-]+[ T]00:00:00Z?$`)

func (l Layout) fieldFor(letter rune) field {
	switch {
	case letter == 'M' && l.last() == hour:
		return minute
	case letter == 'S' && l.last() == second:
		return fraction
	}
	return map[rune]field{'Y': year, 'M': month, 'D': day, 'H': hour, 'S': second, 'F': fraction, 'A': meridiem, 'Z': zone}[letter]
}

func (l Layout) last() (last field) {
	for _, p := range l.parts {
		if p.field != literal {
			last = p.field
		}
	}
	return last
}

// width returns the number of letters of a field, or zero if it is absent.
func (l Layout) width(f field) int {
	for _, p := range l.parts {
		if p.field == f {
			return p.width
		}
	}
	return 0
}

func (l Layout) check(format string) error {
	hasMonth, hasHour := l.width(year) > 0 && l.width(month) > 0, l.width(hour) > 0
	if isMonth, isClock := hasMonth && !hasHour && !l.isMidnight, l.width(year)+l.width(month) == 0 && hasHour; l.isPartial && !isMonth && !isClock || !l.isPartial && !hasMonth {
		return errors.New("it needs a year, a month and a day, unless it is just a month or a time of day")
	}
	for finer, coarser := range [fieldCount]field{minute: hour, second: minute, fraction: second, meridiem: hour, zone: hour} {
		if coarser != literal && l.width(field(finer)) > 0 && l.width(coarser) == 0 && !l.isMidnight {
			return errors.New("a part of the time is missing")
		}
	}
	if strings.TrimSpace(format) != format {
		return errors.New("it starts or ends with a space")
	}
	for i, p := range l.parts {
		if p.width == 1 && p.isDigits() && p.field != fraction && l.touchesDigits(i) {
			return errors.New("a part of one or two digits needs separators")
		}
	}
	return nil
}

func (p part) isDigits() bool {
	return year <= p.field && p.field <= fraction && !(p.field == month && p.width > 2)
}

func (l Layout) touchesDigits(i int) bool {
	return i > 0 && l.parts[i-1].isDigits() || i+1 < len(l.parts) && l.parts[i+1].isDigits()
}

// HasShortYear reports whether the layout writes years with two digits.
func (l Layout) HasShortYear() bool { return l.width(year) == 2 }

// IsPartial reports whether the layout is of a month alone, or a time of day alone.
func (l Layout) IsPartial() bool { return l.isPartial }

// IsClock reports whether it is of a time of day alone.
func (l Layout) IsClock() bool { return l.isPartial && l.width(year) == 0 }

// WholeDay spells the first and last time of day.
func (l Layout) WholeDay() (first, last string) {
	return string(l.Append(nil, Moment{})), string(l.Append(nil, Moment{Seconds: SecondsInDay - 1, Nanos: 999_999_999}))
}

// HasClock reports whether it writes a time of day, which may always be midnight.
func (l Layout) HasClock() bool { return l.isMidnight || l.width(hour) > 0 }

// HasZone reports whether the layout writes an offset.
func (l Layout) HasZone() bool { return l.width(zone) > 0 }

// FromYear returns the layout with two-digit years standing for first and the 99
// years after it.
func (l Layout) FromYear(first int) Layout {
	l.firstYear = first
	return l
}

// Day is the unit of a layout without a time.
const Day = 24 * time.Hour

// Unit returns the shortest span that the layout can tell apart.
func (l Layout) Unit() time.Duration {
	switch {
	case l.width(second) > 0:
		return time.Second / time.Duration(powersOfTen[l.width(fraction)])
	case l.width(minute) > 0:
		return time.Minute
	case l.width(hour) > 0:
		return time.Hour
	}
	return Day
}

// ContradictsISO reports whether the layout could spell a date that ISO 8601
// would read as another, as YYYY-DD-MM does.
func (l Layout) ContradictsISO() bool {
	return len(l.parts) > 2 && l.parts[0].field == year && l.parts[1].field == literal && l.parts[2].field == day
}

// Append spells a moment, in UTC.
func (l *Layout) Append(dst []byte, at Moment) []byte {
	if l.isPlainISO {
		return appendPlainISO(dst, at)
	}
	c := civilOf(at)
	hours := c[hour]
	if l.width(meridiem) > 0 {
		c[hour] = (hours+11)%12 + 1
	}
	for _, p := range l.parts {
		switch value := c[p.field]; {
		case p.field == literal:
			dst = append(dst, p.literal...)
		case p.field == month && p.width == 3:
			dst = append(dst, time.Month(value).String()[:3]...)
		case p.field == month && p.width == 4:
			dst = append(dst, time.Month(value).String()...)
		case p.field == fraction:
			dst = appendPadded(dst, value/int(powersOfTen[9-p.width]), p.width)
		case p.field == meridiem:
			dst = append(dst, "AP"[hours/12], 'M')
		case p.field == zone:
			dst = append(dst, 'Z')
		case p.width == 1 && value >= 10:
			dst = appendPadded(dst, value, 2)
		default:
			dst = appendPadded(dst, value, p.width)
		}
	}
	return dst
}

// appendPadded spells the last width digits of value.
func appendPadded(dst []byte, value, width int) []byte {
	if width == 2 {
		return append(dst, byte('0'+uint(value)/10%10), byte('0'+uint(value)%10))
	}
	dst = append(dst, "000000000"[:width]...)
	for i, rest := len(dst)-1, uint(value); i >= len(dst)-width; i, rest = i-1, rest/10 {
		dst[i] += byte(rest % 10)
	}
	return dst
}
