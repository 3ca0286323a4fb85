package spelling

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// This file reads numbers as people write amounts: with a currency or a percent sign, and with marks that no schema states.

// units are the percent sign and the currencies, in lower case. A dollar sign after up to three letters is one too.
var units = func() map[string]bool {
	units := map[string]bool{}
	for unit := range strings.FieldsSeq("% kr kr. fr. rs rs. zł kč ft lei 円 元 " +
		"usd eur gbp jpy chf cad aud nzd cny rmb inr brl mxn zar sek nok dkk pln czk huf ron rub krw hkd sgd aed ils thb idr ngn kes") {
		units[unit] = true
	}
	for r := rune(0x80); r <= 0xffff; r++ {
		if unicode.Is(unicode.Sc, r) {
			units[string(r)] = true
		}
	}
	return units
}()

// UnitPattern matches a unit, with any space beside it. AmountPattern matches a whole cell that has one unit,
// before a number or after it. They are withoutUnit's rule, for an engine.
var UnitPattern, AmountPattern = func() (string, string) {
	signs := []string{"[a-z]{0,3}[$]"}
	for _, unit := range slices.Backward(slices.Sorted(maps.Keys(units))) { // a name comes before its own start
		signs = append(signs, strings.ReplaceAll(unit, ".", "[.]"))
	}
	unit, number := " *(?:"+strings.Join(signs, "|")+") *", "[., ']*[0-9][0-9., ']*"
	return unit, "[-+(]?" + unit + "[-+(]?" + number + "[-)]?|[-+(]?" + number + "[-)]?" + unit + "[-)]?"
}()

// LongestAmount bounds the cells that are searched for a unit, as an engine's patterns are slow on long ones.
const LongestAmount = 64

// LongestUnit is the most bytes of a number that are no digit or punctuation.
const LongestUnit = len("usd$")

var isDigitOrPunctuation = func() (is [256]bool) {
	for _, c := range "0123456789+-().,' " {
		is[c] = true
	}
	return is
}()

// withoutUnit returns a narrowed cell less its unit, if it is an amount.
func withoutUnit(cell []byte) []byte {
	start, end := 0, len(cell)
	for start < end && isDigitOrPunctuation[cell[start]] {
		start++
	}
	for start < end && isDigitOrPunctuation[cell[end-1]] {
		end--
	}
	if start == end || end-start > LongestUnit || len(cell) > LongestAmount {
		return cell
	}
	if end < len(cell) && cell[end] == '.' && isUnit(cell[start:end+1]) {
		end++
	} else if !isUnit(cell[start:end]) {
		return cell
	}
	before, after := bytes.TrimRight(cell[:start], " "), bytes.TrimLeft(cell[end:], " ")
	if len(cutOpening(before)) == 0 && isSignedNumber(after) || len(cutClosing(after)) == 0 && isSignedNumber(before) {
		return slices.Concat(before, after)
	}
	return cell
}

func isUnit(text []byte) bool {
	lowered := make([]byte, 0, LongestUnit+1)
	for _, c := range text {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		lowered = append(lowered, c)
	}
	country, isDollar := bytes.CutSuffix(lowered, []byte("$"))
	return isDollar && !slices.ContainsFunc(country, func(c byte) bool { return c-'a' >= 26 }) || units[string(lowered)]
}

// isSignedNumber takes digits and punctuation. It reports whether there is a digit, and any sign or bracket is at an end.
func isSignedNumber(text []byte) bool {
	text = cutClosing(cutOpening(text))
	return HasDigit(text) && !bytes.ContainsAny(text, "+-()")
}

func cutOpening(text []byte) []byte {
	if len(text) > 0 && strings.IndexByte("-+(", text[0]) >= 0 {
		return text[1:]
	}
	return text
}

func cutClosing(text []byte) []byte {
	if last := len(text) - 1; last >= 0 && strings.IndexByte("-)", text[last]) >= 0 {
		return text[:last]
	}
	return text
}

// Other returns the marks with a point for a comma, or a comma for a point.
func (m Marks) Other() Marks { return Marks{Decimal: '.' + ',' - m.Decimal} }

// Grouped returns the marks with the other one between thousands.
func (m Marks) Grouped() Marks { return Marks{Decimal: m.Decimal, Thousands: m.Other().Decimal} }

// An Amount is a cell that was read as a number.
type Amount struct {
	Decimal
	// Plain is the cell without its unit, and Marks are those that it was read with.
	Plain []byte
	Marks Marks
}

// ParseAmount reads a cleaned cell. If that is no number, only Plain is of use. It drops any unit, and takes marks that
// are not stated if they can mean only one thing: those of 1 234, 1'234, 1,234.5 and 1,234,567, but not of 1,234.
func ParseAmount(cell []byte, stated Marks, scratch []byte) (Amount, bool) {
	cell = narrow(cell)
	if number, ok := ParseDecimal(cell, stated, scratch); ok {
		return Amount{number, cell, stated}, true
	}
	plain, other := withoutUnit(cell), stated.Other().Decimal
	has := func(mark byte) bool { return bytes.IndexByte(plain, mark) >= 0 }
	var tried Marks
	var number Decimal
	reads := func(marks Marks) (ok bool) {
		number, ok = ParseDecimal(plain, marks, scratch)
		tried = marks
		return ok
	}
	ok := len(plain) < len(cell) && reads(stated) || has(' ') && reads(Marks{stated.Decimal, ' '}) || has('\'') && reads(Marks{stated.Decimal, '\''}) ||
		stated.Thousands == 0 && has(other) && (has(stated.Decimal) || bytes.Count(plain, []byte{other}) > 1) && reads(stated.Grouped())
	return Amount{number, plain, tried}, ok
}

// ParseMarked is ParseDecimal, for a cell that may have a unit.
func ParseMarked(cell []byte, marks Marks, scratch []byte) (Decimal, bool) {
	return ParseDecimal(withoutUnit(narrow(cell)), marks, scratch)
}

// IsNoQuantity is IsMissing for a column of numbers or times, where more words are no answer.
func IsNoQuantity(cell []byte) bool {
	if len(cell) > 0 && cell[0]-'0' <= 9 { // which spares most cells the lists
		return false
	}
	return IsMissing(cell) || slices.ContainsFunc(NoQuantityWords, func(word string) bool { return bytes.EqualFold(cell, []byte(word)) })
}

// NoQuantityWords are those that IsNoQuantity adds.
var NoQuantityWords = []string{"none", "nil", "missing", "unknown", "undefined", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
