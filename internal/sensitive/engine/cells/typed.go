package cells

import (
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// spelled writes the value as a spelling.Style does, for a column that reads it as text.
func (c *Cell) spelled(style spelling.Style) sql.Expr {
	var number sql.Expr
	switch c.kind {
	case sql.Text:
		return c.StoredText(c.value)
	case sql.Binary:
		return c.Bytes(c.value, maxBytes)
	case sql.Date, sql.Timestamp:
		return c.spelledMoment(style.SignedYear)
	case sql.Decimal:
		number = c.F("COALESCE($1, $2)", c.positional(c.storedDecimal()), c.Text(c.value))
	case sql.Float32, sql.Float64:
		number = c.spelledFloat()
	default:
		return c.Text(c.value)
	}
	if style.DecimalComma {
		number = c.F("translate($1, '.', ',')", number)
	}
	return c.Text(number)
}

func (c *Cell) sign(d decimal) sql.Expr { return c.F("CASE WHEN $1 THEN '-' ELSE '' END", d.negative) }

// positional writes a number without an exponent, and with all of its decimals.
func (c *Cell) positional(d decimal) sql.Expr {
	padded := c.Let("lpad($1, GREATEST(length($1), 1 - $2), '0')", d.digits, d.exponent)
	return c.F("$1 || CASE WHEN $2 >= 0 THEN $3 || repeat('0', $2) ELSE left($3, length($3) + $2) || '.' || right($3, -$2) END", c.sign(d), d.exponent, padded)
}

func (c *Cell) spelledFloat() sql.Expr {
	d := c.storedDecimal()
	power := c.Let("length($1) + $2 - 1", d.digits, d.exponent)
	d.digits = c.Let("TRIM(TRAILING '0' FROM $1)", d.digits)
	d.exponent = c.Let("$1 + 1 - length($2)", power, d.digits)
	scientific := c.F("$1 || btrim(left($2, 1) || '.' || substr($2, 2), '.') || CASE WHEN $3 < 0 THEN 'e' ELSE 'e+' END || $4", c.sign(d), d.digits, power, c.Text(power))
	infinite := c.F("CASE $1 WHEN 'NaN' THEN 'NaN' WHEN 'Infinity' THEN '+Inf' WHEN '-Infinity' THEN '-Inf' END", c.Text(c.value))
	return c.Case().When(c.F("$1 IS NULL", d.digits), infinite).When(c.F("$1 = ''", d.digits), "0").
		When(c.F("abs($1) < $2 OR abs($1) >= $3", c.Double(c.value), 1e-9, 1e21), scientific).Else(c.positional(d))
}

func (c *Cell) spelledMoment(signed bool) sql.Expr {
	at := c.storedMoment()
	padded := func(number sql.Expr, width int) sql.Expr { return c.F("lpad($1, $2, '0')", c.Text(number), width) }
	year, month, day := c.calendar(at.seconds)
	text := c.F("$1 || '-' || $2 || '-' || $3", padded(year, 4), padded(month, 2), padded(day, 2))
	if signed {
		text = c.F("'+' || $1", text)
	}
	if c.kind == sql.Timestamp {
		clock := c.Let("$1 - $2 * $3", at.seconds, c.floored(at.seconds, secondsInDay), secondsInDay)
		text = c.F("$1 || ' ' || $2 || ':' || $3 || ':' || $4 || TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM '.' || $5))", text,
			padded(c.Quotient(clock, 3600), 2), padded(c.F("$1 % 60", c.Quotient(clock, 60)), 2), padded(c.F("$1 % 60", clock), 2), padded(at.nanos, 9))
	}
	return c.Text(c.F("CASE WHEN $1 IS NOT NULL THEN COALESCE($2, 'infinity') END", c.value, text))
}
