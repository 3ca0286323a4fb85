package rows

import (
	"bytes"
	"hash/maphash"
	"unicode"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A Tally counts what reading changed or left out. The counts are exact, so they
// are for the table's owner alone. Nothing in a release depends on them.
type Tally struct {
	Origin  records.Origin
	Binding *schema.Binding
	// Records counts those that were LeftOut too.
	Records, LeftOut                                      int64
	Ragged, Malformed, Multiline, Trimmed, NoUser, Hidden Finding
	Swallowed                                             Finding                   // lines inside quoted fields that are shaped like rows
	MostLines                                             int64                     // of one record
	Cells                                                 [][codec.Readings]Finding // by column, then reading
	Broken                                                []Finding                 // by rule
	Suspects                                              []Suspect
}

// A Finding counts some records or cells.
type Finding struct {
	Count, FirstLine int64
	Example          []byte // to guess the cause from; never shown
}

// A Suspect is one of the records.Watched fields.
type Suspect struct {
	Field   int
	Lines   int64           // that it is watched for
	Hashes  []uint64        // of its first cells that are not missing
	BySize  map[int64]int64 // in an engine instead, how many values fill each number of cells
	Shaped  int64           // how many cells look like an id
	Example []byte          // one of those; never shown
}

// NewTally returns an empty tally.
func NewTally(binding *schema.Binding) *Tally {
	t := &Tally{Binding: binding, Cells: make([][codec.Readings]Finding, len(binding.Schema.Columns)), Broken: make([]Finding, len(binding.Schema.Rules))}
	for _, field := range records.Watched(binding) {
		t.Suspects = append(t.Suspects, Suspect{Field: field, Lines: records.WatchedLines(binding.Header[field])})
	}
	return t
}

func (f *Finding) add(line int64, cell []byte) {
	if f.Count == 0 {
		f.FirstLine, f.Example = line, bytes.Clone(cell[:min(len(cell), codec.MaxTextBytes)])
	}
	f.Count++
}

// absorb moves in a finding from later lines.
func (f *Finding) absorb(later *Finding) {
	if f.Count == 0 {
		*f = *later
	} else {
		f.Count += later.Count
	}
	*later = Finding{}
}

func (t *Tally) absorb(later *Tally) {
	t.Records, t.LeftOut = t.Records+later.Records, t.LeftOut+later.LeftOut
	later.Records, later.LeftOut = 0, 0
	t.Ragged.absorb(&later.Ragged)
	t.Malformed.absorb(&later.Malformed)
	t.Multiline.absorb(&later.Multiline)
	t.Trimmed.absorb(&later.Trimmed)
	t.Swallowed.absorb(&later.Swallowed)
	t.Hidden.absorb(&later.Hidden)
	t.NoUser.absorb(&later.NoUser)
	t.MostLines = max(t.MostLines, later.MostLines)
	for j := range t.Cells {
		for reading := range t.Cells[j] {
			t.Cells[j][reading].absorb(&later.Cells[j][reading])
		}
	}
	for i := range t.Broken {
		t.Broken[i].absorb(&later.Broken[i])
	}
	for i, s := range later.Suspects {
		t.Suspects[i].Hashes = append(t.Suspects[i].Hashes, s.Hashes...)
		t.Suspects[i].Shaped += s.Shaped
		if t.Suspects[i].Example == nil {
			t.Suspects[i].Example = s.Example
		}
		later.Suspects[i] = Suspect{Field: s.Field, Lines: s.Lines}
	}
}

func (t *Tally) leaveOut(why *Finding, line int64) {
	t.Records++
	t.LeftOut++
	why.add(line, nil)
}

func (t *Tally) noteLayout(r records.Record) {
	if r.Trimmed {
		t.Trimmed.add(r.Line, nil)
	}
	if r.Hidden {
		t.Hidden.add(r.Line, nil)
	}
	if r.MoreLines > 0 {
		t.Multiline.add(r.Line, nil)
		t.MostLines = max(t.MostLines, 1+r.MoreLines)
	}
	if r.Swallowed > 0 {
		t.Swallowed.add(r.Line, nil)
		t.Swallowed.Count += r.Swallowed - 1
	}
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
