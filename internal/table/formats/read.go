package formats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
	"github.com/moraine/moraine/internal/table/csv"
	"github.com/moraine/moraine/internal/table/jsonl"
	"github.com/moraine/moraine/internal/table/parquet"
	"github.com/moraine/moraine/internal/table/xlsx"
)

// An Input is a table that is yet to be opened.
type Input struct {
	// Name is the path of a file or a folder, unless there is a Stream. Errors start with it.
	Name   string
	Stream io.Reader
	// Sheet names a workbook's sheet. It may be empty if there is no doubt.
	Sheet string
	// TextOnly refuses Parquet and workbooks, in which names can come from the rows. It also
	// keeps a JSON object from being taken for a header.
	TextOnly bool
	// Progress, if set, is told how many bytes were read. The total is zero if unknown.
	Progress func(done, total int64)
}

// Read codes the table. If sealed, no row can cause an error, short of the limits on size.
func (in Input) Read(ctx context.Context, s *schema.Schema, sealed bool) (*table.Table, *table.Tally, error) {
	return in.read(ctx, s, sealed, nil)
}

// Visit reads the table by the same rules, but shows its records to a visitor and keeps no rows.
func (in Input) Visit(ctx context.Context, s *schema.Schema, sealed bool, visit table.Visitor) (*schema.Binding, *table.Tally, error) {
	_, tally, err := in.read(ctx, s, sealed, visit)
	if err != nil {
		return nil, nil, err
	}
	return tally.Binding(), tally, nil
}

func (in Input) read(ctx context.Context, s *schema.Schema, sealed bool, visit table.Visitor) (rows *table.Table, tally *table.Tally, err error) {
	// Where a schema names columns, a first line that is JSON simply fails to be the header.
	o, err := in.open(ctx, sealed, sealed && len(s.Names()) > 0 && !in.TextOnly)
	if err != nil {
		return nil, nil, err
	}
	defer o.close()
	switch o.Kind {
	case files.Parquet:
		rows, tally, err = parquet.Read(ctx, o.parts, s, sealed, visit)
	case files.Workbook:
		rows, tally, err = xlsx.Read(ctx, o.content, in.Sheet, s, sealed, visit)
	case files.JSONLines:
		rows, tally, err = jsonl.Read(ctx, o.text, s, sealed, visit)
	default:
		rows, tally, err = csv.Visit(ctx, o.text, s, sealed, visit)
	}
	return rows, tally, in.Blame(o.cause(err))
}

// Guess opens a table that has no schema yet. It takes the header, or the keys, from a
// look at the rows, so it serves drafts only, never a release. Call done when finished.
func (in Input) Guess(ctx context.Context) (text *table.Text, done func(), err error) {
	o, err := in.open(ctx, false, false)
	if err != nil {
		return nil, nil, err
	}
	switch o.Kind {
	case files.Parquet:
		if text, done, err = parquet.Text(o.parts); err == nil {
			o.onClose(done)
		}
	case files.Workbook:
		text, err = xlsx.Text(o.content, in.Sheet)
	case files.JSONLines:
		text, err = jsonl.Text(o.text)
	default:
		text, err = csv.Guess(o.text)
	}
	if err != nil {
		o.close()
	}
	return text, o.close, in.Blame(o.cause(err))
}

// Blame puts the input's name before an error.
func (in Input) Blame(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", in.Name, err)
}

// An opened input has a known kind, and the one of its fields that this kind is read from.
type opened struct {
	Kind    files.Kind
	text    io.Reader
	content *io.SectionReader
	parts   []parquet.Part
	meter   *meter
	closers []func()
}

// cause keeps a failing disk or a cancellation from passing for a damaged file.
func (o *opened) cause(err error) error {
	if err != nil && o.meter.failure != nil {
		return o.meter.failure
	}
	return err
}

func (o *opened) onClose(close func()) { o.closers = append(o.closers, close) }

func (o *opened) close() {
	for _, close := range o.closers {
		close()
	}
}

func (in Input) open(ctx context.Context, sealed, ignoreJSON bool) (o *opened, err error) {
	ctx, cancel := context.WithCancel(ctx)
	o = &opened{meter: &meter{ctx: ctx, report: in.Progress}, closers: []func(){cancel}}
	if info, statErr := os.Stat(in.Name); in.Stream == nil && statErr == nil && info.IsDir() {
		o.Kind = files.Parquet
		o.parts, err = partsIn(in.Name, o.meter)
	} else {
		if in.Stream == nil {
			file, err := files.Open(in.Name)
			if err != nil {
				o.close()
				return nil, err // it has the name already
			}
			in.Stream = file
			o.onClose(func() { file.Close() })
		}
		err = o.identify(in, sealed, ignoreJSON)
	}
	if err == nil && in.TextOnly && (o.Kind == files.Workbook || o.Kind == files.Parquet) {
		err = message.WithRemedy(errors.New("a plan may not choose the columns of Parquet or of a workbook"), "Name them with --column.")
	}
	if err == nil && in.Sheet != "" && o.Kind != files.Workbook {
		err = message.WithRemedy(errors.New("it is not a workbook, and has no sheets"), "Leave out --sheet.")
	}
	if err != nil {
		o.close()
		return nil, in.Blame(o.cause(err))
	}
	return o, nil
}

func (o *opened) identify(in Input, sealed, ignoreJSON bool) (err error) {
	_, extension, named := files.SplitName(in.Name)
	whole, stream := o.meter.attach(in.Stream)
	start, stream, err := peek(stream)
	if err != nil {
		return err
	}
	packing := packingOf(start)
	if named.Kind == files.JSONLines { // its first bytes are a row's, unless it is named as packed
		packing = named.Packing
	}
	if packing != files.Unpacked {
		if stream, err = o.unpack(packing, stream); err == nil {
			start, stream, err = peek(stream)
		}
		if whole = nil; err != nil {
			return err
		}
	}
	o.text = stream
	if named.Kind == files.JSONLines {
		if o.Kind = files.JSONLines; sealed {
			return nil
		}
		return checkJSONStart(start)
	}
	switch o.Kind = containerOf(start, named.Kind); {
	case o.Kind != files.Unknown:
		if o.content = whole; whole == nil {
			o.content, err = hold(stream)
		}
		o.parts = []parquet.Part{{Open: func() (*io.SectionReader, func(), error) { return o.content, func() {}, nil }}}
	case bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		err = message.WithRemedy(errors.New("the file is an old .xls workbook, or one with a password"), "Save it as .xlsx without a password, or as CSV.")
	case named.Kind == files.Parquet || named.Kind == files.Workbook:
		err = message.WithRemedy(fmt.Errorf("the file is named %s, but does not start as one", extension), "If it is text, rename it. Otherwise copy or export it again.")
	case ignoreJSON:
	case objectStart.Match(start) || arrayStart.Match(start):
		o.Kind, err = files.JSONLines, checkJSONStart(start)
	}
	return err
}

func checkJSONStart(start []byte) error {
	switch {
	case arrayStart.Match(start):
		return message.WithRemedy(errors.New("the file is one JSON document, not JSON Lines"),
			"Put one object on each line, as `jq -c '.[]'` does, or pandas with `orient=\"records\", lines=True`.")
	case packingOf(start) != files.Unpacked:
		return message.WithRemedy(errors.New("the file is compressed, but not named so"), "Give it a name that ends in .jsonl.gz or .jsonl.zst.")
	case bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")):
		return message.WithRemedy(errors.New("the file is UTF-16, which JSON Lines may not be"), "Save it as UTF-8.")
	}
	return nil
}
