package owner

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// The functions here look at the exact cells of columns that have no type yet, so that no row is taken for the header.

func untyped(t *rows.Table) iter.Seq2[int, *rows.Texts] {
	return func(yield func(int, *rows.Texts) bool) {
		for j, column := range t.Schema.Columns {
			if column.Type == "" && !yield(j, t.Texts[j]) {
				return
			}
		}
	}
}

// firstTexts returns at most so many.
func firstTexts(texts *rows.Distinct, most int) []string {
	first := make([]string, min(texts.Len(), most))
	for i := range first {
		first[i] = string(texts.At(i))
	}
	return first
}

// anyText reports whether a text from some number on passes a test.
func anyText(texts *rows.Texts, from int, test func(cell []byte) bool) bool {
	for i := from; i < texts.Len(); i++ {
		if test(texts.At(i)) {
			return true
		}
	}
	return false
}

// errNoHeader guards a run that takes the first line for names, unasked.
func errNoHeader(by *schema.Schema, s *source.Survey) error {
	if len(by.Columns) > 0 || by.HeaderLine != 0 {
		return nil
	} else if why := whyNoHeader(s); why != "" {
		return schema.ErrNoHeader(why)
	}
	return nil
}

// whyNoHeader returns a reason, if there is one, to think that the first line is a title or a row.
func whyNoHeader(s *source.Survey) string {
	if s.Table == nil {
		return ""
	}
	if t := s.Tally; t.Binding.Width == 1 && (2*t.Ragged.Count > t.Records || startsWithFields(s.Table)) {
		return "its first line may be a title"
	}
	if j, exact := nameAmongCells(s.Table); j >= 0 && namesAboveQuantities(s.Table) < max(1, exact) {
		return fmt.Sprintf("name %d is like the values below it", j+1)
	}
	for _, suspect := range s.Tally.Suspects { // the first may be an index, as pandas writes one
		if s.Tally.Binding.Header[suspect.Field] == "" && suspect.Field > 0 && 2*int64(len(suspect.Hashes)) > min(s.Tally.Records, suspect.Lines) {
			return fmt.Sprintf("field %d has values but no name", suspect.Field+1)
		}
	}
	if startsWithNames(s.Table) {
		return "the line below the first looks like one"
	}
	return ""
}

// startsWithFields reports whether the first cells of a lone column hold another separator.
func startsWithFields(t *rows.Table) bool {
	first := firstTexts(&t.Texts[0].Distinct, 5)
	return len(first) > 1 && !slices.ContainsFunc(first, func(cell string) bool { return !strings.ContainsAny(cell, ";\t|") })
}

var refusal = regexp.MustCompile(`(?i)^(no|not|don.?t|prefers?) |^(refus|declin|withh[eo]ld|redact|pending|tb[acd]$|dk$|n[kdr]$)|\d`)

// namesAboveQuantities counts the columns that have numbers or dates and no word, under a name that no row would give in their place.
func namesAboveQuantities(t *rows.Table) (columns int) {
	isQuantity := func(cell []byte) bool { return len(cell) > 0 && !spelling.IsWord(string(cell)) }
	isWord := func(cell []byte) bool { return spelling.IsWord(string(cell)) && !spelling.IsMissing(cell) }
	for j, texts := range untyped(t) {
		name := t.Schema.Columns[j].Name
		if !spelling.IsNoQuantity([]byte(name)) && !refusal.MatchString(name) && anyText(texts, 0, isQuantity) && !anyText(texts, 0, isWord) {
			columns++
		}
	}
	return columns
}

// startsWithNames reports whether the first row is all words, though some column's other cells are all numbers.
func startsWithNames(t *rows.Table) (aboveNumbers bool) {
	isWord := func(cell []byte) bool { return spelling.IsWord(string(cell)) && !spelling.IsNoQuantity(cell) }
	for j, texts := range untyped(t) {
		if t.Rows() < 2 || !isWord(texts.At(int(t.Columns[j].At(0)))) {
			return false
		}
		aboveNumbers = aboveNumbers || texts.Len() > 2 && !anyText(texts, 1, isWord) && t.TextCounts(j)[0] == 1
	}
	return aboveNumbers
}

// nameAmongCells returns a column whose name is also a cell below it, or has digits and the
// shape of most cells below it. The first line is then likely a row. It returns -1 for none, and counts those of the first kind.
func nameAmongCells(t *rows.Table) (column, exact int) {
	const sample = 200
	column = -1
	shape := func(text string) string {
		return string(slices.Compact([]rune(strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return '9'
			} else if unicode.IsLetter(r) {
				return 'a'
			}
			return r
		}, text))))
	}
	for j, texts := range untyped(t) {
		name, first, alike := t.Schema.Columns[j].Name, firstTexts(&texts.Distinct, sample), 0
		for _, value := range first {
			if shape(value) == shape(name) {
				alike++
			}
		}
		if anyText(texts, 0, func(cell []byte) bool { return string(cell) == name }) {
			column, exact = j, exact+1
		} else if strings.Contains(shape(name), "9") && 2*alike > len(first) {
			column = j
		}
	}
	return column, exact
}
