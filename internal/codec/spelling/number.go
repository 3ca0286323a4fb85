package spelling

import (
	"bytes"
	"math"
	"strconv"
)

// Marks are the punctuation of numbers.
type Marks struct {
	Decimal   byte // '.' or ','
	Thousands byte // zero if there is none; ' ' also stands for no-break spaces
}

// A Fit says how a number relates to the integer that it was read as.
type Fit uint8

const (
	NotANumber Fit = iota
	Exact
	Rounded  // to nearest, halves upwards
	Overflow // beyond int64: the nearer end was returned
)

// PlainNumber reads the common case quickly: a minus sign or none, at most 18
// digits, and at most one decimal mark. It returns the number as a whole count
// of units of 10^exponent. Whatever it declines, Number may still read.
func PlainNumber(cell []byte, decimalMark byte, exponent int) (int64, Fit) {
	if len(cell) == 0 {
		return 0, NotANumber
	}
	signs := 0 // a number, because a branch on the sign could not be predicted
	if cell[0] == '-' {
		signs = 1
	}
	cell = cell[signs:]
	if len(cell) == 0 || len(cell) > 18 {
		return 0, NotANumber
	}
	var value int64
	var places int
	var ok bool
	if len(cell) <= 8 && cap(cell) >= 8 {
		value, places, ok = shortDigits(cell, decimalMark)
	} else {
		value, places, ok = longDigits(cell, decimalMark)
	}
	if !ok {
		return 0, NotANumber
	}
	value *= int64(1 - 2*signs)
	switch surplus := places + exponent; {
	case surplus == 0:
		return value, Exact
	case surplus < 0 && len(cell)-places-min(places, 1)-exponent <= 18:
		return value * powersOfTen[-surplus], Exact
	case surplus > 0 && surplus <= 18:
		unit := powersOfTen[surplus]
		units, rest := floorDivide(value+unit/2, unit)
		if rest == unit/2 {
			return units, Exact
		}
		return units, Rounded
	}
	return 0, NotANumber
}

