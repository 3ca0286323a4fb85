package spelling

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

// CommonMarks lists the usual punctuation of numbers, plainest first.
var CommonMarks = []Marks{
	{'.', 0}, {',', 0}, {'.', ','}, {',', '.'}, {'.', ' '}, {',', ' '}, {'.', '\''},
}

// A Form is a format with its parsed layout.
type Form struct {
	Format string
	Layout Layout
}

// CommonForms lists the usual spellings of dates and times other than ISO 8601.
// They serve to suggest a format to the owner, never to read a cell.
var CommonForms = sync.OnceValue(func() (forms []Form) {
	for _, date := range commonDates {
		for _, clock := range commonClocks {
			layout, _ := ParseLayout(date + clock) // a test checks that all parse
			forms = append(forms, Form{Format: date + clock, Layout: layout.FromYear(1950)})
		}
	}
	return forms
})

var (
	commonDates = []string{
		"DD/MM/YYYY", "MM/DD/YYYY", "DD.MM.YYYY", "DD-MM-YYYY", "MM-DD-YYYY", "YYYY/MM/DD", "YYYY.MM.DD",
		"DD/MM/YY", "MM/DD/YY", "DD.MM.YY", "D MMM YYYY", "DD-MMM-YYYY", "DD-MMM-YY", "MMM D, YYYY", "MMM D YYYY", "YYYY-MM-DD",
	}
	commonClocks = []string{"", " HH:mm", " HH:mm:ss", " HH:mm:ss.SSS", " h:mm A", " h:mm:ss A"}
)

// PartialForms lists the usual spellings of a month, and of a time of day. No cell fits two.
var PartialForms = sync.OnceValue(func() (forms []Form) {
	for _, format := range []string{"YYYY-MM", "MM/YYYY", "MMM YYYY", "HH:mm", "h:mm A", "HH:mm:ss", "h:mm:ss A"} {
		layout, _ := ParseLayout(format)
		forms = append(forms, Form{Format: format, Layout: layout})
	}
	return forms
})

// FormsOf yields the place of each of the CommonForms that a cleaned cell fits.
func FormsOf(cell []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		forms := CommonForms()
		for date := 0; date < len(forms); date += len(commonClocks) {
			if !forms[date].Layout.StartsLike(cell) {
				continue
			}
			for k := date; k < date+len(commonClocks); k++ {
				if _, ok := forms[k].Layout.Parse(cell); ok && !yield(k) {
					return
				}
			}
		}
	}
}

// IsDate reports whether a cleaned cell fits one of the CommonForms.
func IsDate(cell []byte) bool {
	for range FormsOf(cell) {
		return true
	}
	return false
}

// timeWords start every run of letters in a time. They are listed by their first letter.
var timeWords = func() (words [26][]string) {
	for word := range strings.FieldsSeq("jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun st nd rd th at am pm a. p. m. t z utc gmt") {
		words[word[0]-'a'] = append(words[word[0]-'a'], word)
	}
	return words
}()

// LettersIn counts a cleaned cell's letters from A to Z. If they start a word that no time has,
// the cell fits none of the forms above, nor ParseISO or ParseClear.
func LettersIn(cell []byte) (letters int, mayBeTime bool) {
	cell = narrow(cell)
	for _, c := range cell {
		if isLetter(c) {
			letters++
		}
	}
	for i := 0; i < len(cell) && letters > 0; i++ {
		if isLetter(cell[i]) && (i == 0 || !isLetter(cell[i-1])) {
			r := reader{rest: cell[i:]}
			if !slices.ContainsFunc(timeWords[(cell[i]|' ')-'a'], r.word) {
				return letters, false
			}
		}
	}
	return letters, true
}

func isLetter(c byte) bool { return (c|' ')-'a' < 26 }
