package codec

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// minNumberCodes is the least resolution of a number that states no decimals. It
// is far finer than noise lets any method resolve.
const minNumberCodes = 1 << 20

// numbers codes a number or integer column.
type numbers struct {
	NumberRule
	fixed bool // written with all of its decimals
	// plainMark is the decimal mark that is tried first.
	plainMark byte
	// perStep is the number of units in a step of the stated precision: 1 unless refined.
	perStep int64
}

func newNumbers(spec Spec) (coding, uint64, error) {
	if err := spec.Marks.Check(); err != nil {
		return nil, 0, err
	}
	n := &numbers{fixed: spec.Type == Integer || spec.Decimals != nil, perStep: 1}
	n.Integer, n.Marks = spec.Type == Integer, spec.Marks.resolve()
	n.plainMark = n.Marks.Decimal
	if spec.Synthetic && !n.Integer {
		n.plainMark = '.'
	}
	low, err := parseBound("min", spec.Min)
	if err != nil {
		return nil, 0, err
	}
	high, err := parseBound("max", spec.Max)
	if err != nil {
		return nil, 0, err
	}
	switch {
	case low.Cmp(high) > 0:
		return nil, 0, errBoundsReversed(spec)
	case spec.Decimals != nil && (*spec.Decimals < 0 || *spec.Decimals > maxDecimals):
		return nil, 0, message.WithRemedy(fmt.Errorf("decimals must be from 0 to %d", maxDecimals), "Leave it out to keep six or seven digits of the range.")
	case spec.Decimals != nil:
		n.Exponent = -*spec.Decimals
	case !n.Integer:
		n.Exponent = exponentFor(low, high)
	}
	if spec.Refined {
		n.refine(low, high)
	}
	first, last := unitsWithin(low, high, n.Exponent)
	if !first.IsInt64() || !last.IsInt64() {
		return nil, 0, message.WithRemedy(errors.New("its values need more digits than 64 bits hold"),
			"Narrow the bounds, or use `type: number` with fewer decimals or none.")
	}
	if first.Cmp(last) > 0 {
		return nil, 0, errNoValueInBounds(spec)
	}
	n.Span = newSpan(first.Int64(), last.Int64(), spec.Nullable)
	return n, n.top(), nil
}

func parseBound(key, text string) (*big.Rat, error) {
	const maxDigits = 100
	number, ok := spelling.ParseDecimal([]byte(text), spelling.Marks{Decimal: '.'}, nil)
	if !ok || len(text) > maxDigits || number.Exponent < -300 {
		return nil, message.WithRemedy(fmt.Errorf("%s %.40q is not a finite number", key, text), "Write it as -12.5 or 1e6, without thousands marks.")
	}
	digits, _ := new(big.Int).SetString("0"+string(number.Digits), 10)
	if number.Negative {
		digits.Neg(digits)
	}
	bound := new(big.Rat).SetInt(digits)
	return bound.Mul(bound, PowerOfTen(number.Exponent)), nil
}

// PowerOfTen returns 10^exponent, exactly.
func PowerOfTen(exponent int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(exponent, -exponent))), nil))
	if exponent < 0 {
		power.Inv(power)
	}
	return power
}

// unitsWithin returns the first and last multiple of 10^exponent in the bounds.
func unitsWithin(low, high *big.Rat, exponent int) (first, last *big.Int) {
	floor := func(x *big.Rat) *big.Int {
		units := new(big.Rat).Mul(x, PowerOfTen(-exponent))
		return new(big.Int).Div(units.Num(), units.Denom())
	}
	first = floor(new(big.Rat).Neg(low))
	return first.Neg(first), floor(high)
}

// exponentFor picks the largest power of ten that gives enough codes, so that
// zero and round values come back exactly.
func exponentFor(low, high *big.Rat) int {
	width := new(big.Rat).Sub(high, low)
	constant := width.Sign() == 0
	if constant {
		width.Abs(low)
	}
	for exponent := len(width.Num().String()) - len(width.Denom().String()) + 1; ; exponent-- {
		first, last := unitsWithin(low, high, exponent)
		steps := last.Sub(last, first)
		if constant && steps.Sign() == 0 || steps.Cmp(big.NewInt(minNumberCodes-1)) >= 0 {
			return exponent
		}
	}
}

