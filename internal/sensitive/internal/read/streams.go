package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
)

// maxHeldBytes bounds a Parquet file or a workbook that comes as a stream.
const maxHeldBytes = 2 << 30

// A meter counts the bytes that are read from an input, and ends reading once canceled.
type meter struct {
	ctx     context.Context
	report  func(done, total int64)
	done    int64
	total   int64
	failure error // of the input itself, as opposed to what it holds
}

func (m *meter) count(n int, err error) (int, error) {
	m.done += int64(n)
	if m.report != nil && m.total > 0 {
		m.report(min(m.done, m.total), m.total)
	} else if m.report != nil {
		m.report(m.done, 0)
	}
	err = cmp.Or(err, m.ctx.Err())
	if err != nil && err != io.EOF {
		m.failure = err
	}
	return n, err
}

type meteredStream struct {
	*meter
	stream io.Reader
}

type meteredFile struct {
	*meter
	file io.ReaderAt
}

func (m meteredStream) Read(p []byte) (int, error)           { return m.count(m.stream.Read(p)) }
func (m meteredFile) ReadAt(p []byte, at int64) (int, error) { return m.count(m.file.ReadAt(p, at)) }

// attach returns an input as a stream and, if it is a regular file or a section, as a whole too.
func (m *meter) attach(input io.Reader) (whole *io.SectionReader, stream io.Reader) {
	if section, isSection := input.(*io.SectionReader); isSection { // which stays at its start, to be read again
		m.total, input = section.Size(), io.NewSectionReader(section, 0, section.Size())
		whole = io.NewSectionReader(meteredFile{m, section}, 0, m.total)
	} else if file, isFile := input.(*os.File); isFile {
		info, err := file.Stat()
		offset, seekErr := file.Seek(0, io.SeekCurrent)
		if err != nil || seekErr != nil || !info.Mode().IsRegular() {
			return nil, meteredStream{m, files.Interruptible(m.ctx, input)}
		}
		m.total = info.Size() - offset
		whole = io.NewSectionReader(meteredFile{m, file}, offset, m.total)
	}
	return whole, meteredStream{m, input}
}

// peek returns a stream's first bytes, and the stream from its start again.
func peek(stream io.Reader) (start []byte, again io.Reader, err error) {
	start, err = io.ReadAll(io.LimitReader(stream, startBytes))
	again = bytes.NewReader(start)
	if len(start) == startBytes {
		again = io.MultiReader(again, stream)
	}
	return start, again, err
}

// hold keeps a stream in memory, for a format that is read from its end. A temporary
// file would leave real rows on a disk.
func hold(stream io.Reader) (*io.SectionReader, error) {
	content, err := io.ReadAll(memory.Guarded(io.LimitReader(stream, maxHeldBytes+1), "the stream"))
	if errors.Is(err, memory.ErrShort) {
		err = message.WithRemedy(err, "Name the file itself, uncompressed. A table that is too large even so can be counted with --engine.")
	} else if int64(len(content)) > maxHeldBytes {
		err = message.WithRemedy(fmt.Errorf("a Parquet file or a workbook of over %d GiB cannot be read from a stream", maxHeldBytes>>30), "Name the file itself, uncompressed.")
	}
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}
