package moraine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/table"
	"github.com/moraine/moraine/internal/table/formats"
)

// A Source is where the real rows come from. Nothing is read until it is used.
type Source struct {
	name  string
	sheet string
	// One of these is set.
	path    string
	reader  io.Reader
	records *table.Text
	engine  sql.Opener
}

// FromFile is the table in a file of CSV, JSON Lines, Parquet or xlsx, or in a folder of
// Parquet parts. Text may be compressed with gzip or zstd. See docs/files.md.
func FromFile(path string) Source { return Source{name: path, path: path} }

// FromReader is like [FromFile], for a stream. Messages call it by the given name, whose
// extension counts as a file's does.
func FromReader(name string, r io.Reader) Source { return Source{name: name, reader: r} }

// FromRows is a table in memory, with cells spelled as in a CSV file.
func FromRows(header []string, rows [][]string) Source {
	return FromSeq(header, func(yield func([]string, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	})
}

// FromSeq is like [FromRows], for rows that come one at a time. An error in the
// sequence ends the work, before any budget is spent.
func FromSeq(header []string, rows iter.Seq2[[]string, error]) Source {
	return Source{name: "rows", records: table.FromStrings(header, rows)}
}

// Sheet returns the source with one sheet of its workbook chosen. That is needed only if
// several could hold the table, or if there are several and [Options.Sealed] is set.
func (s Source) Sheet(name string) Source {
	s.sheet = name
	return s
}

// read codes the table.
func (s Source) read(ctx context.Context, by *schema.Schema, sealed bool, progress func(Progress)) (*table.Table, *table.Tally, error) {
	if s.records != nil {
		rows, tally, err := s.records.Code(ctx, by)
		return rows, tally, s.blame(err)
	}
	if err := s.needFile(); err != nil {
		return nil, nil, err
	}
	return s.input(progress).Read(ctx, by, sealed)
}

// text opens the table without a schema.
func (s Source) text(ctx context.Context, progress func(Progress)) (text *table.Text, done func(), err error) {
	if s.records != nil {
		return s.records, func() {}, nil
	}
	if err := s.needFile(); err != nil {
		return nil, nil, err
	}
	return s.input(progress).Guess(ctx)
}

func (s Source) needFile() error {
	if s.engine != nil {
		return errRowsStayInEngine
	} else if s.path == "" && s.reader == nil {
		return message.BadOption(errors.New("no table was given"), "Name a file to read.")
	}
	return nil
}

func (s Source) input(progress func(Progress)) formats.Input {
	input := formats.Input{Name: s.name, Stream: s.reader, Sheet: s.sheet}
	if progress != nil {
		input.Progress = func(done, total int64) { progress(Progress{Reading, done, total}) }
	}
	return input
}

func (s Source) blame(err error) error { return s.input(nil).Blame(err) }

func (s Source) file() fs.FileInfo { return files.Identify(s.path, s.reader) }
