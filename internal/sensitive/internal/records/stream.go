package records

import (
	"cmp"
	"context"
	"iter"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/schema"
)

// A Stream is a table whose header has been read. Its records can be read once.
type Stream struct {
	Binding *schema.Binding
	Origin  Origin
	// Feed passes the records to sinks. It makes a sink for each core that it uses.
	Feed func(ctx context.Context, newSink func() Sink) error

	// DecimalComma is set if the header makes the comma the default decimal mark.
	DecimalComma bool
	// Opaque marks the fields that hold lists or the like, whose cells come empty in a draft.
	Opaque map[int]bool
	Stored []codec.Stored // by field, in a typed file
	Hidden []bool         // by field, in a workbook
}

// An Origin is what a reader tells the owner of the file that it read.
type Origin struct {
	// Layout says how the file was taken, such as "CSV with commas".
	Layout string
	// Malformed and Missing are the likely causes, in this format, of a row that is no
	// record and of a column without any value.
	Malformed, Missing string
	TrimsIDs           bool // of their leading zeros
}

// A Sink takes records in batches. Several sinks work at once, unless they are InOrder.
type Sink struct {
	Record func(Record)
	// Run, if set, may stand in for Record below the line RunsAfter.
	Run       func(Run)
	RunsAfter int64
	InOrder   bool
	// Flush ends a batch. Batches end one at a time, in the order of the table.
	Flush func() error
}

// TakesRuns reports whether the records from a line on may come as runs.
func (s Sink) TakesRuns(line int64) bool { return s.Run != nil && line > s.RunsAfter }

// InBatches returns the Feed of a reader. Load fills a batch with the next part of the input, or
// reports false at the end. Yield cuts it into records. A Batch is reused, so it can own its buffers.
func InBatches[Batch any](load func(*Batch) (bool, error), yield func(*Batch, Sink) error) func(context.Context, func() Sink) error {
	type job struct {
		batch Batch
		sink  Sink
		err   error
	}
	return func(ctx context.Context, newSink func() Sink) error {
		return parallel.Stream(ctx,
			func(j *job) (bool, error) { return load(&j.batch) },
			func(j *job) {
				if j.sink.Record == nil {
					j.sink = newSink()
				}
				if !j.sink.InOrder {
					j.err = yield(&j.batch, j.sink)
				}
			},
			func(j *job) error {
				if j.sink.InOrder {
					j.err = yield(&j.batch, j.sink)
				}
				if j.err != nil {
					return j.err
				}
				return j.sink.Flush()
			})
	}
}

// Each visits the records in order, until the first error.
func (s *Stream) Each(ctx context.Context, visit func(Record) error) error {
	var failure error
	sink := Sink{InOrder: true, Flush: func() error { return failure }, Record: func(r Record) {
		if failure == nil {
			failure = visit(r)
		}
	}}
	return s.Feed(ctx, func() Sink { return sink })
}

// FromStrings returns a program's own records, numbering lines as if the header were line 1.
func FromStrings(header []string, rows iter.Seq2[[]string, error], request Request) (*Stream, error) {
	const batchRecords = 1 << 9
	binding, err := request.Bind(CleanNames(header), false)
	return &Stream{Binding: binding, Feed: func(ctx context.Context, newSink func() Sink) error {
		sink, record := newSink(), Record{Line: 1}
		for row, err := range rows {
			record.Line++
			if err == nil && record.Line%batchRecords == 0 {
				err = cmp.Or(ctx.Err(), sink.Flush())
			}
			if err != nil {
				return err
			}
			record.Fields = record.Fields[:0]
			for _, cell := range row {
				record.Fields = append(record.Fields, []byte(cell))
			}
			sink.Record(record)
		}
		return sink.Flush()
	}}, err
}