func (n *numbers) encode(cell []byte) (uint64, Reading) {
	units, fit := spelling.PlainNumber(cell, n.plainMark, n.Exponent)
	if fit == spelling.NotANumber {
		cell = spelling.Clean(cell)
		units, fit = n.parse(cell)
		if fit == spelling.NotANumber {
			return 0, withoutValue(cell)
		}
	}
	code, reading := n.code(units, fit)
	if fit == spelling.Rounded && n.Integer && reading == Kept {
		reading = Rounded
	}
	return code, reading
}

// parse reads a cleaned cell. Among decimal commas, the point of 12.5 is a decimal mark, but that of 1.234 may not be.
func (n *numbers) parse(cell []byte) (int64, spelling.Fit) {
	var scratch [32]byte
	amount, ok := spelling.ParseAmount(cell, n.Marks, scratch[:0])
	plain, marks := amount.Plain, amount.Marks
	if !ok && n.Marks == (spelling.Marks{Decimal: ','}) {
		_, mayBeGrouped := spelling.ParseDecimal(plain, n.Marks.Grouped(), scratch[:0])
		marks, ok = n.Marks.Other(), !mayBeGrouped
	}
	if !ok {
		return 0, spelling.NotANumber
	}
	return spelling.Number(plain, marks, n.Exponent)
}

func (n *numbers) appendValue(dst []byte, code uint64) []byte {
	if n.fixed {
		return spelling.AppendFixed(dst, n.units(code), -n.Exponent)
	}
	return spelling.AppendShortest(dst, n.units(code), n.Exponent)
}

func (n *numbers) explain(cell []byte) string {
	var keys []string
	for _, marks := range spelling.CommonMarks {
		if _, ok := spelling.ParseMarked(cell, marks, nil); !ok {
			continue
		}
		if marks.Thousands == 0 {
			keys = append(keys, fmt.Sprintf("`decimal_mark: \"%c\"`", marks.Decimal))
		} else if len(keys) == 0 || marks.Decimal == n.Marks.Decimal && bytes.IndexByte(cell, marks.Thousands) >= 0 {
			keys = append(keys, fmt.Sprintf("`thousands_mark: \"%c\"`", marks.Thousands))
			break
		}
	}
	_, isTruth := spelling.Truth(spelling.FoldValue(cell))
	_, isDate := spelling.ParseISO(cell)
	switch {
	case isTruth:
		return "If they stand for no answer, list them as `missing: [...]`. If the column is of true and false, give it `type: category` and `values: [\"false\", \"true\"]`."
	case isDate:
		return "They look like dates. Give the column `type: date`, or in a workbook, format its cells as numbers."
	case spelling.Qualifier(cell) != "":
		return fmt.Sprintf("They look like numbers with %q. Write each as a plain number, all in one unit.", spelling.Qualifier(cell))
	case len(keys) == 2:
		return fmt.Sprintf("Their mark may stand before decimals or between thousands. Add %s or %s to the schema.", keys[0], keys[1])
	case len(keys) == 1 && keys[0] == "`decimal_mark: \",\"`":
		return "They look like decimal commas. Add " + keys[0] + " to the schema."
	case len(keys) == 1:
		return "They look like numbers with other marks. Add " + keys[0] + " to the schema."
	}
	return "If they stand for no answer, list them as `missing: [...]`. Otherwise correct them in the file, or check the column's type in the schema."
}

// UsesComma reports whether the column's numbers may hold a comma.
func (c *Column) UsesComma() bool {
	n, numeric := c.coding.(*numbers)
	return numeric && (n.Marks.Decimal == ',' || n.Marks.Thousands == ',')
}

// refine adds decimals for as long as the bounds keep to fifteen digits.
func (n *numbers) refine(low, high *big.Rat) {
	const mostDigits, mostPerStep = 15, 1e15
	n.Integer, n.fixed = false, false
	for ; n.perStep < mostPerStep; n.Exponent, n.perStep = n.Exponent-1, n.perStep*10 {
		first, last := unitsWithin(low, high, n.Exponent-1)
		if max(len(first.Abs(first).String()), len(last.Abs(last).String())) > mostDigits {
			return
		}
	}
}
