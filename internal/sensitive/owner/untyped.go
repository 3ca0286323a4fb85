package owner

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// The functions here look at the exact cells of columns that have no type yet, so that the
// owner hears of trouble before anything is spent.

func untyped(t *rows.Table) iter.Seq2[int, *rows.Texts] {
	return func(yield func(int, *rows.Texts) bool) {
		for j, column := range t.Schema.Columns {
			if column.Type == "" && !yield(j, t.Texts[j]) {
				return
			}
		}
	}
}

// unlistedByName tells of the columns that a run without a schema leaves out unread.
func unlistedByName(b *schema.Binding) (notes []Note) {
	for field, name := range b.Header {
		if why := b.Unlisted[field]; why != "" && name != "" && field != b.UserField {
			notes = append(notes, Note{Kind: "column_left_out", Column: name, Message: fmt.Sprintf("the column %.60q is left out: %s", name, why), Remedy: "To release it, list it in a schema."})
		}
	}
	return notes
}

// whyNoHeader returns a reason, if there is one, to think that the first line is a title or a row.
func whyNoHeader(s *source.Survey) string {
	if s.Table == nil {
		return ""
	}
	if j, found := nameAmongCells(s.Table); found {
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

// startsWithNames reports whether the first row is all words, though some column's other cells are all numbers.
func startsWithNames(t *rows.Table) (aboveNumbers bool) {
	isWord := func(cell string) bool { return spelling.IsWord(cell) && !spelling.IsNoQuantity([]byte(cell)) }
	for j, texts := range untyped(t) {
		if t.Rows() < 2 || !isWord(texts.Values[t.Columns[j].At(0)]) {
			return false
		}
		aboveNumbers = aboveNumbers || len(texts.Values) > 2 && !slices.ContainsFunc(texts.Values[1:], isWord) && t.TextCounts(j)[0] == 1
	}
	return aboveNumbers
}

// nameAmongCells returns a column whose name is also a cell below it, or has digits and the
// shape of most cells below it. The first line is then likely a row.
func nameAmongCells(t *rows.Table) (column int, found bool) {
	const sample = 200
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
		name, first, alike := t.Schema.Columns[j].Name, texts.Values[:min(len(texts.Values), sample)], 0
		for _, value := range first {
			if shape(value) == shape(name) {
				alike++
			}
		}
		if slices.Contains(texts.Values, name) || strings.Contains(shape(name), "9") && 2*alike > len(first) {
			return j, true
		}
	}
	return 0, false
}

// mostlyText lists the columns without a type or bounds whose cells are mostly no number or date.
func mostlyText(ctx context.Context, s *schema.Schema, counter count.Counter) (names []string, err error) {
	for j, spec := range s.Spec.Columns {
		if s.Columns[j].Type != "" || spec.Min+spec.Max != "" {
			continue
		}
		counts, err := counter.Classes(ctx, j, kind.Rule{Marks: spec.NumberMarks(s.Spec.Marks)})
		if err != nil {
			return nil, err
		}
		surplus := counts[kind.Text] + counts[kind.Padded]
		for _, count := range counts[kind.Whole:] {
			surplus -= count
		}
		if surplus > 0 {
			names = append(names, spec.Name)
		}
	}
	return names, nil
}
