// Package spelling reads and writes single values as people spell them: numbers,
// times and text. Every rule here looks at one cell alone.
package spelling

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Decode returns a stream of text as UTF-8, by its byte-order mark if it has one.
func Decode(stream io.Reader) io.Reader { return DecodeFrom(stream, transform.Nop) }

// DecodeFrom is Decode, for a stream that without the mark is in some encoding.
func DecodeFrom(stream io.Reader, encoding transform.Transformer) io.Reader {
	return transform.NewReader(stream, utf.BOMOverride(encoding))
}

// Clean returns a cell as composed (NFC) text without surrounding space. Bytes that are not UTF-8 stay as they are.
func Clean(cell []byte) []byte { return norm.NFC.Bytes(Trim(cell)) }

// Trim takes the space off both ends of a text. That includes the zero-width kinds, one of
// which is what a byte-order mark becomes in the middle of files that were joined.
func Trim(text []byte) []byte {
	if len(text) > 0 && isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return text
	}
	return bytes.TrimFunc(text, IsInvisible)
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }

// IsInvisible reports whether Trim takes a character off.
func IsInvisible(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff'
}

// IsBlank reports whether a cell holds nothing but space.
func IsBlank(cell []byte) bool {
	return (len(cell) == 0 || !isVisibleASCII(cell[0])) && len(Clean(cell)) == 0
}

// IsMissing reports whether a cleaned cell is empty or a usual word for "no
// value". "None" is not one: it is as often an answer.
func IsMissing(cell []byte) bool {
	return len(cell) <= len("(null)") && slices.Contains(MissingWords, strings.ToLower(string(cell)))
}

// MissingWords are those of IsMissing.
var MissingWords = []string{"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "(null)", `\n`, "-", "--", "–", "—", "?", "."}

// FoldName reduces a column name to what stays when it is typed another way:
// "Unit Price", "unit_price" and "UNIT-PRICE" fold alike.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if IsInvisible(r) || r == '_' || r == '-' || r == TextMark {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// IsWord reports whether a cleaned cell could be a column's name, unlike a number or a date.
func IsWord(cell string) bool {
	_, isNumber := ParseDecimal([]byte(cell), Marks{Decimal: '.'}, nil)
	_, isDate := ParseISO([]byte(cell))
	return cell != "" && !isNumber && !isDate
}

var address = regexp.MustCompile(`\S@\S+\.\pL`)

// IsAddress reports whether text holds what looks like an e-mail address.
func IsAddress(text string) bool { return address.MatchString(text) }
