package emd

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// An Aggregator sums the reports of one plan, in memory that does not grow with their
// number. It is not safe for concurrent use: give each goroutine its own, and merge them.
//
// It cannot tell a false or repeated report from an honest one. Let each person send once.
type Aggregator struct {
	plan    *Plan
	decoder Decoder
	tally   *randomizer.Tally
	counts  Counts
	values  []int64
}

// Counts says what became of the reports that an [Aggregator] was given.
type Counts struct {
	Accepted   int64 `json:"accepted"`
	Malformed  int64 `json:"malformed"`
	OtherPlan  int64 `json:"other_plan"`
	OutOfRange int64 `json:"out_of_range"`
}

// AggregatorOptions adjust [Plan.NewAggregator].
type AggregatorOptions struct {
	// Decoder applies to frequencies.
	Decoder Decoder
}

// NewAggregator returns an Aggregator with no reports.
func (p *Plan) NewAggregator(options AggregatorOptions) (*Aggregator, error) {
	planned := p.design.Options
	planned.Decoder = options.Decoder
	if options.Decoder != "" {
		if err := planned.fillAndCheck(); err != nil {
			return nil, err
		}
	}
	return &Aggregator{plan: p, decoder: options.Decoder, tally: p.design.mechanism.NewTally()}, nil
}

// maxLine is generous even for a report that was spelled with more space.
func (a *Aggregator) maxLine() int {
	const envelope, perValue = 64 << 10, 32
	return envelope + perValue*a.plan.design.mechanism.Longest()
}

// Add takes one line of a report. It counts and skips a bad one, and then returns
// [ErrMalformed], [ErrOtherPlan] or [ErrOutOfRange].
func (a *Aggregator) Add(line []byte) error {
	mechanism, err := a.plan.design.mechanism, ErrMalformed
	if len(line) <= a.maxLine() {
		a.values, err = parseReport(a.values[:0], line, a.plan.ID())
	}
	if err == nil && !mechanism.Valid(a.values) {
		err = ErrOutOfRange
	}
	switch err {
	case nil:
		mechanism.Add(a.tally, a.values)
		a.counts.Accepted++
	case ErrOtherPlan:
		a.counts.OtherPlan++
	case ErrOutOfRange:
		a.counts.OutOfRange++
	default:
		a.counts.Malformed++
	}
	return err
}

// AddLines takes every line of a stream that is not blank. Bad reports are counted and
// skipped, so the only errors are the stream's and the context's. The stream is UTF-8: its
// first bytes are a stranger's, and must not choose how the other reports are read.
func (a *Aggregator) AddLines(ctx context.Context, r io.Reader) error {
	lines := bufio.NewReaderSize(r, a.maxLine())
	for ctx.Err() == nil {
		line, err := lines.ReadSlice('\n')
		if err == bufio.ErrBufferFull {
			a.counts.Malformed++
			for err == bufio.ErrBufferFull && ctx.Err() == nil { // skip the rest of the line
				_, err = lines.ReadSlice('\n')
			}
		} else if report := spelling.Trim(line); len(report) > 0 {
			a.Add(report) // which counts what it refuses
		}
		if err == io.EOF {
			return nil
		} else if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return ctx.Err()
}

// Merge adds the reports of another Aggregator of the same plan.
func (a *Aggregator) Merge(other *Aggregator) error {
	if other == a || other.plan.ID() != a.plan.ID() {
		return errors.New("only another aggregator of the same plan can be merged")
	}
	a.tally.Merge(other.tally)
	a.counts.Accepted += other.counts.Accepted
	a.counts.Malformed += other.counts.Malformed
	a.counts.OtherPlan += other.counts.OtherPlan
	a.counts.OutOfRange += other.counts.OutOfRange
	return nil
}

// Counts returns the counts so far.
func (a *Aggregator) Counts() Counts { return a.counts }

// Result estimates the statistic from the reports so far, and spends nothing. If fewer
// items came through a shuffler than were planned, it carries the weaker guarantee that
// holds without one.
func (a *Aggregator) Result(ctx context.Context) (*Result, error) {
	if a.tally.Reports == 0 {
		return nil, message.WithRemedy(errors.New("there is no usable report"), "Check that the reports were made with this very plan, and saved as UTF-8.")
	}
	d := *a.plan.design
	d.Decoder = a.decoder
	return d.fromTally(ctx, a.tally)
}
