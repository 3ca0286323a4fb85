package rule

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
)

// A Formula works a number or a time out from a row. Times count in days since 1970.
type Formula struct {
	// Inputs are the columns that it reads.
	Inputs []int
	// IsTime is set if it gives a time, and CanFail if it may divide by zero, or raise to a power that has no value.
	IsTime, CanFail bool
	// Low and High bound its values. They may be infinite.
	Low, High float64
	value     func(row []uint64) float64
}

// A Lookup returns the column that a formula names, and its place in a row.
type Lookup func(name string) (int, *codec.Column, error)

// A quantity is a piece of a formula.
type quantity struct {
	value     func(row []uint64) float64
	low, high float64
	dates     int // as in a sum
}

// NewFormula checks a formula.
func NewFormula(text string, lookup Lookup) (*Formula, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	f := new(Formula)
	q, err := f.quantity(root, lookup)
	if err == nil && q.dates != 0 && q.dates != 1 {
		err = root.fault("Take one date from another, or add days to one.", "dates cannot be added up")
	}
	f.value, f.Low, f.High, f.IsTime = q.value, q.low, q.high, q.dates == 1
	return f, err
}

// Value returns the formula's value, for a row that has all of its inputs.
func (f *Formula) Value(row []uint64) float64 { return f.value(row) }

var arithmetic = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b },
	"-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b },
	"/": func(a, b float64) float64 { return a / b },
	"^": math.Pow,
}

func (f *Formula) quantity(n *node, lookup Lookup) (q quantity, err error) {
	const remedy = "A formula has numbers and dates, + - * / ^ and brackets."
	switch {
	case n.op == columnLeaf:
		return f.input(n, lookup)
	case len(n.args) == 0:
		exact, dates, err := constantOf(n)
		if err != nil {
			return q, err
		}
		value, _ := exact.Float64()
		return quantity{value: func([]uint64) float64 { return value }, low: value, high: value, dates: dates}, nil
	case arithmetic[n.op] == nil:
		return q, n.fault(remedy, "a formula cannot hold a condition")
	}
	a, err := f.quantity(n.args[0], lookup)
	if err != nil {
		return q, err
	}
	b, err := f.quantity(n.args[1], lookup)
	if err != nil {
		return q, err
	}
	apply := arithmetic[n.op]
	q.value = func(row []uint64) float64 { return apply(a.value(row), b.value(row)) }
	q.low, q.high = boundsOf(n.op, a, b)
	f.CanFail = f.CanFail || math.IsInf(q.high-q.low, 0) || n.op == "^" && a.low < 0 && b.low != math.Trunc(b.low)
	if n.op == "+" || n.op == "-" {
		q.dates = int(apply(float64(a.dates), float64(b.dates)))
	} else if a.dates != 0 || b.dates != 0 {
		return q, n.fault("Take one date from another first, in brackets. That gives days.", "a date cannot be multiplied, divided or raised")
	}
	return q, nil
}

func (f *Formula) input(n *node, lookup Lookup) (q quantity, err error) {
	j, column, err := lookup(n.text)
	switch {
	case err != nil:
		return q, err
	case !column.Ordered:
		return q, n.fault("Give it the type number, integer, date or datetime.", "%.60q is not stated to be a number or a date", n.text)
	case !slices.Contains(f.Inputs, j):
		f.Inputs = append(f.Inputs, j)
	}
	q = quantity{value: func(row []uint64) float64 { return column.Value(row[j]) }, low: math.Inf(-1), high: math.Inf(1)}
	if !column.Open {
		q.low, q.high = column.Value(0), column.Value(column.Top)
	}
	if column.IsTime() {
		q.dates = 1
	}
	return q, nil
}

// boundsOf tries the corners, and zero where a base passes through it.
func boundsOf(op string, a, b quantity) (low, high float64) {
	firsts, hasZero := []float64{a.low, a.high}, func(q quantity) bool { return q.low <= 0 && 0 <= q.high }
	if op == "/" && hasZero(b) || op == "^" && (hasZero(a) && b.low < 0 || a.low < 0 && b.low != b.high) {
		return math.Inf(-1), math.Inf(1)
	}
	if op == "^" && hasZero(a) {
		firsts = append(firsts, 0)
	}
	low, high = math.Inf(1), math.Inf(-1)
	for _, first := range firsts {
		for _, second := range [2]float64{b.low, b.high} {
			if value := arithmetic[op](first, second); !math.IsNaN(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	return low, high
}
