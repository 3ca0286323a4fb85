package owner

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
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
