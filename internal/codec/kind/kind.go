// Package kind sorts cells of text into public classes, for discovery. A cell's class
// depends on that cell alone, and every cell has exactly one.
package kind

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/codec"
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
	// Values are a category's, by Listing.
	Values []string
	// Pools, if set, gives each class the pool that it is counted in. Classes that share a pool share one draw of noise.
	Pools []int64
}

// By is what a rule looks at.
type By uint8

const (
	// Spelling has the classes below.
	Spelling By = iota
	// Size has a class for zero, and for each sign and power of two. See Sizes.
	Size
	// Value is Size, but for small whole numbers and years, which each have a class of their own.
	Value
	// Year has one for each year from FirstYear on.
	Year
	// Listing has Missing, Listed and Unlisted.
	Listing
)

// MostDecimals are the most that are taken for a fixed precision. More are likely a float's digits.
const MostDecimals = 6

// MostWholeDigits are the most that an integer can have.
const MostWholeDigits = 19

// The classes by Spelling. By the other rules, Missing is any cell that cannot be read.
const (
	Missing = iota
	// Word is text without a digit, short enough for a value, and Text any other.
	Word
	Text
	Padded // digits with a leading zero, as in a postal code
	// NoAnswer is missing among numbers, and a value in a category, as "unknown" is.
	NoAnswer
	// Doubtful has the other decimal mark than the rule's before three digits, so that it may stand between thousands.
	Doubtful
	// Whole numbers are Grouped by the other mark, a date that is Packed as 20260304, Nought, one Digit, or else Whole.
	Grouped
	Packed
	Nought
	Digit
	// Whole+k is a number with k decimals, and Float one with more, or too large to be whole.
	Whole
	Float = Whole + MostDecimals + 1
	// OtherMark+k is the same for k > 0, with the other decimal mark than the rule's.
	OtherMark = Float
	// ISO+k is a date in ISOFormats[k], and Midnight one whose time is 00:00:00.
	ISO      = OtherMark + MostDecimals + 2
	Midnight = ISO + len(ISOFormats)
	// Clear is any other date that needs no format, and Clear+1 one with a time.
	Clear = Midnight + 1
	// Partial+k fits the k-th of spelling.PartialForms.
	Partial = Clear + 2
	// Ambiguous is a date that fits two common forms, and Form+k one that fits only the k-th.
	Ambiguous = Partial + 7
	Form      = Ambiguous + 1
)

// The classes by Listing, after Missing.
const Listed, Unlisted = 1, 2

// ISOFormats are the ways to write ISO 8601 back.
var ISOFormats = [...]string{"YYYY-MM-DD", spelling.PlainISO, "YYYY-MM-DDTHH:mm:ss", "YYYY-MM-DDTHH:mm:ssZ"}

// PackedPattern matches the class Packed.
const PackedPattern = "(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])"

// MidnightPattern matches the end of the class Midnight, in lower case.
const MidnightPattern = "[ t]00:00(?::00(?:[.]0+)?)?(?: ?[zug+-].*)?"

var packed, midnight = regexp.MustCompile("^" + PackedPattern + "$"), regexp.MustCompile("(?i)^.{8,11}" + MidnightPattern + "$")

// By Size, Zero+k and Zero-k hold sizes from 2^(k-1-Powers/2), up to twice that. There are Sizes classes.
const (
	Powers = 128
	Zero   = Powers + 1
	Sizes  = Zero + Powers + 1
)

// A Stretch is the whole numbers from Low to High, whose classes by Value start at First.
type Stretch struct{ Low, High, First int }

// Stretches are those of small numbers and of years. A number is rounded first.
var Stretches = [...]Stretch{{Low: -16, High: 127, First: Sizes}, {Low: 1900, High: 2099, First: Sizes + 144}}

// By Year, class k is the year FirstYear+k-1. Years beyond either end count as that end.
const FirstYear, LastYear = 1500, 2499

// Classes returns the number of classes.
func (r Rule) Classes() int {
	if r.Pools != nil {
		return int(slices.Max(r.Pools)) + 1
	}
	switch r.By {
	case Size:
		return Sizes
	case Value:
		return Stretches[1].First + Stretches[1].High - Stretches[1].Low + 1
	case Listing:
		return Unlisted + 1
	case Year:
		return LastYear - FirstYear + 2
	}
	return Form + len(spelling.CommonForms())
}

// Of returns a cleaned cell's class. For many cells, Sorter is quicker.
func (r Rule) Of(cell []byte) int { return r.Sorter()(cell) }

// Column returns the one that reads the cells by Listing. The Values must be fit for one.
func (r Rule) Column() *codec.Column {
	column, _ := codec.NewColumn(codec.Spec{Name: "cells", Nullable: true, Values: r.Values}, codec.Marks{})
	return column
}

// TimeRule returns the way to read the cells by Year.
func (r Rule) TimeRule() codec.TimeRule {
	serial := spelling.SerialNamed(r.Format)
	layout, err := spelling.ParseLayout(r.Format)
	if err != nil {
		layout, _ = spelling.ParseLayout(ISOFormats[0])
	}
	return codec.TimeRule{Layout: layout.FromYear(r.Century), ReadsISO: !layout.ContradictsISO(), Serial: serial}
}

