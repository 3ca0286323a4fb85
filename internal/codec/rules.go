package codec

import (
	"math"
	"time"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// A Rule states how a column reads its cells. The codings of this package follow it, and so
// does SQL. It is a NumberRule, a TimeRule, a CategoryRule or an OpenRule.
type Rule interface{ isRule() }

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
	Serial   *spelling.Serial // if the cells may be numbers
}

// A CategoryRule finds a code by a cell's text, and failing that by its spelling.FoldValue.
type CategoryRule struct {
	Listed map[string]uint64 // by each value as listed, and as cleaned
	Folded map[string]uint64 // by spelling.FoldValue, where that names one value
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

func (n *numbers) rule() Rule    { return n.NumberRule }
func (t *times) rule() Rule      { return t.TimeRule }
func (c *categories) rule() Rule { return c.CategoryRule }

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
