package sql

import (
	"math/bits"
	"strconv"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// The functions here are those on numbers and times that the engines spell differently.

// Double casts a value that is known to fit.
func (b *Builder) Double(value Expr) Expr {
	return b.either("CAST($1 AS DOUBLE PRECISION)", "CAST($1 AS DOUBLE)", value)
}

// Truncated cuts a double that is known to fit to a BIGINT, towards zero.
func (b *Builder) Truncated(value Expr) Expr {
	return b.either("CAST(trunc($1) AS BIGINT)", "CAST($1 AS BIGINT)", value)
}

// Quotient divides whole numbers, towards zero. They may be decimals, if the result is a BIGINT.
func (b *Builder) Quotient(dividend Expr, divisor any) Expr {
	return b.either("$1 / $2", "$1 div $2", dividend, divisor)
}

// WideQuotient is Quotient, for a dividend that is a DECIMAL.
func (b *Builder) WideQuotient(dividend, divisor Expr) Expr {
	return b.either("CAST(div($1, $2) AS BIGINT)", "$1 div $2", dividend, divisor)
}

// Shifted moves the bits of a BIGINT to the left, or by a negative number to the right.
func (b *Builder) Shifted(value Expr, places int) Expr {
	switch {
	case places > 0:
		return b.either("$1 << $2", "shiftleft($1, $2)", value, places)
	case places < 0:
		return b.either("$1 >> $2", "shiftright($1, $2)", value, -places)
	}
	return value
}

// LowBits returns a BIGINT with that many ones at its low end, up to 62.
func (b *Builder) LowBits(count Expr) Expr {
	return b.either("($1 << $2) - 1", "shiftleft($1, $2) - 1", int64(1), count)
}

// HighestDifference returns the place, from 1 at the low end, of the highest bit in which two
// unequal numbers differ. Neither is negative.
func (b *Builder) HighestDifference(x, y Expr) Expr {
	return b.either("65 - position(B'1' IN CAST($1 # $2 AS BIT(64)))", "length(bin($1 ^ $2))", x, y)
}

// Shortest spells a float as the shortest decimal that rounds to it, with or without an exponent.
func (b *Builder) Shortest(value Expr, kind Type) Expr {
	if b.Engine == Spark {
		return b.Text(value)
	}
	// PostgreSQL passes over a shorter decimal that lies halfway to the next float. That takes
	// a whole number of more bits than the float has. Near the largest, the trial could overflow.
	cast, least, most := template("CAST($1 AS DOUBLE PRECISION)"), float64(1<<53), 1e300
	if kind == Float32 {
		cast, least, most = "CAST($1 AS REAL)", 1<<24, 1e37
	}
	large := b.Let("CASE WHEN abs($1) BETWEEN $2 AND $3 THEN CAST($4 AS NUMERIC) END", value, least, most, b.Text(value))
	zeros := b.Let("length($1) - length(rtrim($1, '0')) + 1", b.Text(large))
	near := b.F("trunc($1, -$2)", large, zeros)
	far := b.F("$1 + sign($2) * CAST('1e' || $3 AS NUMERIC)", near, large, zeros)
	return b.Case().When(b.F("$1 = $2", b.F(cast, near), value), b.Text(near)).When(b.F("$1 = $2", b.F(cast, far), value), b.Text(far)).Else(b.Text(value))
}

const firstDay, lastDay = spelling.FirstSecond / spelling.SecondsInDay, spelling.LastSecond / spelling.SecondsInDay

// Micros returns the microseconds from 1970 in UTC to a date or time, or NULL outside the years
// 0 to 9999. A time without a zone is in UTC, as is the session.
func (b *Builder) Micros(value Expr, kind Type) Expr {
	const perDay = int64(spelling.SecondsInDay * 1e6)
	if b.Engine == Postgres {
		micros := b.F("CAST(extract(epoch FROM $1) * 1000000 AS BIGINT)", value)
		if kind == Date {
			micros = b.F("($1 - DATE '1970-01-01') * $2", value, perDay)
		}
		return b.F("CASE WHEN $1 >= '0001-01-01 BC' AND $1 < '10000-01-01' THEN $2 END", value, micros)
	}
	if kind == Date {
		return b.F("CASE WHEN unix_date($1) BETWEEN $2 AND $3 THEN unix_date($1) * $4 END", value, firstDay, lastDay, perDay)
	}
	return b.F("CASE WHEN $1 BETWEEN $2 AND $3 THEN $1 END", b.F("unix_micros(CAST($1 AS TIMESTAMP_LTZ))", value), firstDay*perDay, (lastDay+1)*perDay-1)
}

// maxInline numbers go in the statement's text. A longer list would slow its parsing.
const maxInline = 1 << 12

func (b *Builder) inlineList(values []int64) Expr {
	var text []byte
	for _, value := range values {
		text = append(strconv.AppendInt(text, value, 10), ',')
	}
	text = text[:len(text)-1]
	if b.Engine == Postgres {
		return b.F("CAST($1 AS BIGINT[])", "{"+string(text)+"}")
	}
	return b.F("CAST(split($1, ',') AS ARRAY<BIGINT>)", string(text))
}

func (b *Builder) list(values []int64) Expr {
	if len(values) <= maxInline || b.InlinesLists {
		return b.inlineList(values)
	}
	b.lists = append(b.lists, values)
	if b.Engine == Postgres {
		return Expr{text: "($" + strconv.Itoa(len(b.lists)) + ")"}
	}
	return Expr{text: "(SELECT items FROM moraine_list_" + strconv.Itoa(len(b.lists)-1) + ")"}
}

// Element returns one of the values, by its place from zero.
func (b *Builder) Element(values []int64, place Expr) Expr {
	return b.either("$1[$2 + 1]", "get($1, CAST($2 AS INT))", b.list(values), place)
}

// Search returns the place, as a BIGINT, of the last start that is not after a value. The
// starts ascend, and the first is not after any value.
func (b *Builder) Search(starts []int64, value Expr) Expr {
	if b.Engine == Postgres {
		return b.Let("CAST(width_bucket($1, $2) - 1 AS BIGINT)", value, b.list(starts))
	}
	// Spark has no binary search, so it gets a step for each bit of the place. Each has a list of just
	// the starts that it may compare with, so that none is sent twice.
	value, place := b.Name(value), b.expr(0)
	for bit := bits.Len(uint(len(starts)-1)) - 1; bit >= 0; bit-- {
		var middles []int64
		for i := 1 << bit; i < len(starts); i += 2 << bit {
			middles = append(middles, starts[i])
		}
		place = b.Let("2 * $1 + IF(get($2, $1) <= $3, 1, 0)", place, b.list(middles), value)
	}
	return b.Let("CAST($1 AS BIGINT)", place)
}