// Sorter returns Of, prepared.
func (r Rule) Sorter() func(cell []byte) int {
	if pools := r.Pools; pools != nil {
		r.Pools = nil
		classOf := r.Sorter()
		return func(cell []byte) int { return int(pools[classOf(cell)]) }
	}
	switch r.By {
	case Size:
		return r.size
	case Value:
		return r.value
	case Year:
		rule := r.TimeRule()
		return func(cell []byte) int {
			moment, ok := rule.Parse(cell)
			if !ok {
				return Missing
			}
			return max(FirstYear, min(moment.Year(), LastYear)) - FirstYear + 1
		}
	case Listing:
		column := r.Column()
		return func(cell []byte) int {
			_, reading := column.Encode(cell)
			return [codec.Readings]int{codec.Kept: Listed, codec.Unreadable: Unlisted}[reading]
		}
	}
	return r.spelling
}

func (r Rule) value(cell []byte) int {
	var scratch [32]byte
	if amount, ok := spelling.ParseAmount(cell, r.Marks, scratch[:0]); ok {
		whole, _ := spelling.Number(amount.Plain, amount.Marks, 0)
		for _, s := range Stretches {
			if int64(s.Low) <= whole && whole <= int64(s.High) {
				return s.First + int(whole) - s.Low
			}
		}
	}
	return r.size(cell)
}

// size spares most cells a full reading: a number has the size of the nearest whole one, unless that is a power of two.
func (r Rule) size(cell []byte) int {
	whole, fit := spelling.PlainNumber(cell, r.Marks.Decimal, 0)
	size := max(whole, -whole)
	if fit == spelling.NotANumber || size&(size-1) == 0 || size >= 1<<52 {
		return r.anySize(cell)
	}
	return sizeClass(float64(size), whole < 0)
}

func (r Rule) anySize(cell []byte) int {
	var scratch [32]byte
	number, ok := spelling.ParseAmount(cell, r.Marks, scratch[:0])
	if !ok {
		return Missing
	}
	if len(number.Digits) == 0 {
		return Zero
	}
	size, _ := strconv.ParseFloat(string(strconv.AppendInt(append(number.Digits, 'e'), int64(number.Exponent), 10)), 64)
	return sizeClass(size, number.Negative)
}

func sizeClass(size float64, isNegative bool) int {
	step := max(-Powers/2, min(math.Ilogb(size), Powers/2-1)) + Powers/2 + 1
	if isNegative {
		return Zero - step
	}
	return Zero + step
}

// spelling tries only the readings that a cell's letters allow, which spares most ids and free text all of them.
func (r Rule) spelling(cell []byte) int {
	if len(cell) >= len(ISOFormats[0]) && cell[4] == '-' && cell[7] == '-' && cell[0]-'0' <= 9 { // no number has two dashes inside
		return anyTime(cell)
	}
	letters, mayBeTime := spelling.LettersIn(cell)
	if !mayBeTime && letters > spelling.LongestUnit && spelling.HasDigit(cell) {
		return Text
	}
	if class := r.wordOrNumber(cell); class != Text || !mayBeTime {
		return class
	}
	return anyTime(cell)
}

// wordOrNumber returns Text for any other cell.
func (r Rule) wordOrNumber(cell []byte) int {
	switch {
	case spelling.IsMissing(cell):
		return Missing
	case spelling.IsNoQuantity(cell):
		return NoAnswer
	case !spelling.HasDigit(cell) && len(cell) <= codec.MaxTextBytes:
		return Word
	}
	return r.number(cell)
}

// anyTime returns Text for a cell that is no time.
func anyTime(cell []byte) int {
	if _, ok := spelling.ParseISO(cell); ok {
		switch clock := cell[min(len(cell), len(ISOFormats[0])):]; {
		case !bytes.Contains(cell, []byte(":")):
			return ISO
		case bytes.Contains(cell, []byte("00:00")) && midnight.Match(cell):
			return Midnight
		case bytes.ContainsAny(clock, "Zz+-U"):
			return ISO + 3
		case bytes.ContainsAny(cell, "Tt"):
			return ISO + 2
		}
		return ISO + 1
	}
	return otherTime(cell)
}

// number returns Text for any other cell.
func (r Rule) number(cell []byte) int {
	var scratch [32]byte
	amount, ok := spelling.ParseAmount(cell, r.Marks, scratch[:0])
	plain := amount.Plain
	if !ok {
		if r.Marks.Thousands != 0 || !bytes.ContainsAny(plain, ".,") {
			return Text
		} else if _, isGrouped := spelling.ParseDecimal(plain, r.Marks.Grouped(), scratch[:0]); isGrouped {
			return Doubtful
		} else if number, ok := spelling.ParseAmount(plain, r.Marks.Other(), scratch[:0]); ok {
			return OtherMark + max(1, decimals(number.Decimal))
		}
		return Text
	}
	switch number := amount.Decimal; {
	case len(cell) > 1 && cell[0] == '0' && len(bytes.Trim(cell, "0123456789")) == 0:
		return Padded
	case decimals(number) > 0:
		return Whole + decimals(number)
	case bytes.IndexByte(plain, r.Marks.Other().Decimal) >= 0:
		return Grouped
	case len(cell) == len("YYYYMMDD") && packed.Match(cell):
		return Packed
	case len(number.Digits) == 0:
		return Nought
	case len(number.Digits)+number.Exponent == 1:
		return Digit
	}
	return Whole
}

// otherTime returns Text for a cell that is no time.
func otherTime(cell []byte) int {
	class := Text
	for k := range spelling.FormsOf(cell) {
		if class != Text {
			return Ambiguous
		}
		class = Form + k
	}
	if class != Text {
		return class
	} else if _, ok := spelling.ParseClear(cell); ok && bytes.Contains(cell, []byte(":")) {
		return Clear + 1
	} else if ok {
		return Clear
	}
	for k, form := range spelling.PartialForms() {
		if _, ok := form.Layout.Parse(cell); ok {
			return Partial + k
		}
	}
	return Text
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
