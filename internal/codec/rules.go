package codec

import (
	"math"
	"time"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// A Rule lays out how a column reads its cells, so that SQL can do the same. It is a
// NumberRule, a TimeRule, a CategoryRule or an OpenRule.
type Rule interface{ isRule() }

// A Span is the whole units from Low to High. A code is the units above Low, but if
// Crowded, one less for those above SharedValue.
type Span struct {
	Low, High int64
	Crowded   bool
}

// A NumberRule counts in units of 10^Exponent.
type NumberRule struct {
	Span
	Exponent int
	Integer  bool
	Marks    spelling.Marks
}

// A TimeRule counts in units of time since 1970.
type TimeRule struct {
	Span
	Unit     time.Duration
	Layout   spelling.Layout
	ReadsISO bool
	Serial   *spelling.Serial
}

// A CategoryRule finds a code by a cell's text, and failing that by its spelling.FoldValue.
type CategoryRule struct {
	Listed, Folded map[string]uint64
	// Other is the code of what is not listed, if Pools.
	Other uint64
	Pools bool
}

// An OpenRule tells only whether a cell could be a value: by StandIn, unless that is nil.
type OpenRule struct {
	StandIn      Rule
	NeverMissing bool
}

func (Span) isRule()         {}
func (CategoryRule) isRule() {}
func (OpenRule) isRule()     {}

// Rule returns the column's rule. Its maps must not be changed.
func (c *Column) Rule() Rule { return c.coding.rule() }

func (s scale) span() Span { return Span{s.low, s.high, s.crowded} }

func (n *numbers) rule() Rule { return NumberRule{n.span(), n.exponent, n.integer, n.marks} }

func (t *times) rule() Rule { return TimeRule{t.span(), t.unit, t.layout, t.readsISO, t.serial} }

func (c *categories) rule() Rule { return CategoryRule{c.codes, c.folded, c.other, c.pools} }

func (u unsettled) rule() Rule {
	if u.untyped {
		return OpenRule{NeverMissing: u.neverMissing}
	}
	return OpenRule{StandIn: u.coding.rule()}
}

// Signed returns a code as an engine holds it, in the same order: as it is, or less 2^63
// if the last code is too large for that.
func (d Domain) Signed(code uint64) int64 {
	if d.Last() > math.MaxInt64 {
		code -= 1 << 63
	}
	return int64(code)
}
