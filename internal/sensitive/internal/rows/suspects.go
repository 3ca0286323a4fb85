package rows

import (
	"bytes"
	"hash/maphash"
	"unicode"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// Columns that may name people are watched, for the owner's stop. That changes no row.

// A Suspect is one of the records.Watched fields.
type Suspect struct {
	Field   int
	Lines   int64           // that it is watched for
	Hashes  []uint64        // of its first cells that are not missing
	BySize  map[int64]int64 // in an engine instead, how many values fill each number of cells
	Shaped  int64           // how many cells look like an id
	Example []byte          // one of those; never shown
}

var suspectSeed = maphash.MakeSeed()

func (t *Tally) watch(fields [][]byte, line int64) {
	for i := range t.Suspects {
		s := &t.Suspects[i]
		if line > s.Lines {
			continue
		}
		if cell := spelling.Clean(fields[s.Field]); !spelling.IsMissing(cell) {
			s.Hashes = append(s.Hashes, maphash.Bytes(suspectSeed, cell))
			if looksLikeID(cell) {
				s.Shaped++
				s.Example = append(s.Example[:0], cell...)
			}
		}
	}
}

// looksLikeID reports whether a cell is one word of letters and digits, or an address.
func looksLikeID(cell []byte) bool {
	if bytes.ContainsAny(cell, " :") {
		return false
	}
	return bytes.Contains(cell, []byte("@")) || bytes.ContainsFunc(cell, unicode.IsLetter) && bytes.ContainsFunc(cell, unicode.IsDigit)
}

// absorb moves in the cells of later lines.
func (s *Suspect) absorb(later *Suspect) {
	s.Hashes, s.Shaped = append(s.Hashes, later.Hashes...), s.Shaped+later.Shaped
	if s.Example == nil {
		s.Example = later.Example
	}
	*later = Suspect{Field: s.Field, Lines: s.Lines}
}