// longDigits is shortDigits, for a cell of up to 18 bytes.
func longDigits(cell []byte, mark byte) (value int64, places int, ok bool) {
	marked := false
	for i, c := range cell {
		if digit := c - '0'; digit <= 9 {
			value = value*10 + int64(digit)
		} else if c == mark && !marked && i > 0 {
			marked, places = true, len(cell)-i-1
		} else {
			return 0, 0, false
		}
	}
	return value, places, true
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

func floorDivide(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// A Decimal is a number as written, before any rounding.
type Decimal struct {
	Negative bool
	Digits   []byte // without leading zeros; empty for zero
	Exponent int    // the number is Digits × 10^Exponent
}

// MaxMagnitude is where other software starts to read a number as infinite.
const MaxMagnitude = 309

// ParseDecimal reads a cleaned cell as a finite number. It appends the digits to
// scratch.
func ParseDecimal(cell []byte, marks Marks, scratch []byte) (Decimal, bool) {
	number := Decimal{Digits: scratch}
	cell, number.Negative = cutAnySign(narrow(cell))
	take := func() int {
		n := leadingDigits(cell)
		number.Digits, cell = append(number.Digits, cell[:n]...), cell[n:]
		return n
	}
	// Groups must have their proper sizes, or 1,5 would pass for fifteen.
	if first := take(); 1 <= first && first <= 3 && number.Digits[0] != '0' {
		for marks.Thousands != 0 && len(cell) > 0 && cell[0] == marks.Thousands {
			cell = cell[1:]
			if take() != 3 {
				return Decimal{}, false
			}
		}
	}
	if len(cell) > 0 && cell[0] == marks.Decimal {
		cell = cell[1:]
		number.Exponent = -take()
	}
	if len(number.Digits) == 0 {
		return Decimal{}, false
	}
	if len(cell) > 0 {
		digits, _ := cutSign(cell[1:])
		if cell[0]|0x20 != 'e' || len(digits) == 0 || len(digits) > 3 || leadingDigits(digits) != len(digits) {
			return Decimal{}, false
		}
		exponent, _ := strconv.Atoi(string(cell[1:])) // checked above
		number.Exponent += exponent
	}
	number.Digits = bytes.TrimLeft(number.Digits, "0")
	return number, len(number.Digits) == 0 || len(number.Digits)+number.Exponent <= MaxMagnitude
}

// cutAnySign also knows the negatives of accounts: (12.50) and 12.50-.
func cutAnySign(cell []byte) (rest []byte, negative bool) {
	switch last := len(cell) - 1; {
	case last > 0 && cell[0] == '(' && cell[last] == ')':
		return cell[1:last], true
	case last > 0 && cell[last] == '-':
		return cell[:last], true
	}
	return cutSign(cell)
}

func cutSign(cell []byte) (rest []byte, negative bool) {
	if len(cell) > 0 && (cell[0] == '-' || cell[0] == '+') {
		return cell[1:], cell[0] == '-'
	}
	return cell, false
}

func leadingDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// Number reads a cleaned cell as a whole count of units of 10^exponent.
func Number(cell []byte, marks Marks, exponent int) (int64, Fit) {
	var scratch [32]byte
	number, ok := ParseDecimal(cell, marks, scratch[:0])
	if !ok {
		return 0, NotANumber
	}
	if len(number.Digits) == 0 {
		return 0, Exact
	}
	limit, end := uint64(math.MaxInt64), int64(math.MaxInt64)
	if number.Negative {
		limit, end = 1<<63, math.MinInt64
	}
	kept := len(number.Digits) + number.Exponent - exponent
	if kept > 19 {
		return end, Overflow
	}
	var size uint64
	for i := range kept {
		size *= 10
		if i < len(number.Digits) {
			size += uint64(number.Digits[i] - '0')
		}
	}
	fit := Exact
	if dropped := bytes.TrimRight(number.Digits[max(0, min(kept, len(number.Digits))):], "0"); len(dropped) > 0 {
		fit = Rounded
		half := len(dropped) == 1 && dropped[0] == '5'
		if kept >= 0 && dropped[0] >= '5' && !(half && number.Negative) {
			size++
		}
	}
	if size > limit {
		return end, Overflow
	}
	if number.Negative {
		size = -size
	}
	return int64(size), fit
}

// AppendFixed spells units × 10^-places with exactly that many decimals.
func AppendFixed(dst []byte, units int64, places int) []byte {
	dst, size := appendSign(dst, units)
	if size < 1e8 && places < 8 {
		return appendShort(dst, uint32(size), places, false)
	}
	if places == 0 {
		return strconv.AppendUint(dst, size, 10)
	}
	var scratch [20]byte
	digits := strconv.AppendUint(scratch[:0], size, 10)
	if whole := len(digits) - places; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range places - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func appendSign(dst []byte, units int64) (_ []byte, size uint64) {
	if units < 0 {
		return append(dst, '-'), -uint64(units)
	}
	return dst, uint64(units)
}

// AppendShortest spells units × 10^exponent without needless zeros.
func AppendShortest(dst []byte, units int64, exponent int) []byte {
	if -1e8 < units && units < 1e8 && -8 < exponent && exponent <= 0 {
		dst, size := appendSign(dst, units)
		return appendShort(dst, uint32(size), -exponent, true)
	}
	if units == 0 {
		return append(dst, '0')
	}
	for units%10 == 0 {
		units, exponent = units/10, exponent+1
	}
	if -20 <= exponent && exponent <= 0 {
		return AppendFixed(dst, units, -exponent)
	}
	dst = strconv.AppendInt(dst, units, 10)
	if exponent < 0 || exponent > 20 {
		return strconv.AppendInt(append(dst, 'e'), int64(exponent), 10)
	}
	return append(dst, "00000000000000000000"[:exponent]...)
}
