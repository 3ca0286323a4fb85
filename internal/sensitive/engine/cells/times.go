package cells

import (
	"strconv"
	"time"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// The engines' own calendars fail on dates that do not exist, and differ before the year 1. So
// the arithmetic is that of package spelling.
const secondsInDay int64 = spelling.SecondsInDay

// A moment is a spelling.Moment. Its seconds are NULL if the cell is no time.
type moment struct {
	seconds, nanos sql.Expr
}

// time returns the cell in whole units. Those beyond the bounds may be cut short, but stay beyond them.
func (c *Cell) time(rule codec.TimeRule) sql.Expr {
	var at moment
	if c.kind == sql.Date || c.kind == sql.Timestamp {
		at = c.storedMoment()
	} else {
		at = c.writtenBy(rule)
	}
	if rule.Unit >= time.Second {
		return c.Name(c.floored(at.seconds, int64(rule.Unit/time.Second)))
	}
	first, last := spelling.MomentAt(rule.Low, rule.Unit).Seconds, spelling.MomentAt(rule.High, rule.Unit).Seconds
	return c.Let("CASE WHEN $1 < $2 THEN $3 WHEN $1 > $4 THEN $5 ELSE $1 * $6 + $7 END", at.seconds, first, rule.Low-1, last, rule.High+1,
		int64(time.Second/rule.Unit), c.Quotient(at.nanos, int64(rule.Unit)))
}

// writtenBy is codec.TimeRule.Parse. If the unit is the day, it leaves out any offset.
func (c *Cell) writtenBy(rule codec.TimeRule) moment {
	patterns := []spelling.TimePattern{spelling.ISOPattern(!rule.ReadsISO), rule.Layout.Pattern()}
	if loose, ok := rule.Layout.LoosePattern(); ok {
		patterns = append(patterns, loose)
	}
	if rule.ReadsISO {
		patterns = append(patterns, spelling.ClearPatterns(c.Bytewise)...)
	}
	return c.written(c.narrowed(c.cleaned()), patterns, rule)
}

// floored divides a BIGINT, rounding down.
func (c *Cell) floored(value sql.Expr, divisor int64) sql.Expr {
	if divisor == 1 {
		return value
	}
	return c.Quotient(c.F("$1 - CASE WHEN $1 < 0 THEN $2 ELSE 0 END", value, divisor-1), divisor)
}

func (c *Cell) momentAt(units sql.Expr, unit time.Duration) moment {
	perSecond := int64(time.Second / unit)
	seconds := c.Name(c.floored(units, perSecond))
	return moment{seconds: seconds, nanos: c.Let("($1 - $2 * $3) * $4", units, seconds, perSecond, int64(unit))}
}

func (c *Cell) storedMoment() moment {
	return c.momentAt(c.Name(c.Micros(c.value, c.kind)), time.Microsecond)
}

// written reads narrowed text by the first pattern that it matches, or as a serial if there is one.
func (c *Cell) written(text sql.Expr, patterns []spelling.TimePattern, rule codec.TimeRule) moment {
	records := c.Case()
	if rule.ReadsISO { // finding groups is slow, and most cells are like this
		records.When(c.Matches(text, "[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ t][0-9]{2}:[0-9]{2}:[0-9]{2})?"), c.F("translate($1, '- t:', '||||')", text))
	}
	for _, pattern := range patterns {
		records.When(c.Matches(text, pattern.Regexp), c.Groups(text, pattern.Regexp, pattern.Groups))
	}
	at := c.ofRecord(c.Name(records.End()), rule)
	if rule.Serial == nil {
		return at
	}
	counted := c.serial(text, *rule.Serial)
	return moment{seconds: c.Let("COALESCE($1, $2)", counted.seconds, at.seconds), nanos: c.Let("COALESCE($1, $2)", counted.nanos, at.nanos)}
}

// ofRecord reads the groups of a spelling.TimePattern, joined by bars.
func (c *Cell) ofRecord(record sql.Expr, rule codec.TimeRule) moment {
	firstYear := rule.Layout.FirstYear()
	var fields [9]sql.Expr
	for i := range fields {
		fields[i] = c.Let("split_part($1, '|', $2)", record, i+1)
	}
	if rule.Layout.IsPartial() {
		unwritten := []string{"1970", "1", strconv.Itoa(spelling.MiddleOfMonth)}
		if rule.Layout.IsClock() {
			unwritten[2] = "1"
		}
		for i, usual := range unwritten {
			fields[i] = c.Let("CASE WHEN $1 = '' THEN $2 ELSE $1 END", fields[i], usual)
		}
	}
	number := func(digits sql.Expr) sql.Expr { return c.F("CAST('0' || $1 AS INT)", digits) }
	year := c.Let("CASE WHEN length($1) = 2 THEN $2 + ($3 + $4) % 100 ELSE $3 END", fields[0], firstYear, number(fields[0]), 100-firstYear%100)
	month := c.Let("CASE WHEN length($1) > 2 THEN CAST($2 AS INT) ELSE $3 END", fields[1],
		c.Quotient(c.F("position(left($1, 3) IN '..janfebmaraprmayjunjulaugsepoctnovdec')", fields[1]), 3), number(fields[1]))
	day, hour, minute, second := c.Name(number(fields[2])), c.Name(number(fields[3])), c.Name(number(fields[4])), c.Name(number(fields[5]))
	meridiem, zone := fields[7], c.Let("translate($1, 'zutcgm:', '')", fields[8])
	zoneHours, zoneMinutes := c.Name(number(c.F("substr($1, 2, 2)", zone))), c.Name(number(c.F("substr($1, 4, 2)", zone)))

	monthDays := c.F("CASE WHEN $1 IN (4, 6, 9, 11) THEN 30 WHEN $1 <> 2 THEN 31 WHEN $2 % 4 = 0 AND ($2 % 100 <> 0 OR $2 % 400 = 0) THEN 29 ELSE 28 END", month, year)
	exists := c.All([]sql.Expr{c.F("$1 BETWEEN 1 AND 12 AND $2 BETWEEN 1 AND $3", month, day, monthDays),
		c.F("CASE WHEN $1 = '' THEN $2 <= 23 ELSE $2 BETWEEN 1 AND 12 END", meridiem, hour),
		c.F("$1 <= 59 AND $2 <= 59 AND $3 <= 23 AND $4 <= 59", minute, second, zoneHours, zoneMinutes)})

	years := c.Let("$1 + CASE WHEN $2 > 2 THEN 400 ELSE 399 END", year, month)
	days := c.F("365 * $1 + $2 - $3 + $4 + $5 + $6 - 1 - $7", years, c.Quotient(years, 4), c.Quotient(years, 100), c.Quotient(years, 400),
		c.Quotient(c.F("153 * (($1 + 9) % 12) + 2", month), 5), day, spelling.DaysBefore1970)
	hours := c.F("CASE left($1, 1) WHEN 'a' THEN $2 % 12 WHEN 'p' THEN $2 % 12 + 12 ELSE $2 END", meridiem, hour)
	east := c.F("($1 * 60 + $2) * CASE WHEN left($3, 1) = '-' THEN -1 ELSE 1 END", zoneHours, zoneMinutes, zone)
	if rule.Unit == spelling.Day {
		east = c.F("0")
	}
	return moment{seconds: c.Let("CASE WHEN $1 THEN $2 * $3 + ($4 * 60 + $5 - $6) * 60 + $7 END", exists, days, secondsInDay, hours, minute, east, second),
		nanos: c.Let("CAST(rpad('0' || $1, 10, '0') AS BIGINT)", fields[6])}
}

// serial is spelling.Serial.Parse.
func (c *Cell) serial(text sql.Expr, serial spelling.Serial) moment {
	marks := c.Case()
	for _, mark := range []byte(".,") {
		marks.When(c.Matches(text, spelling.NumberPattern(mark)), c.plain(text, mark))
	}
	number := c.split(marks.End())
	size := c.size(number)
	if serial == spelling.Excel {
		size = c.F("CASE WHEN NOT $1 AND $2 >= 1 AND $2 < $3 THEN $2 + 1 ELSE $2 END", number.negative, size, spelling.FirstExcelDay-1)
	}
	const farOff = 1e17
	exact := c.Name(c.clamped(c.F("$1 * $2", size, float64(serial.Unit/time.Millisecond)), 0.0, farOff))
	millis := c.Let("(CAST(floor($1) AS BIGINT) + CASE WHEN $1 - floor($1) >= $2 THEN 1 ELSE 0 END) * CASE WHEN $3 THEN -1 ELSE 1 END + $4",
		exact, 0.5, number.negative, 1000*serial.Epoch)
	return c.momentAt(c.Let("CASE WHEN $1 BETWEEN $2 AND $3 THEN $1 END", millis, int64(1000*spelling.FirstSecond), int64(1000*spelling.LastSecond+999)), time.Millisecond)
}

// calendar returns the date of a second since 1970.
func (c *Cell) calendar(seconds sql.Expr) (year, month, day sql.Expr) {
	quarters := c.Let("4 * ($1 + $2) + 3", c.floored(seconds, secondsInDay), spelling.DaysBefore1970)
	inCentury := c.Let("($1 % $2) | 3", quarters, spelling.DaysIn400Years)
	inYear := c.Name(c.Quotient(c.F("$1 % 1461", inCentury), 4))
	fromMarch := c.Name(c.Quotient(c.F("5 * $1 + 2", inYear), 153))
	year = c.F("100 * $1 + $2 - CASE WHEN $3 < 10 THEN 400 ELSE 399 END", c.Quotient(quarters, spelling.DaysIn400Years), c.Quotient(inCentury, 1461), fromMarch)
	return year, c.F("($1 + 2) % 12 + 1", fromMarch), c.F("$1 - $2 + 1", inYear, c.Quotient(c.F("153 * $1 + 2", fromMarch), 5))
}
