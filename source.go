package moraine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/moraine/moraine/internal/advice"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
	"github.com/moraine/moraine/internal/table/csv"
)

// A Source is where the real rows come from. Nothing is read until it is used.
type Source struct {
	name string
	// One of these is set.
	path    string
	reader  io.Reader
	records *table.Text
}

// FromFile is the table in a CSV file.
func FromFile(path string) Source { return Source{name: path, path: path} }

// FromReader is the table in a stream of CSV. Messages call it by the given name.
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

// read codes the table.
func (s Source) read(ctx context.Context, by *schema.Schema, sealed bool, progress func(Progress)) (*table.Table, *table.Tally, error) {
	if s.records != nil {
		rows, tally, err := s.records.Code(ctx, by)
		return rows, tally, s.blame(err)
	}
	input, done, err := s.open(ctx, progress)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	rows, tally, err := csv.Read(ctx, input, by, sealed)
	return rows, tally, s.blame(err)
}

// text opens the table without a schema.
func (s Source) text(ctx context.Context, progress func(Progress)) (text *table.Text, done func(), err error) {
	if s.records != nil {
		return s.records, func() {}, nil
	}
	input, done, err := s.open(ctx, progress)
	if err != nil {
		return nil, nil, err
	}
	if text, err = csv.Guess(input); err != nil {
		done()
	}
	return text, done, s.blame(err)
}

func (s Source) blame(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

func (s Source) open(ctx context.Context, progress func(Progress)) (input io.Reader, done func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	input, done = s.reader, cancel
	if s.path != "" {
		file, err := openFile(s.path)
		if err != nil {
			cancel()
			return nil, nil, err
		}
		input, done = file, func() { cancel(); file.Close() }
	} else if input == nil {
		cancel()
		return nil, nil, errOption(errors.New("no table was given"), "Name a file to read.")
	}
	var size int64
	if info := regularFile(input); info != nil {
		size = info.Size()
	} else if _, isFile := input.(*os.File); isFile {
		input = interruptible(ctx, input)
	}
	if progress != nil {
		input = &meteredReader{input, Progress{Stage: Reading, Total: size}, progress}
	}
	return input, done, nil
}

// file identifies the regular file behind the source, if there is one.
func (s Source) file() fs.FileInfo { return fileAtOr(s.path, s.reader) }

// fileAtOr identifies the regular file at a path, or else behind a stream.
func fileAtOr(path string, stream any) fs.FileInfo {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return regularFile(stream)
}

func regularFile(stream any) fs.FileInfo {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}

func openFile(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, advice.With(fmt.Errorf("cannot read %s: it is a folder", path), "Name a file.")
	}
	file, err := os.Open(path)
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, advice.With(fmt.Errorf("cannot read %s: %w", path, inner.Err), "Check the path, and that you may read it.")
	}
	return file, err
}

// interruptible lets a cancellation end a read that waits on a pipe or terminal.
func interruptible(ctx context.Context, input io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, input)
		writer.CloseWithError(err)
	}()
	return reader
}

type meteredReader struct {
	input  io.Reader
	state  Progress
	report func(Progress)
}

func (m *meteredReader) Read(buffer []byte) (int, error) {
	n, err := m.input.Read(buffer)
	m.state.Done += int64(n)
	m.report(m.state)
	return n, err
}
