package jsonl

import (
	"bufio"
	"bytes"
	"io"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A batch and its codes are small enough to stay in a core's cache. Its bytes alone would not
// bound the codes: a line of {} has one for every column.
const batchBytes, batchCells = 128 << 10, 1 << 15

// A batch is whole lines.
type batch struct {
	text      []byte
	firstLine int64
	members   []member // of the last line that was parsed
}

// A lineReader cuts a stream into batches.
type lineReader struct {
	input *bufio.Reader
	lines int64 // read so far
	most  int64 // lines in a batch
	ended bool
}

func newLineReader(input io.Reader, columns int) *lineReader {
	return &lineReader{input: bufio.NewReaderSize(input, batchBytes), most: int64(1 + batchCells/columns)}
}

// load keeps only enough of an overlong line to tell that it is one.
func (r *lineReader) load(b *batch) (bool, error) {
	b.text, b.firstLine = b.text[:0], r.lines+1
	for start := 0; !r.ended && start < batchBytes && r.lines < b.firstLine-1+r.most; {
		piece, err := r.input.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		b.text = append(b.text, piece[:min(len(piece), records.MaxRecordBytes+1-(len(b.text)-start))]...)
		switch err {
		case bufio.ErrBufferFull:
		case nil:
			b.text = append(b.text, '\n')
			start, r.lines = len(b.text), r.lines+1
		case io.EOF:
			r.ended = true
		default:
			return false, err
		}
	}
	return len(b.text) > 0, nil
}

// objects yields each line that is not blank: its number, and whether it is an object,
// which is then in b.members.
func (b *batch) objects(yield func(line int64, ok bool) bool) {
	line := b.firstLine - 1
	for text := range bytes.SplitSeq(b.text, []byte("\n")) {
		line++
		fits, ok := len(text) <= records.MaxRecordBytes, false
		// A byte-order mark is taken for space on every line. The first line is a row like any
		// other, and may not decide how the rest are decoded.
		text = spelling.Trim(text)
		if fits && len(text) == 0 {
			continue
		}
		b.members, ok = parseObject(b.members[:0], text)
		if !yield(line, ok && fits) {
			return
		}
	}
}
