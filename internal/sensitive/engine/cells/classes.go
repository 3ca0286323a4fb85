package cells

import (
	"math"
	"strings"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// Class is kind.Rule.Of.
func (c *Cell) Class(rule kind.Rule) sql.Expr {
	text := c.narrowed(c.cleaned())
	switch rule.By {
	case kind.Size:
		return c.bySize(c.parsed(text, rule.Marks))
	case kind.Year:
		return c.byYear(text, rule)
	}
	return c.bySpelling(text, rule.Marks)
}

func (c *Cell) bySize(number decimal) sql.Expr {
	size := c.Name(c.clamped(c.size(number), math.Exp2(-kind.Powers/2), math.Exp2(kind.Powers/2-1)))
	// The logarithm is only near the truth. A comparison with an exact power of two settles it.
	nearest := c.Let("CAST(floor(ln($1) / $2 + $3) AS INT)", size, math.Ln2, 0.5)
	step := c.F("$1 + $2 - CASE WHEN $3 < power($4, $1) THEN 1 ELSE 0 END", nearest, kind.Powers/2+1, size, 2.0)
	return c.F("CASE WHEN $1 IS NULL THEN $2 WHEN $1 = '' THEN $3 WHEN $4 THEN $3 - $5 ELSE $3 + $5 END", number.digits, kind.Missing, kind.Zero, number.negative, step)
}

func (c *Cell) byYear(text sql.Expr, rule kind.Rule) sql.Expr {
	layout, err := spelling.ParseLayout(rule.Format)
	var patterns []spelling.TimePattern
	readsISO := err != nil || !layout.ContradictsISO()
	if readsISO {
		patterns = append(patterns, spelling.ISOPattern(false))
	}
	if err == nil {
		patterns = append(patterns, layout.Pattern())
	}
	year, _, _ := c.calendar(c.written(text, patterns, readsISO, rule.Century, spelling.SerialNamed(rule.Format)).seconds)
	return c.F("COALESCE($1 - $2, $3)", c.clamped(c.Name(year), kind.FirstYear, kind.LastYear), kind.FirstYear-1, kind.Missing)
}

func (c *Cell) bySpelling(text sql.Expr, marks spelling.Marks) sql.Expr {
	cell, number := c.cleaned(), c.parsed(text, marks)
	classes := c.Case().When(c.isOneOf(cell, spelling.MissingWords...), kind.Missing).
		When(c.F("$1 IS NOT NULL", number.digits), c.Case().When(c.Matches(cell, "0[0-9]+"), kind.Padded).Else(c.F("$1 + $2", kind.Whole, c.decimals(number))))
	if marks.Thousands == 0 {
		other := c.parsed(text, kind.OtherMarks(marks))
		classes.When(c.F("$1 IS NOT NULL AND NOT ($2 = -3 AND length($1) BETWEEN 4 AND 6)", other.digits, other.exponent),
			c.F("$1 + GREATEST(1, $2)", kind.OtherMark, c.decimals(other)))
	}
	iso := c.Case().When(c.F("position(':' IN $1) = 0", cell), kind.ISO).
		When(c.Matches(c.F("substr($1, $2)", cell, len(kind.ISOFormats[0])+1), ".*[ZzU+-].*"), kind.ISO+3).
		When(c.F("position('t' IN lower($1)) > 0", cell), kind.ISO+2).Else(kind.ISO + 1)
	isISO := c.Let("$1 IS NOT NULL", c.written(text, []spelling.TimePattern{spelling.ISOPattern(false)}, true, 0, nil).seconds)
	mayBeForm := c.F("$1 IS NULL AND NOT $2 AND translate($3, '/.- ', '') <> $3 AND translate($3, '0123456789', '') <> $3", number.digits, isISO, cell)
	return classes.When(isISO, iso).Else(c.form(c.Let("CASE WHEN $1 THEN $2 END", mayBeForm, text)))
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
