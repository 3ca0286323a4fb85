package spelling

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// This file states the readers' rules as regular expressions and tables, for SQL. The patterns
// are for a whole cell that is cleaned, narrowed and in lower case. The tests of package
// cells hold them to the readers.

// Invisibles are the characters that Clean trims.
var Invisibles = sync.OnceValue(func() string {
	var runes []rune
	for r := rune(0); r <= '\uffff'; r++ {
		if IsInvisible(r) {
			runes = append(runes, r)
		}
	}
	return string(runes)
})

// Narrowings maps each character that the readers take for an ASCII one.
var Narrowings = sync.OnceValue(func() map[rune]string {
	return changedBy('\uffff', func(r rune) string { return string(narrowRune(r)) })
})

// Foldings maps each character that FoldValue changes. Any space becomes a plain one.
var Foldings = sync.OnceValue(func() map[rune]string {
	const lastCased = 0x1ffff
	return changedBy(lastCased, func(r rune) string {
		if unicode.IsSpace(r) {
			return " "
		} else if !unicode.IsGraphic(r) || unicode.Is(unicode.Lo, r) {
			return string(r)
		}
		return FoldValue([]byte(string(r)))
	})
})

func changedBy(last rune, change func(rune) string) map[rune]string {
	changes := map[rune]string{}
	for r := range last + 1 {
		if image := change(r); image != string(r) {
			changes[r] = image
		}
	}
	return changes
}

// NumberPattern matches what ParseDecimal reads with a decimal mark and any one of some
// thousands marks, but for its limit on magnitude.
func NumberPattern(decimal byte, thousands ...byte) string {
	whole := "[0-9]+"
	for _, mark := range thousands {
		if mark != 0 {
			whole += fmt.Sprintf("|[1-9][0-9]{0,2}(?:[%c][0-9]{3})+", mark)
		}
	}
	body := fmt.Sprintf("(?:(?:%s)(?:[%c][0-9]*)?|[%[2]c][0-9]+)(?:e[+-]?[0-9]{1,3})?", whole, decimal)
	return fmt.Sprintf("[+-]?%[1]s|%[1]s-|[(]%[1]s[)]", body)
}

// A TimePattern matches one spelling of times, whether or not the time exists.
type TimePattern struct {
	Regexp string
	// Groups numbers the groups of the year, month, day, hour, minute, second, fraction,
	// meridiem and zone, in that order. It has zero for any that is absent.
	Groups []int
}

const (
	monthNames    = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
	oneOrTwo      = "([0-9]{1,2})"
	minutesOnward = ":([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]+))?)? ?"
	offsetPattern = "(z|(?:utc|gmt)?(?:[+-][0-9]{2}(?::?[0-9]{2})?)?)"
	bareClock     = oneOrTwo + minutesOnward + "(?:([ap]m|[ap][.]m[.]) ?)?" + offsetPattern
	clockPattern  = "(?:(?:, | at | |t) *" + bareClock + ")?"
)

var clockFields = []field{hour, minute, second, fraction, meridiem, zone}

func timePattern(text string, fields ...field) TimePattern {
	p := TimePattern{text, make([]int, zone)}
	for i, f := range fields {
		p.Groups[f-year] = i + 1
	}
	return p
}

// ISOPattern is that of ParseISO. If signed, the year must have its plus.
func ISOPattern(signed bool) TimePattern {
	text := "([0-9]{4})-" + oneOrTwo + "-" + oneOrTwo + "(?:[ t]" + oneOrTwo + minutesOnward + offsetPattern + ")?"
	if !signed {
		text = "?" + text
	}
	return timePattern("[+]"+text, year, month, day, hour, minute, second, fraction, zone)
}

// ClearPatterns are those of ParseClear, for an engine that matches characters or else bytes.
func ClearPatterns(bytewise bool) []TimePattern {
	const (
		ordinal = oneOrTwo + "(?:st|nd|rd|th)?"
		name    = "(" + monthNames + ")"
	)
	gap := "[ /.,年月-]" // Java would recurse for each repeat of an alternation, and overflow its stack
	if bytewise {
		gap = "(?:[ /.,-]|年|月)"
	}
	weekday := "(?:(?:sun(?:day)?|mon(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|fri(?:day)?|sat(?:urday)?)" + gap + "*)?"
	clear := func(date string, fields ...field) TimePattern {
		return timePattern(weekday+date+clockPattern, append(fields, clockFields...)...)
	}
	return []TimePattern{
		clear("([0-9]{4})(?![0-9])"+gap+"*([0-9]{1,2}|"+monthNames+")"+gap+"+"+oneOrTwo+"(?:日)?", year, month, day),
		clear(name+gap+"*"+ordinal+gap+"+([0-9]{4})", month, day, year),
		clear(ordinal+gap+"*"+name+gap+"*([0-9]{4})", day, month, year),
	}
}

