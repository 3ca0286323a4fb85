package table

import (
	"bytes"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
)

// A Tally counts what reading changed or left out. The counts are exact, so they
// are for the table's owner alone.
type Tally struct {
	Origin           Origin
	binding          *schema.Binding
	schema           *schema.Schema
	records, leftOut int64
	ragged           finding
	malformed        finding
	multiline        finding
	trimmed          finding
	noUser           finding
	suspects         []suspect
	mostLines        int64                     // of one record
	cells            [][codec.Readings]finding // by column, then reading
}

type finding struct {
	count, firstLine int64
	example          []byte // to guess the cause from; never shown
}

// NewTally returns an empty tally.
func NewTally(binding *schema.Binding) *Tally {
	return &Tally{binding: binding, schema: binding.Schema, suspects: suspectsIn(binding), cells: make([][codec.Readings]finding, len(binding.Schema.Columns))}
}

// TallyOf returns the tally of rows that were counted elsewhere, and so have no lines.
func TallyOf(binding *schema.Binding, usable, unusable, withoutUser int64, readings [][codec.Readings]int64) *Tally {
	t := NewTally(binding)
	t.records, t.leftOut, t.noUser.count = usable+unusable+withoutUser, unusable+withoutUser, withoutUser
	for j := range readings {
		for reading := codec.Kept + 1; reading < codec.Readings; reading++ {
			t.cells[j][reading].count = readings[j][reading]
		}
	}
	return t
}

func (f *finding) add(line int64, cell []byte) {
	if f.count == 0 {
		f.firstLine, f.example = line, bytes.Clone(cell[:min(len(cell), codec.MaxTextBytes)])
	}
	f.count++
}

// absorb moves in a finding from later lines.
func (f *finding) absorb(later *finding) {
	if f.count == 0 {
		*f = *later
	} else {
		f.count += later.count
	}
	*later = finding{}
}

func (t *Tally) absorb(later *Tally) {
	t.records, t.leftOut = t.records+later.records, t.leftOut+later.leftOut
	later.records, later.leftOut = 0, 0
	t.ragged.absorb(&later.ragged)
	t.malformed.absorb(&later.malformed)
	t.multiline.absorb(&later.multiline)
	t.trimmed.absorb(&later.trimmed)
	t.noUser.absorb(&later.noUser)
	for i := range t.suspects {
		t.suspects[i].absorb(&later.suspects[i])
	}
	t.mostLines = max(t.mostLines, later.mostLines)
	for j := range t.cells {
		for reading := range t.cells[j] {
			t.cells[j][reading].absorb(&later.cells[j][reading])
		}
	}
}

func (t *Tally) leaveOut(why *finding, line int64) {
	t.records++
	t.leftOut++
	why.add(line, nil)
}

// Malformed counts a line that is no record.
func (t *Tally) Malformed(line int64) { t.leaveOut(&t.malformed, line) }

// Multiline notes a record that runs on past its first line.
func (t *Tally) Multiline(firstLine, lines int64) {
	t.multiline.add(firstLine, nil)
	t.mostLines = max(t.mostLines, lines)
}

// Trimmed notes a record that had empty fields beyond the header's.
func (t *Tally) Trimmed(line int64) { t.trimmed.add(line, nil) }

// Records returns the number of records read, those left out included.
func (t *Tally) Records() int64 { return t.records }
