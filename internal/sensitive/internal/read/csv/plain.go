package csv

import (
	"bytes"
	"math/bits"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A run's text and codes stay in a core's cache, and it has enough records to be worth
// taking by columns even in a wide table.
const runCells, leastRunRecords = 1 << 11, 64

// A splitter is the fast way through a chunk without quotes, in which every separator and
// line end ends a field. It gathers runs of ordinary records, and leaves the others to a scanner.
type splitter struct {
	dialect
	text []byte
	// starts holds where each field of the chunk starts, and so where the one before ends.
	starts []uint32
	cells  [][]byte
}

// isPlain reports whether a splitter can take a chunk.
func isPlain(text []byte) bool { return len(text) <= 2*chunkBytes && bytes.IndexByte(text, '"') < 0 }

// yield does what yieldAll does.
func (p *splitter) yield(s *scanner, shape shape, sink records.Sink) error {
	p.dialect, p.text = s.dialect, s.rest
	p.findStarts()
	width, most := shape.width, max(leastRunRecords, runCells/shape.width)
	for starts := p.starts; len(s.rest) > 0; {
		if count := p.ordinary(starts, width, most); count > 0 {
			sink.Run(records.Run{Records: count, FirstLine: s.line, Column: func(field int) records.Cells { return p.column(starts, count, field, width) }})
			starts = starts[count*width:]
			s.rest, s.line = p.text[starts[0]:], s.line+int64(count)
			continue
		}
		if err := yieldNext(s, shape, sink); err != nil {
			return err
		}
		for len(starts) > 0 && int(starts[0]) < len(p.text)-len(s.rest) {
			starts = starts[1:]
		}
	}
	return nil
}

func (p *splitter) findStarts() {
	if cap(p.starts) <= len(p.text) {
		p.starts = make([]uint32, 1+len(p.text)+len(p.text)/8) // chunks differ a little
	}
	text, starts, found, at := p.text, p.starts[:cap(p.starts)], 1, 0
	for ; at+64 <= len(text); at += 64 {
		for marks := vector.Matches((*[64]byte)(text[at:]), p.separator, p.lineEnd); marks != 0; marks &= marks - 1 {
			starts[found] = uint32(at + 1 + bits.TrailingZeros64(marks))
			found++
		}
	}
	for ; at < len(text); at++ {
		if text[at] == p.separator || text[at] == p.lineEnd {
			starts[found] = uint32(at + 1)
			found++
		}
	}
	p.starts = starts[:found]
}

// ordinary counts the next lines, up to most, that have the header's width and are plainly
// no spacers: some field starts with a visible character.
func (p *splitter) ordinary(starts []uint32, width, most int) (records int) {
	text, separator := p.text, p.separator
	for ; records < most && len(starts) > width; records, starts = records+1, starts[width:] {
		if text[starts[width]-1] == separator {
			return records
		}
		for _, start := range starts[1:width] {
			if text[start-1] != separator {
				return records
			}
		}
		for field := 0; text[starts[field]]-'!' > '~'-'!' || text[starts[field]] == separator; {
			field++
			if field == width {
				return records
			}
		}
	}
	return records
}

// column returns one field of some ordinary records.
func (p *splitter) column(starts []uint32, count, field, width int) records.Cells {
	if len(p.cells) < count {
		p.cells = make([][]byte, 2*count)
	}
	text, cells := p.text, p.cells[:count]
	for i, at := 0, field; i < len(cells); i, at = i+1, at+width {
		cells[i] = text[starts[at] : starts[at+1]-1]
	}
	for i := 0; field == width-1 && i < len(cells); i++ {
		for cell := cells[i]; len(cell) > 0 && cell[len(cell)-1] == '\r'; cell = cells[i] {
			cells[i] = cell[:len(cell)-1]
		}
	}
	return records.Cells{Texts: cells}
}
