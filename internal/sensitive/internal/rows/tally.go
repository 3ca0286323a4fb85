package rows

import (
	"bytes"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A Tally counts what reading changed or left out. The counts are exact, so they
// are for the table's owner alone. Nothing in a release depends on them.
type Tally struct {
	Origin  records.Origin
	Binding *schema.Binding
	// Records counts those that were LeftOut too.
	Records, LeftOut                                               int64
	Ragged, Malformed, Multiline, Trimmed, NoUser, Hidden, NotUTF8 Finding
	Swallowed                                                      Finding                   // lines inside quoted fields that are shaped like rows
	MostLines                                                      int64                     // of one record
	Cells                                                          [][codec.Readings]Finding // by column, then reading
	Broken                                                         []Finding                 // by rule
	Suspects                                                       []Suspect
}

// A Finding counts some records or cells.
type Finding struct {
	Count, FirstLine int64
	Example          []byte // to guess the cause from; never shown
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

func (t *Tally) addCell(column int, reading codec.Reading, line int64, cell []byte) {
	t.Cells[column][reading].add(line, cell)
	t.checkText(line, cell)
}

func (t *Tally) checkText(line int64, cell []byte) {
	if !utf8.Valid(cell) {
		t.NotUTF8.add(line, nil)
		t.NotUTF8.FirstLine = min(t.NotUTF8.FirstLine, line) // a run comes a column at a time
	}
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

func (t *Tally) ofRecords() [8]*Finding {
	return [...]*Finding{&t.Ragged, &t.Malformed, &t.Multiline, &t.Trimmed, &t.Swallowed, &t.Hidden, &t.NotUTF8, &t.NoUser}
}

func (t *Tally) absorb(later *Tally) {
	t.Records, t.LeftOut = t.Records+later.Records, t.LeftOut+later.LeftOut
	later.Records, later.LeftOut = 0, 0
	for i, f := range t.ofRecords() {
		f.absorb(later.ofRecords()[i])
	}
	t.MostLines = max(t.MostLines, later.MostLines)
	for j := range t.Cells {
		for reading := range t.Cells[j] {
			t.Cells[j][reading].absorb(&later.Cells[j][reading])
		}
	}
	for i := range t.Broken {
		t.Broken[i].absorb(&later.Broken[i])
	}
	for i := range t.Suspects {
		t.Suspects[i].absorb(&later.Suspects[i])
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
