package owner

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
	"github.com/moraine/moraine/internal/sensitive/owner/draft"
)

var errEmpty = message.Mark(message.WithRemedy(errors.New("the table has no rows"),
	"Check that its export was complete. To release noise alone, add --allow-dropped."), ErrDropped)

// foresee stops a run that has no rows to spend on, or in which discovery would lose a column that has no type,
// for want of a δ or of a mark, or some of its numbers, or all the columns.
func (o *Owner) foresee(ctx context.Context, survey *source.Survey) error {
	if survey.Tally.Records == 0 && !o.AllowDropped {
		return errEmpty
	}
	s, texts := survey.Tally.Binding.Schema, []string(nil)
	for j, spec := range s.Spec.Columns {
		if s.Columns[j].Type != "" || spec.Stored > codec.StoredText {
			continue
		}
		marks := spec.NumberMarks(s.Spec.Marks)
		counts, err := classesIn(ctx, survey, j, kind.Rule{Marks: marks})
		if err != nil {
			return err
		}
		doubtful, telling := counts[kind.Doubtful], counts[kind.Grouped]+vector.Sum(counts[kind.Whole+1:kind.ISO])
		if vector.Sum(counts[kind.Word:kind.NoAnswer]) > vector.Sum(counts[kind.Doubtful:]) && spec.Min+spec.Max == "" {
			texts = append(texts, spec.Name)
		} else if 100*doubtful > vector.Sum(counts[kind.Doubtful:]) && doubtful > 10*telling && s.Spec.DecimalMark == "" && spec.DecimalMark != "." && !o.AllowDropped {
			return message.Mark(message.WithRemedy(fmt.Errorf("column %.60q: in numbers such as 1%c234, the mark may stand between thousands or before decimals", spec.Name, marks.Other().Decimal),
				"Give the column `thousands_mark: \"%c\"` or `decimal_mark: \"%[1]c\"` in a schema. That must name every column to release, as the draft from `moraine schema` does.", marks.Other().Decimal), ErrDropped)
		}
	}
	if len(texts) == len(s.Columns) && hardlyRepeats(survey) {
		return message.WithRemedy(fmt.Errorf("there is no column to release: the texts of %s hardly ever repeat, as with ids and free text", message.Names(texts)),
			"If they are categories, list their `values` in a schema. If they are numbers or dates, state their `type` and how they are written.")
	}
	if texts != nil && !o.HasDelta {
		return schema.ErrNeedValues(texts)
	} else if o.AllowDropped {
		return nil
	}
	return screenQualified(survey.Table, o.HasDelta)
}

// hardlyRepeats reports whether, in every column of a table in memory, the rows that share a text are under a tenth of those kept.
// Discovery keeps a column only if its common values cover a quarter of it.
func hardlyRepeats(survey *source.Survey) bool {
	t := survey.Table
	if t == nil {
		return false
	}
	for j := range untyped(t) {
		var repeating int64
		for _, count := range t.TextCounts(j) {
			if count > 1 {
				repeating += count
			}
		}
		if 10*repeating >= survey.Kept { // a cap may keep just those
			return false
		}
	}
	return true
}

// classesIn counts an even sample of the rows, if they are in memory and many.
func classesIn(ctx context.Context, survey *source.Survey, column int, rule kind.Rule) ([]int64, error) {
	const sample = 10_000
	t := survey.Table
	if t == nil || t.Texts[column].Len() <= sample {
		return survey.Counter.Classes(ctx, column, rule)
	}
	counts, classOf := make([]int64, rule.Classes()), rule.Sorter()
	for cell := range evenSample(t, column, sample) {
		counts[classOf(cell)]++
	}
	return counts, nil
}

// evenSample yields at most so many of an open column's cells.
func evenSample(t *rows.Table, column, most int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		size := min(most, t.Rows())
		for i := range size {
			if !yield(t.Texts[column].At(int(t.Columns[column].At(uint32(i * t.Rows() / size))))) {
				return
			}
		}
	}
}

// noAnswerCodes tells of numbers such as -99 in the columns that have no type. Discovery would take them for values.
func noAnswerCodes(survey *source.Survey) (notes []Note) {
	if survey.Table == nil {
		return nil
	}
	const mostValues = 100_000
	for j, texts := range untyped(survey.Table) {
		counts := func(yield func(string, int) bool) {
			for i, count := range survey.Table.TextCounts(j)[:min(texts.Len(), mostValues)] {
				if !yield(string(texts.At(i)), int(count)) {
					return
				}
			}
		}
		if codes, rows := draft.NoAnswerCodes(counts); codes != nil {
			name := survey.Table.Schema.Columns[j].Name
			notes = append(notes, Note{Kind: "no_answer_code", Column: name, Count: int64(rows),
				Message: fmt.Sprintf("column %.60q: %s lie far from the rest, as codes for no answer do: they will be taken as numbers", name, message.Count(rows, "value")),
				Remedy:  "If they mean no answer, list them in a schema as `missing: [...]`. `moraine schema` drafts one."})
		}
	}
	return notes
}

// unlistedByName tells of the columns that a run without a schema leaves out unread.
func unlistedByName(b *schema.Binding) (notes []Note) {
	for field, name := range b.Header {
		if why := b.Unlisted[field]; why != "" && why != schema.Dropped && name != "" && field != b.UserField {
			notes = append(notes, Note{Kind: "column_left_out", Column: name, Message: fmt.Sprintf("the column %.60q is left out: %s", name, why), Remedy: "To release it, list it in a schema."})
		}
	}
	return notes
}
