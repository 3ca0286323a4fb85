// Package read opens a table in whichever format it is. Each format has a folder of its own.
package read

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/text/transform"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/read/csv"
	"github.com/moraine/moraine/internal/sensitive/internal/read/jsonl"
	"github.com/moraine/moraine/internal/sensitive/internal/read/parquet"
	"github.com/moraine/moraine/internal/sensitive/internal/read/xlsx"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A File is a table that is yet to be opened.
type File struct {
	// Name is the path of a file or a folder, unless there is a Stream. Errors start with it.
	Name   string
	Stream io.Reader
	// Sheet names a workbook's sheet. It may be empty if there is no doubt.
	Sheet string
	// Encoding names that of text, if it is not UTF-8.
	Encoding string
	// Progress, if set, is told how many bytes were read. The total is zero if unknown.
	Progress func(done, total int64)
}

// Read passes the table's records to use. If sealed, no row can cause an error, short of the
// limits on size.
func (f File) Read(ctx context.Context, request records.Request, use func(*records.Stream) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	o := &opened{meter: &meter{ctx: ctx, report: f.Progress}, close: func() {}}
	defer func() { o.close() }()
	if info, err := os.Stat(f.Name); f.Stream == nil && (err != nil || !info.IsDir()) {
		file, err := files.Open(f.Name)
		if err != nil {
			return err // it has the name already
		}
		defer file.Close()
		f.Stream = file
	}
	err := o.read(f, request, use)
	if err != nil && o.meter.failure != nil { // a failing disk or a cancellation is no damaged file
		err = o.meter.failure
	}
	return message.In(f.Name, err)
}

// An opened file has a known kind, and the one of its fields that this kind is read from.
type opened struct {
	kind    files.Kind
	text    io.Reader
	decoder transform.Transformer
	content *io.SectionReader
	parts   []parquet.Part
	meter   *meter
	close   func() // frees a decompressor
}

func (o *opened) read(f File, request records.Request, use func(*records.Stream) error) (err error) {
	if f.Stream == nil {
		o.kind = files.Parquet
		o.parts, err = partsIn(f.Name, o.meter)
	} else {
		err = o.identify(f, request)
	}
	var stream *records.Stream
	switch {
	case err != nil:
	case request.Untrusted && (o.kind == files.Workbook || o.kind == files.Parquet): // names in these can come from the rows
		err = message.WithRemedy(errors.New("a plan may not choose the columns of Parquet or of a workbook"), "Name them with --column.")
	case f.Sheet != "" && o.kind != files.Workbook:
		err = message.WithRemedy(errors.New("it is not a workbook, and has no sheets"), "Leave out --sheet.")
	case o.kind == files.Parquet:
		return parquet.Read(o.parts, request, use)
	case o.kind == files.Workbook:
		stream, err = xlsx.Open(o.content, f.Sheet, request)
	case o.kind == files.JSONLines:
		stream, err = jsonl.Open(o.text, request)
	default:
		stream, err = csv.Open(o.text, request)
	}
	if err != nil {
		return err
	}
	return use(stream)
}
