package count

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/parallel"
)

// ErrNotOpen refuses a question about the texts of a column that has codes.
var ErrNotOpen = errors.New("the column's cells were not kept as text")

// Classes implements Counter.
func (m *Memory) Classes(ctx context.Context, column int, rule kind.Rule) ([]int64, error) {
	texts := m.table.Texts[column]
	if texts == nil {
		return nil, ErrNotOpen
	}
	classes, classOf := make([]int, len(texts.Values)), rule.Sorter()
	last := rule.Classes() - 1
	parallel.Stretches(len(classes), 1<<12, func(first, end int) {
		for i := first; i < end && ctx.Err() == nil; i++ {
			classes[i] = max(0, min(classOf([]byte(texts.Values[i])), last)) // a row is in one class, whatever the rule says
		}
	})
	counts := make([]int64, rule.Classes())
	for i, count := range m.table.TextCounts(column) {
		counts[classes[i]] += count
	}
	return counts, ctx.Err()
}

// Values implements Counter.
func (m *Memory) Values(ctx context.Context, column int, pick func([]int64) []int) (values []string, err error) {
	texts := m.table.Texts[column]
	if texts == nil {
		return nil, ErrNotOpen
	}
	var held []int
	all := m.table.TextCounts(column)
	for i, count := range all {
		if count > 0 {
			held = append(held, i)
		}
	}
	slices.SortFunc(held, func(a, b int) int { return strings.Compare(texts.Values[a], texts.Values[b]) })
	counts := make([]int64, len(held))
	for place, i := range held {
		counts[place] = all[i]
	}
	for _, place := range pick(counts) {
		values = append(values, texts.Values[held[place]])
	}
	return values, ctx.Err()
}
