package csv

import (
	"bytes"
	"io"
	"slices"
)

// chunkBytes is small enough for a chunk and its codes to stay in a core's cache.
const chunkBytes = 128 << 10

// A chunker cuts a stream into runs of whole records, for separate cores to scan.
// Where it cuts never changes what is read.
type chunker struct {
	dialect
	input   io.Reader
	size    int    // bytes to read at a time
	line    int64  // the number of the next chunk's first line
	pending []byte // read, but not yet in a chunk
	ended   bool
}

// next points a scanner at the next chunk, which it reads into buffer.
func (c *chunker) next(buffer *[]byte, s *scanner) (bool, error) {
	text, length := append((*buffer)[:0], c.pending...), 0
	for length == 0 {
		var err error
		text, err = c.fill(text)
		if err != nil {
			return false, err
		}
		if c.ended {
			length = len(text)
			break
		}
		length = c.wholeRecords(text)
		if length > 0 || len(text) <= MaxRecordBytes {
			continue
		}
		// Too long a record is passed on cut short, for the scanner to report.
		if c.mode == strict {
			length, c.ended = len(text), true
		} else {
			text = text[:MaxRecordBytes+1]
		}
	}
	*buffer, c.pending = text, append(c.pending[:0], text[length:]...)
	s.dialect, s.rest, s.line = c.dialect, text[:length], c.line
	c.line += int64(bytes.Count(s.rest, []byte{c.lineEnd}))
	return length > 0, nil
}

// fill appends to text, at least doubling it so that a long record is not
// searched over and over.
func (c *chunker) fill(text []byte) ([]byte, error) {
	want := max(c.size, len(text))
	for text = slices.Grow(text, want); want > 0 && !c.ended; {
		// Not io.ReadFull, which would hide a truncated stream's ErrUnexpectedEOF.
		n, err := c.input.Read(text[len(text) : len(text)+want])
		text, want = text[:len(text)+n], want-n
		c.ended = err == io.EOF
		if err != nil && !c.ended {
			return nil, err
		}
	}
	return text, nil
}
