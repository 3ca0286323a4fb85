package table

import (
	"context"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/schema"
)

// Fill builds a table from batches of records, on all cores. Load fills a batch with
// the next records, or reports false at the end. Code hands a batch's records to a
// Coder. A Batch is reused, so it can own its buffers. With a visitor, the records go to it
// and the table stays empty.
func Fill[Batch any](ctx context.Context, binding *schema.Binding, origin Origin, visit Visitor, load func(*Batch) (bool, error), code func(*Batch, *Coder) error) (*Table, *Tally, error) {
	type job struct {
		batch Batch
		coder *Coder
		err   error
	}
	rows, tally := NewFor(binding), NewTally(binding)
	tally.Origin = origin
	door := newDoorkeeper(ctx)
	var shown []int
	for field, used := range UsedFields(binding) {
		if used && visit != nil {
			shown = append(shown, field)
		}
	}
	err := parallel.Stream(ctx,
		func(j *job) (bool, error) { return load(&j.batch) },
		func(j *job) {
			if j.coder == nil {
				j.coder = NewCoder(binding)
				j.coder.shownFields = shown
			}
			j.err = code(&j.batch, j.coder)
		},
		func(j *job) error {
			if j.err != nil {
				return j.err
			}
			if visit != nil {
				j.coder.show(visit)
				return door.flush(j.coder, NewFor(binding), tally)
			}
			return door.flush(j.coder, rows, tally)
		})
	return rows, tally, err
}

// UsedFields reports, for each field of the header, whether rows are made from it.
func UsedFields(binding *schema.Binding) []bool {
	used := make([]bool, binding.Width)
	for _, field := range binding.Fields {
		used[field] = true
	}
	if binding.UserField >= 0 {
		used[binding.UserField] = true
	}
	return used
}

// WatchedFields returns the unused fields that Tally.RepeatedIDs looks at, and the last
// line on which it does. A reader that skips unused fields must still supply these.
func WatchedFields(binding *schema.Binding) (fields []int, lastLine int64) {
	used := UsedFields(binding)
	for _, s := range suspectsIn(binding) {
		if !used[s.field] {
			fields = append(fields, s.field)
		}
	}
	return fields, suspectLines
}
