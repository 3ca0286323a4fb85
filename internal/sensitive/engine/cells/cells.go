// Package cells reads cells in SQL, as package codec reads them in Go. A typed value reads
// as it would from a Parquet file.
//
// Privacy: each expression looks at one cell, and none can fail. A failure would depend on the
// rows, and the engines quote the cell in their messages and logs. So text is cast only once a
// pattern has matched it, and numbers are clamped before any arithmetic.
package cells

import (
	"math"
	"slices"
	"sync"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// A Cell is one column's value in the row at hand.
type Cell struct {
	*sql.Builder
	value sql.Expr
	kind  sql.Type
	style spelling.Style
	// Three stages of the value as text: stored as a file would spell it, text once decoded as
	// UTF-8, and cleaned as by spelling.Clean. All are NULL if the value is.
	stored, text, cleaned func() sql.Expr
}

// maxBytes bounds the text that is looked into, and so what the engines' functions allocate.
const maxBytes = 4 * codec.MaxTextBytes

// Of returns the cell in a column of the table.
func Of(b *sql.Builder, column sql.Column, style spelling.Style) *Cell {
	return newCell(b, b.Column(column.Name), column.Type, style)
}

// Answered returns the cell as NULL where it is one of a column's own words for a missing value.
func (c *Cell) Answered(column *codec.Column) *Cell {
	if column.NoAnswers == nil {
		return c
	}
	isListed := c.Lookup(c.folded(c.cleaned(), column.NoAnswers), column.NoAnswers)
	return newCell(c.Builder, c.Let("CASE WHEN $1 IS NULL THEN $2 END", isListed, c.value), c.kind, c.style)
}

func newCell(b *sql.Builder, value sql.Expr, kind sql.Type, style spelling.Style) *Cell {
	c := &Cell{Builder: b, value: value, kind: kind, style: style}
	c.stored = sync.OnceValue(func() sql.Expr {
		text := b.Name(c.spelled(style))
		if c.kind != sql.Text && c.kind != sql.Binary && c.kind != sql.Decimal {
			return text
		}
		return b.Name(b.Bounded(text, maxBytes, b.Digest(text), text))
	})
	c.text, c.cleaned = c.stored, c.stored
	if c.kind == sql.Text || c.kind == sql.Binary {
		c.text = sync.OnceValue(func() sql.Expr { return b.Name(b.Decoded(c.stored())) })
		c.cleaned = sync.OnceValue(func() sql.Expr { return c.clean(c.text()) })
	}
	return c
}

// OfOpen returns the cell whose text was kept by Open.
func OfOpen(b *sql.Builder, text sql.Expr) *Cell {
	same := func() sql.Expr { return text }
	return &Cell{Builder: b, value: text, kind: sql.Text, stored: same, text: same, cleaned: same}
}

func (c *Cell) clean(text sql.Expr) sql.Expr {
	return c.Name(c.Composed(c.Name(c.Trimmed(text, spelling.Invisibles()))))
}

// narrowed returns cleaned text as the patterns of package spelling take it.
func (c *Cell) narrowed(cleaned sql.Expr) sql.Expr {
	return c.Let("lower(CASE WHEN $1 THEN $2 ELSE $3 END)", c.IsASCII(cleaned), cleaned, c.Respelled(cleaned, spelling.Narrowings()))
}

// isOneOf reports whether cleaned text is NULL, or one of some words in any case.
func (c *Cell) isOneOf(cleaned sql.Expr, words ...string) sql.Expr {
	return c.F("COALESCE(lower($1) IN ($2), TRUE)", cleaned, sql.Values(c.Builder, words...))
}

// Open returns the text that is kept of an open column's cell.
func (c *Cell) Open() sql.Expr {
	return c.Let("CASE WHEN octet_length($1) > $2 THEN $3 ELSE COALESCE($1, '') END", c.cleaned(), codec.MaxTextBytes, codec.Overlong)
}

// PersonIn returns the id in the user column, or NULL. Ids that the column's type calls equal are equal.
func PersonIn(b *sql.Builder, column sql.Column) sql.Expr {
	c := Of(b, column, spelling.Style{})
	if column.Caseless {
		c.value = b.Name(b.Lowered(c.value, maxBytes))
	}
	id := c.Person()
	if column.Type == sql.Decimal && b.Engine == sql.Postgres { // where each value has a scale of its own
		return b.Let("CASE WHEN $1 THEN rtrim(rtrim($2, '0'), '.') ELSE $2 END", b.Matches(id, "-?[0-9]+[.][0-9]+"), id)
	}
	return id
}

// Person returns the id in a cell of the user column, or NULL, as records.PersonIn does.
func (c *Cell) Person() sql.Expr {
	id := c.cleaned()
	return c.Name(c.Case().When(c.F("$1 OR $2 = 'None' OR $3 <> $4", c.isOneOf(id, spelling.MissingWords...), id, c.text(), c.stored()), c.F("NULL")).
		When(c.Matches(id, "-?[0-9]+[.,](?:0{1,2}|0{4,})"), c.Replaced(id, "[.,]0+", "")).Else(id))
}

// PossibleID returns the cell as it is stored, or NULL if it is missing, and whether it is shaped like
// an id: an address, or one word of letters and digits that is no date.
func (c *Cell) PossibleID() (text, isShaped sql.Expr) {
	const longestID = 256
	text = c.Let("CASE WHEN NOT $1 THEN $2 END", c.isOneOf(c.stored(), spelling.MissingWords...), c.stored())
	short := c.Let("CASE WHEN octet_length($1) <= $2 THEN $1 ELSE '' END", text, longestID)
	return text, c.Let("$1 AND ($2 OR $3 AND $4 AND NOT $5)", c.Matches(short, "[^ :]+"), c.Matches(short, "[^@]*@.*"),
		c.Matches(short, "[^0-9]*[0-9].*"), c.Matches(short, "[^A-Za-z]*[A-Za-z].*"), c.Matches(short, "[0-9]{1,4}[-/.]?[A-Za-z]{3,9}[-/.]?[0-9]{2,4}"))
}

// Encode returns the cell's code, as Domain.Signed gives it, and its codec.Reading. A cell without
// a value has the last code. An open column has no codes, and its cells are Kept if they could be values.
func (c *Cell) Encode(column *codec.Column) (code, reading sql.Expr) {
	rule, c := column.Rule(), c.Answered(column)
	open, isOpen := rule.(codec.OpenRule)
	switch {
	case !isOpen:
		code, reading = c.encode(rule, column.Domain)
		return c.Let("COALESCE($1, $2)", code, column.Signed(column.Last())), reading
	case open.StandIn != nil:
		_, reading = c.encode(open.StandIn, column.Domain)
		return code, c.Let("CASE WHEN $1 >= $2 THEN $1 ELSE $3 END", reading, int(codec.Empty), int(codec.Kept))
	case open.NeverMissing:
		return code, c.Name(c.Case().When(c.isOneOf(c.cleaned(), spelling.MissingWords...), int(codec.Empty)).Else(int(codec.Kept)))
	}
	return code, c.F("$1", int(codec.Kept))
}

// encode gives NULL for the code of a cell without a value.
func (c *Cell) encode(rule codec.Rule, domain codec.Domain) (code, reading sql.Expr) {
	switch rule := rule.(type) {
	case codec.NumberRule:
		units, rounded := c.number(rule)
		if !rule.Integer {
			rounded = c.F("FALSE")
		}
		return c.ordered(units, rounded, rule.Span, domain)
	case codec.TimeRule:
		return c.ordered(c.time(rule), c.F("FALSE"), rule.Span, domain)
	}
	return c.category(rule.(codec.CategoryRule), domain.Nullable)
}

// ordered codes a whole number of units, of any numeric type, that is NULL if there is no value.
func (c *Cell) ordered(units, rounded sql.Expr, span codec.Span, domain codec.Domain) (code, reading sql.Expr) {
	within := c.F("CASE WHEN $1 < $2 THEN $2 WHEN $1 > $3 THEN $3 ELSE CAST($1 AS BIGINT) END", units, span.Low, span.High)
	// The origin wraps as the codes do. An origin of 2^63 is no BIGINT, so its negative is added instead.
	if origin := span.Low - domain.Signed(0); origin == math.MinInt64 && span.Low == 0 {
		code = c.F("$1 + $2", within, origin)
	} else {
		code = c.F("$1 - $2", within, origin)
	}
	if span.Crowded {
		code = c.F("$1 - CASE WHEN $2 > $3 THEN 1 ELSE 0 END", code, within, codec.SharedValue)
	}
	empty := c.F("$1 IS NULL", c.value)
	switch c.kind {
	case sql.Text, sql.Binary:
		empty = c.isOneOf(c.cleaned(), slices.Concat(spelling.MissingWords, spelling.NoQuantityWords)...)
	case sql.Decimal, sql.Float32, sql.Float64:
		empty = c.F("COALESCE($1 = 'NaN', TRUE)", c.Text(c.value))
	}
	withoutValue := c.Case().When(empty, int(codec.Empty)).Else(int(codec.Unreadable))
	return code, c.Name(c.Case().When(c.F("$1 IS NULL", units), withoutValue).
		When(c.F("$1 NOT BETWEEN $2 AND $3", units, span.Low, span.High), int(codec.Clamped)).
		When(rounded, int(codec.Rounded)).Else(int(codec.Kept)))
}
