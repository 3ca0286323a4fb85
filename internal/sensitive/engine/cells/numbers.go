package cells

import (
	"fmt"
	"math"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// number returns the cell in whole units, rounded as spelling.Number does, and whether that
// changed it. Units beyond the bounds may be cut short, but stay beyond them.
func (c *Cell) number(rule codec.NumberRule) (units, rounded sql.Expr) {
	// Up to here, a cell's edges have 15 digits, and so are the shortest decimals of their floats.
	const short = 1e14 - 10
	places := -rule.Exponent
	quick := 0 <= places && places <= 14 && -short < rule.Low && rule.High < short
	switch {
	case c.kind == sql.Integer && places == 0:
		return c.Let("CAST($1 AS BIGINT)", c.value), c.F("FALSE")
	case c.kind == sql.Integer && quick:
		perWhole := int64(math.Pow10(places))
		return c.Let("$1 * $2", c.clamped(c.F("CAST($1 AS BIGINT)", c.value), rule.Low/perWhole-1, rule.High/perWhole+1), perWhole), c.F("FALSE")
	case c.kind == sql.Float64 && quick:
		return c.floatUnits(c.value, rule)
	case c.kind == sql.Float32 && quick:
		return c.floatUnits(c.Name(c.Double(c.Shortest(c.value, c.kind))), rule)
	case c.kind == sql.Integer || c.kind == sql.Decimal || c.kind == sql.Float32 || c.kind == sql.Float64:
		return c.units(c.storedDecimal(), rule.Exponent)
	}
	text, marks := c.withoutUnit(c.narrowed(c.cleaned())), rule.Marks
	readings := c.Case().When(c.isAmount(text, marks), c.plain(text, marks.Decimal))
	if marks == (spelling.Marks{Decimal: ','}) {
		readings.When(c.F("$1 AND NOT $2", c.Matches(text, spelling.NumberPattern('.')), c.Matches(text, spelling.NumberPattern(',', '.'))), c.plain(text, '.'))
	}
	return c.units(c.split(readings.End()), rule.Exponent)
}

// clamped keeps NULL, which LEAST and GREATEST would skip.
func (c *Cell) clamped(value sql.Expr, low, high any) sql.Expr {
	return c.F("CASE WHEN $1 < $2 THEN $2 WHEN $1 > $3 THEN $3 ELSE $1 END", value, low, high)
}

// floatUnits rounds a float as its shortest decimal would be, without spelling it. The product
// finds the lower of two candidates, and one exact division the float of the edge between them.
// Nothing is multiplied by less than one, so nothing underflows.
func (c *Cell) floatUnits(value sql.Expr, rule codec.NumberRule) (units, rounded sql.Expr) {
	perWhole := math.Pow10(-rule.Exponent)
	near := c.Let("CASE WHEN abs($1) <= $2 THEN $3 END", value, math.MaxFloat64, // NaN is above every float
		c.clamped(value, float64(rule.Low-2)/perWhole, float64(rule.High+2)/perWhole))
	lower := c.Let("CAST(floor($1 * $2) AS BIGINT)", near, perWhole)
	return c.Let("$1 + CASE WHEN $2 >= ($3 + $4) / $5 THEN 1 ELSE 0 END", lower, near, c.Double(lower), 0.5, perWhole), c.F("$1 <> $2", near, c.Double(lower))
}

// A decimal is a spelling.Decimal. Its digits are NULL if the cell is no number.
type decimal struct {
	negative, digits, exponent sql.Expr
}

// storedDecimal returns the value of a column of numbers.
func (c *Cell) storedDecimal() decimal {
	text := c.Text(c.value)
	if c.kind == sql.Float32 || c.kind == sql.Float64 {
		text = c.Shortest(c.value, c.kind)
	}
	return c.split(c.F("CASE WHEN $1 NOT IN ('nan', 'infinity', '-infinity') THEN $1 END", c.Let("lower($1)", text)))
}

// withoutUnit takes any currency or percent sign off narrowed text.
func (c *Cell) withoutUnit(text sql.Expr) sql.Expr {
	return c.Let("CASE WHEN octet_length($2) > $5 OR $1 THEN $2 WHEN $3 THEN $4 ELSE $2 END",
		c.Matches(text, "[-0-9.,]*"), text, c.Matches(text, spelling.AmountPattern), c.Replaced(text, spelling.UnitPattern, ""), spelling.LongestAmount)
}

// isAmount reports whether spelling.Plain reads text that has no unit.
func (c *Cell) isAmount(text sql.Expr, marks spelling.Marks) sql.Expr {
	reads := c.Matches(text, spelling.NumberPattern(marks.Decimal, marks.Thousands, ' ', '\''))
	if marks.Thousands != 0 {
		return reads
	}
	other := marks.Other().Decimal
	return c.F("$1 OR $2 AND $3", reads, c.Matches(text, fmt.Sprintf("[^%c]*[%[1]c][^.,]*[.,].*", other)), c.Matches(text, spelling.NumberPattern(marks.Decimal, other)))
}

// parsed is spelling.ParseAmount, for text that has no unit.
func (c *Cell) parsed(text sql.Expr, marks spelling.Marks) decimal {
	return c.split(c.Case().When(c.isAmount(text, marks), c.plain(text, marks.Decimal)).End())
}

// plain respells a number that matched with a leading minus or none, a point, and no other marks.
func (c *Cell) plain(text sql.Expr, decimalMark byte) sql.Expr {
	sign := c.F("CASE WHEN left($1, 1) IN ('-', '(') OR right($1, 1) = '-' THEN '-' ELSE '' END", text)
	return c.F("$1 || translate(btrim($2, '()+-'), $3, '.')", sign, text, string([]byte{decimalMark, '.' + ',' - decimalMark, ' ', '\''}))
}

// split takes a plain number apart.
func (c *Cell) split(plain sql.Expr) decimal {
	plain = c.Name(plain)
	mantissa := c.F("split_part($1, 'e', 1)", plain)
	digits := c.Let("TRIM(LEADING '0' FROM translate($1, '-.', ''))", mantissa)
	exponent := c.Let("COALESCE(CAST(NULLIF(split_part($1, 'e', 2), '') AS INT), 0) - length(split_part($2, '.', 2))", plain, mantissa)
	return decimal{negative: c.Let("left($1, 1) = '-'", plain), exponent: exponent,
		digits: c.Let("CASE WHEN $1 = '' OR length($1) + $2 <= $3 THEN $1 END", digits, exponent, spelling.MaxMagnitude)}
}

// units follows spelling.Number digit by digit, so that it is exact at any length.
func (c *Cell) units(d decimal, exponent int) (units, rounded sql.Expr) {
	kept := c.Let("length($1) + $2 - $3", d.digits, d.exponent, exponent)
	size := c.F("CASE WHEN $1 = '' OR $2 <= 0 THEN 0 ELSE CAST(rpad($1, LEAST($2, 20), '0') AS DECIMAL(20, 0)) END", d.digits, kept)
	dropped := c.Let("TRIM(TRAILING '0' FROM substr($1, GREATEST($2, 0) + 1))", d.digits, kept)
	up := c.F("CASE WHEN $1 >= 0 AND $2 >= '5' AND NOT ($3 AND $2 = '5') THEN 1 ELSE 0 END", kept, dropped, d.negative)
	return c.Let("($1 + $2) * CASE WHEN $3 THEN -1 ELSE 1 END", size, up, d.negative), c.F("$1 <> ''", dropped)
}

// size returns the float nearest to a number's size, or one as extreme as any rule tells apart.
func (c *Cell) size(d decimal) sql.Expr {
	const mostDigits, extreme = 800, 30
	return c.Name(c.Double(c.F("'0.' || left($1, $2) || '0e' || $3", d.digits, mostDigits,
		c.Text(c.clamped(c.F("length($1) + $2", d.digits, d.exponent), -extreme, extreme)))))
}
