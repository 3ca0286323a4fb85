// Package kind sorts cells of text into public classes, for discovery. A cell's class
// depends on that cell alone, and every cell has exactly one.
package kind

import (
	"bytes"
	"math"
	"strconv"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// A Rule is a way to class cleaned cells.
type Rule struct {
	By    By
	Marks spelling.Marks
	// Format is that of dates, by Year. Empty is ISO 8601.
	Format string
	// Century is the first of the hundred years that two digits stand for.
	Century int
}

// By is what a rule looks at.
type By uint8

const (
	// Spelling has the classes below.
	Spelling By = iota
	// Size has a class for zero, and for each sign and power of two. See Sizes.
	Size
	// Year has one for each year from FirstYear on.
	Year
)

// MostDecimals are the most that are taken for a fixed precision. More are likely a float's digits.
const MostDecimals = 6

// MostWholeDigits are the most that an integer can have.
const MostWholeDigits = 19

// The classes by Spelling. By the other rules, Missing is any cell that cannot be read.
const (
	Missing = iota
	Text
	Padded // digits with a leading zero, as in a postal code
	// Whole+k is a number with k decimals, and Float one with more, or too large to be whole.
	Whole
	Float = Whole + MostDecimals + 1
	// OtherMark+k is the same for k > 0, with the other decimal mark than the rule's.
	OtherMark = Float
	// ISO+k is a date in ISOFormats[k].
	ISO = OtherMark + MostDecimals + 2
	// Ambiguous is a date that fits two common forms, and Form+k one that fits only the k-th.
	Ambiguous = ISO + len(ISOFormats)
	Form      = Ambiguous + 1
)

// ISOFormats are the ways to write ISO 8601 back.
var ISOFormats = [...]string{"YYYY-MM-DD", spelling.PlainISO, "YYYY-MM-DDTHH:mm:ss", "YYYY-MM-DDTHH:mm:ssZ"}

// By Size, Zero+k and Zero-k hold sizes from 2^(k-1-Powers/2), up to twice that.
const (
	Powers = 128
	Zero   = Powers + 1
)

// By Year, class k is the year FirstYear+k-1. Years beyond either end count as that end.
const FirstYear, LastYear = 1500, 2499

// Classes returns the number of classes.
func (r Rule) Classes() int {
	switch r.By {
	case Size:
		return Zero + Powers + 1
	case Year:
		return LastYear - FirstYear + 2
	}
	return Form + len(spelling.CommonForms())
}

// Of returns a cleaned cell's class. For many cells, Sorter is quicker.
func (r Rule) Of(cell []byte) int { return r.Sorter()(cell) }

// Sorter returns Of, prepared.
func (r Rule) Sorter() func(cell []byte) int {
	switch r.By {
	case Size:
		return r.size
	case Year:
		layout, err := spelling.ParseLayout(r.Format)
		layout = layout.FromYear(r.Century)
		serial := spelling.SerialNamed(r.Format)
		return func(cell []byte) int {
			moment, ok := spelling.ParseISO(cell)
			if serial != nil && !ok {
				moment, ok = serial.Parse(cell)
			}
			if err == nil && (!ok || layout.ContradictsISO()) {
				moment, ok = layout.Parse(cell)
			}
			if !ok {
				return Missing
			}
			return max(FirstYear, min(moment.Year(), LastYear)) - FirstYear + 1
		}
	}
	return r.spelling
}

func (r Rule) size(cell []byte) int {
	number, ok := spelling.ParseDecimal(cell, r.Marks, nil)
	if !ok {
		return Missing
	}
	if len(number.Digits) == 0 {
		return Zero
	}
	size, _ := strconv.ParseFloat(string(number.Digits)+"e"+strconv.Itoa(number.Exponent), 64)
	step := math.Ilogb(max(math.Exp2(-Powers/2), min(size, math.Exp2(Powers/2-1)))) + Powers/2 + 1
	if number.Negative {
		return Zero - step
	}
	return Zero + step
}

func (r Rule) spelling(cell []byte) int {
	if spelling.IsMissing(cell) {
		return Missing
	}
	if number, ok := spelling.ParseDecimal(cell, r.Marks, nil); ok {
		if len(cell) > 1 && cell[0] == '0' && len(bytes.Trim(cell, "0123456789")) == 0 {
			return Padded
		}
		return Whole + decimals(number)
	}
	if number, ok := spelling.ParseDecimal(cell, OtherMarks(r.Marks), nil); ok && r.Marks.Thousands == 0 {
		// 1,234 could as well be a thousand and more.
		if number.Exponent != -3 || len(number.Digits) < 4 || len(number.Digits) > 6 {
			return OtherMark + max(1, decimals(number))
		}
	}
	if _, ok := spelling.ParseISO(cell); ok {
		switch clock := cell[min(len(cell), len(ISOFormats[0])):]; {
		case !bytes.Contains(cell, []byte(":")):
			return ISO
		case bytes.ContainsAny(clock, "Zz+-U"):
			return ISO + 3
		case bytes.ContainsAny(cell, "Tt"):
			return ISO + 2
		}
		return ISO + 1
	}
	class := Text
	if bytes.ContainsAny(cell, "/.- ") && bytes.ContainsAny(cell, "0123456789") { // spares most text the search
		for k, form := range spelling.CommonForms() {
			if _, ok := form.Layout.Parse(cell); ok && class == Text {
				class = Form + k
			} else if ok {
				return Ambiguous
			}
		}
	}
	return class
}

// OtherMarks returns the marks with a point for a comma, or a comma for a point.
func OtherMarks(marks spelling.Marks) spelling.Marks {
	return spelling.Marks{Decimal: '.' + ',' - marks.Decimal}
}

// decimals counts a number's, without trailing zeros, up to one more than MostDecimals.
func decimals(number spelling.Decimal) int {
	digits := bytes.TrimRight(number.Digits, "0")
	if len(digits) == 0 {
		return 0
	}
	if len(number.Digits)+number.Exponent > MostWholeDigits {
		return MostDecimals + 1
	}
	return max(0, min(len(digits)-len(number.Digits)-number.Exponent, MostDecimals+1))
}
