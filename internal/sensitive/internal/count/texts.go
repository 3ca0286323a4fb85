package count

import (
	"context"
	"errors"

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
	counts, classes, classOf := make([]int64, rule.Classes()), make([]int, texts.Len()), rule.Sorter()
	parallel.Stretches(len(classes), 1<<12, func(first, end int) {
		for i := first; i < end && ctx.Err() == nil; i++ {
			classes[i] = max(0, min(classOf(texts.At(i)), len(counts)-1)) // a row is in one class, whatever the rule says
		}
	})
	for i, count := range m.table.TextCounts(column) {
		counts[classes[i]] += count
	}
	return counts, ctx.Err()
}

// Values implements Counter.
func (m *Memory) Values(ctx context.Context, column, floor int, pick func([]int64) []int) (values []string, err error) {
	texts := m.table.Texts[column]
	if texts == nil {
		return nil, ErrNotOpen
	}
	counts := m.table.TextCounts(column)
	var held []int
	for i, count := range counts {
		if count > int64(floor) {
			counts[len(held)], held = count, append(held, i)
		}
	}
	for _, place := range pick(counts[:len(held)]) {
		values = append(values, string(texts.At(held[place])))
	}
	return values, ctx.Err()
}