// Pattern is that of Parse.
func (l Layout) Pattern() TimePattern {
	text, fields := l.pattern(nil)
	return timePattern(text, fields...)
}

// LoosePattern is that of ParseLoosely, if it can read anything.
func (l Layout) LoosePattern() (TimePattern, bool) {
	if l.IsClock() {
		return timePattern(bareClock, clockFields...), true
	}
	date, ok := l.dateAlone()
	if !ok {
		return TimePattern{}, false
	}
	text, fields := date.pattern(nil)
	return timePattern(text+clockPattern, append(fields, clockFields...)...), true
}

// FirstYear is the first of the hundred years that two digits stand for.
func (l Layout) FirstYear() int { return l.firstYear }

// pattern has a group for each field, unless the fields' values are given.
func (l Layout) pattern(values func(part) string) (text string, fields []field) {
	for i, p := range l.parts {
		if p.field == literal {
			text += anyCase([]rune(p.narrowed)[0])
			continue
		}
		if values != nil {
			text += "(?:" + values(p) + ")"
			continue
		}
		fields = append(fields, p.field)
		switch {
		case p.field == year:
			text += fmt.Sprintf("([0-9]{%d})", p.width)
		case p.field == month && p.width > 2:
			text += "(" + monthNames + ")"
		case p.field == fraction:
			text += "([0-9]+)"
		case p.field == meridiem:
			text += "([ap]m)"
		case p.field == zone:
			text += offsetPattern
		case p.field >= minute || l.touchesDigits(i):
			text += "([0-9]{2})"
		default:
			text += oneOrTwo
		}
	}
	return text, fields
}

func anyCase(r rune) string {
	text := regexp.QuoteMeta(string(r))
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		text += "|" + string(other)
	}
	return "(?:" + text + ")"
}

// FormPatterns returns patterns for the dates of CommonForms, and for the clocks that may follow
// each. Form k has date k/len(clocks) and clock k%len(clocks). They match only times that exist.
func FormPatterns() (dates, clocks []string) {
	for _, format := range commonDates {
		layout, _ := ParseLayout(format)
		dates = append(dates, layout.existingDates())
	}
	for _, format := range commonClocks {
		layout, _ := ParseLayout(format) // its parts are good, though it has no date
		clocks = append(clocks, layout.ExistingPattern())
	}
	return dates, clocks
}

// ExistingPattern matches what a layout without a day reads.
func (l Layout) ExistingPattern() string {
	hours, months := "[01]?[0-9]|2[0-3]", "0?[1-9]|1[0-2]"
	if l.width(meridiem) > 0 {
		hours = months
	}
	if l.width(month) > 2 {
		months = monthNames
	}
	text, _ := l.pattern(func(p part) string {
		return map[field]string{year: "[0-9]{4}", month: months, hour: hours, minute: "[0-5][0-9]", second: "[0-5][0-9]", fraction: "[0-9]+", meridiem: "[ap]m"}[p.field]
	})
	return text
}

func (l Layout) existingDates() string {
	const fourths = "[02468][048]|[13579][26]"
	anyYear, leapYear := "[0-9]{4}", "[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:"+fourths+")00"
	if l.HasShortYear() {
		anyYear, leapYear = "[0-9]{2}", fourths
	}
	var kinds []string
	for _, kind := range []struct {
		years, days       string
		shortest, longest uint8 // of the months
	}{{anyYear, "0?[1-9]|1[0-9]|2[0-8]", 28, 31}, {anyYear, "29|30", 30, 31}, {anyYear, "31", 31, 31}, {leapYear, "29", 28, 28}} {
		var months []string
		for m, days := range daysInMonth {
			if days < kind.shortest || days > kind.longest {
				continue
			}
			if l.width(month) > 2 {
				months = append(months, strings.Split(monthNames, "|")[m])
			} else {
				months = append(months, strings.Replace(fmt.Sprintf("%2d", m+1), " ", "0?", 1))
			}
		}
		text, _ := l.pattern(func(p part) string {
			return map[field]string{year: kind.years, month: strings.Join(months, "|"), day: kind.days}[p.field]
		})
		kinds = append(kinds, text)
	}
	return "(?:" + strings.Join(kinds, "|") + ")"
}
