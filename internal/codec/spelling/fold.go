package spelling

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
)

// narrow respells the full-width forms of East Asian keyboards, the digits of Arabic and
// Devanagari, and typeset spaces and apostrophes, as ASCII.
func narrow(cell []byte) []byte {
	for _, c := range cell {
		if c >= utf8.RuneSelf {
			return bytes.Map(narrowRune, cell)
		}
	}
	return cell
}

func narrowRune(r rune) rune {
	switch {
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case unicode.Is(unicode.Zs, r):
		return ' '
	case r == '’':
		return '\''
	case r == '−' || r == '–' || r == '‑':
		return '-'
	}
	for _, zero := range [...]rune{'\u0660', '\u06f0', '\u0966'} {
		if zero <= r && r <= zero+9 {
			return r - zero + '0'
		}
	}
	return r
}

// HasDigit reports whether a cell has one of any width or script that numbers are read in.
func HasDigit(cell []byte) bool {
	return slices.ContainsFunc(narrow(cell), func(c byte) bool { return c-'0' <= 9 })
}

// FoldValue reduces a cleaned cell to what stays when a category is typed another way:
// in another case, width or spacing, or as 12.0 for 12.
func FoldValue(cell []byte) string {
	value := string(narrow(cell))
	if whole, zeros, ok := strings.Cut(value, "."); ok && zeros != "" && strings.Trim(zeros, "0") == "" {
		if digits := strings.TrimPrefix(whole, "-"); digits != "" && leadingDigits([]byte(digits)) == len(digits) {
			return whole
		}
	}
	if strings.ContainsFunc(value, unicode.IsSpace) {
		value = strings.Join(strings.Fields(value), " ")
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return cases.Fold().String(value)
	}
	return strings.ToLower(value)
}

// Truths are the folded words for true and false: those of databases, of people, and of
// spreadsheets in several languages.
var Truths = map[bool][]string{
	true:  {"true", "t", "yes", "y", "1", "on", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"},
	false: {"false", "f", "no", "n", "0", "off", "falsch", "faux", "falso", "onwaar"},
}

// Truth reads a folded value as true or false.
func Truth(folded string) (truth, ok bool) {
	truth = slices.Contains(Truths[true], folded)
	return truth, truth || slices.Contains(Truths[false], folded)
}

// IsFormula reports whether a spreadsheet that opens a CSV file could run the text. A sign before
// plain words or numbers, as in +ve or -5 to -1, calls nothing.
func IsFormula(text string) bool {
	cell := narrow(Clean([]byte(text)))
	if len(cell) < 2 || strings.IndexByte("=+-@", cell[0]) < 0 {
		return false
	}
	_, isNumber := ParseDecimal(cell, Marks{Decimal: '.'}, nil)
	return !isNumber && !signedWords.Match(cell)
}

var signedWords = regexp.MustCompile(`^[+-][+/-]*([\pL\pM ]*|[\d.,]+[\pL\pM %]*( [+-]?[\d.,]+[\pL\pM %]*)*)$`)

// TextMark goes before a formula in a CSV file, so that a spreadsheet takes it for text.
const TextMark = '\''
