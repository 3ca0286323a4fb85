package cells

import (
	"math"
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// Class is kind.Rule.Of.
func (c *Cell) Class(rule kind.Rule) sql.Expr {
	if pools := rule.Pools; pools != nil {
		rule.Pools = nil
		return c.Element(pools, c.Name(c.Class(rule)))
	}
	text := c.narrowed(c.cleaned())
	switch rule.By {
	case kind.Size:
		return c.bySize(c.parsed(c.withoutUnit(text), rule.Marks))
	case kind.Value:
		return c.byValue(c.parsed(c.withoutUnit(text), rule.Marks))
	case kind.Year:
		year, _, _ := c.calendar(c.writtenBy(rule.TimeRule()).seconds)
		return c.F("COALESCE($1 - $2, $3)", c.clamped(c.Name(year), kind.FirstYear, kind.LastYear), kind.FirstYear-1, kind.Missing)
	case kind.Listing:
		_, reading := c.Encode(rule.Column())
		return c.F("CASE $1 WHEN $2 THEN $3 WHEN $4 THEN $5 ELSE $6 END", reading, int(codec.Kept), kind.Listed, int(codec.Unreadable), kind.Unlisted, kind.Missing)
	}
	return c.bySpelling(text, rule.Marks)
}

func (c *Cell) byValue(number decimal) sql.Expr {
	whole, _ := c.units(number, 0)
	classes := c.Case().When(c.F("$1 IS NULL", number.digits), kind.Missing)
	for _, s := range kind.Stretches {
		classes.When(c.F("$1 BETWEEN $2 AND $3", whole, s.Low, s.High), c.F("CAST($1 AS INT) + $2", whole, s.First-s.Low))
	}
	return classes.Else(c.bySize(number))
}

func (c *Cell) bySize(number decimal) sql.Expr {
	size := c.Name(c.clamped(c.size(number), math.Exp2(-kind.Powers/2), math.Exp2(kind.Powers/2-1)))
	// The logarithm is only near the truth. A comparison with an exact power of two settles it.
	nearest := c.Let("CAST(floor(ln($1) / $2 + $3) AS INT)", size, math.Ln2, 0.5)
	step := c.F("$1 + $2 - CASE WHEN $3 < power($4, $1) THEN 1 ELSE 0 END", nearest, kind.Powers/2+1, size, 2.0)
	return c.F("CASE WHEN $1 IS NULL THEN $2 WHEN $1 = '' THEN $3 WHEN $4 THEN $3 - $5 ELSE $3 + $5 END", number.digits, kind.Missing, kind.Zero, number.negative, step)
}

func (c *Cell) bySpelling(text sql.Expr, marks spelling.Marks) sql.Expr {
	cell, plain := c.cleaned(), c.withoutUnit(text)
	number := c.parsed(plain, marks)
	decimals := c.Name(c.decimals(number))
	numbers := c.Case().When(c.Matches(cell, "0[0-9]+"), kind.Padded).When(c.F("$1 > 0", decimals), c.F("$1 + $2", kind.Whole, decimals)).
		When(c.F("position($1 IN $2) > 0", string(marks.Other().Decimal), plain), kind.Grouped).When(c.Matches(cell, kind.PackedPattern), kind.Packed).
		When(c.F("$1 = ''", number.digits), kind.Nought).When(c.F("length($1) + $2 = 1", number.digits, number.exponent), kind.Digit).Else(kind.Whole)
	hasDigit := c.Let("octet_length($1) > $2 OR $3", cell, codec.MaxTextBytes, c.Matches(text, "[^0-9]*[0-9].*"))
	classes := c.Case().When(c.isOneOf(cell, spelling.MissingWords...), kind.Missing).When(c.isOneOf(cell, spelling.NoQuantityWords...), kind.NoAnswer).
		When(c.F("NOT $1", hasDigit), kind.Word).When(c.F("$1 IS NOT NULL", number.digits), numbers)
	if marks.Thousands == 0 {
		other := c.parsed(plain, marks.Other())
		classes.When(c.F("$1 AND NOT $2", c.Matches(plain, spelling.NumberPattern(marks.Decimal, marks.Other().Decimal)), c.isAmount(plain, marks)), kind.Doubtful).
			When(c.F("$1 IS NOT NULL", other.digits), c.F("$1 + GREATEST(1, $2)", kind.OtherMark, c.decimals(other)))
	}
	hasColon := c.F("position(':' IN $1) > 0", cell)
	iso := c.Case().When(c.F("NOT $1", hasColon), kind.ISO).When(c.Matches(c.F("lower($1)", cell), ".{8,11}"+kind.MidnightPattern), kind.Midnight).
		When(c.Matches(c.F("substr($1, $2)", cell, len(kind.ISOFormats[0])+1), ".*[ZzU+-].*"), kind.ISO+3).
		When(c.F("position('t' IN lower($1)) > 0", cell), kind.ISO+2).Else(kind.ISO + 1)
	isISO := c.Let("$1 IS NOT NULL", c.written(text, []spelling.TimePattern{spelling.ISOPattern(false)}, codec.TimeRule{ReadsISO: true}).seconds)
	other := c.Let("CASE WHEN $1 IS NULL AND NOT $2 AND $3 THEN $4 END", number.digits, isISO, hasDigit, text)
	form := c.Name(c.form(other))
	classes.When(isISO, iso).When(c.F("$1 <> $2", form, kind.Text), form).
		When(c.F("$1 IS NOT NULL", c.written(other, spelling.ClearPatterns(c.Bytewise), codec.TimeRule{}).seconds), c.Case().When(hasColon, kind.Clear+1).Else(kind.Clear))
	for k, partial := range spelling.PartialForms() {
		classes.When(c.Matches(other, partial.Layout.ExistingPattern()), kind.Partial+k)
	}
	return classes.Else(kind.Text)
}

// decimals counts a number's, as package kind does.
func (c *Cell) decimals(d decimal) sql.Expr {
	const tooMany = kind.MostDecimals + 1
	places := c.F("length(TRIM(TRAILING '0' FROM $1)) - length($1) - $2", d.digits, d.exponent)
	return c.F("CASE WHEN $1 = '' THEN 0 WHEN length($1) + $2 > $3 THEN $4 ELSE GREATEST(0, LEAST($5, $4)) END", d.digits, d.exponent, kind.MostWholeDigits, tooMany, places)
}

// form classes text by the common forms that it fits. A cell fits at most one clock.
func (c *Cell) form(text sql.Expr) sql.Expr {
	dates, clocks := spelling.FormPatterns()
	var fits []sql.Expr
	anyClock, clock := "(?:"+strings.Join(clocks[1:], "|")+")?", c.Case()
	for k, date := range dates { // the sum holds the number of fits, above the sum of their places
		fits = append(fits, c.Case().When(c.Matches(text, date+anyClock), len(dates)+k).Else(0))
	}
	for k := 1; k < len(clocks); k++ {
		clock.When(c.Matches(text, ".*"+clocks[k]), k)
	}
	return c.F("CASE WHEN $1 = 0 THEN $2 WHEN $1 >= 2 * $3 THEN $4 ELSE $5 + ($1 - $3) * $6 + $7 END",
		c.Name(c.Sum(fits)), kind.Text, len(dates), kind.Ambiguous, kind.Form, len(clocks), clock.Else(0))
}
