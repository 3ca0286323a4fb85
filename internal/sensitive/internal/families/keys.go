package families

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// A dictionary numbers the keys of one table, in whichever file they stand. A number depends on other
// people's rows, so numbers are only ever tested for being equal.
type dictionary struct {
	texts   []string
	numbers map[string]uint32
}

// blank is the number of a key that is not given.
const blank = 0

func newDictionary() *dictionary {
	return &dictionary{texts: []string{""}, numbers: map[string]uint32{"": blank}}
}

// numbersOf returns the number of each record's key.
func (d *dictionary) numbersOf(keys *rows.People, trimZeros bool) []uint32 {
	byID := make([]uint32, keys.IDs.Len())
	for i := range byID {
		id := string(keys.IDs.At(i))
		if trimZeros && id != "" && strings.Trim(id, "0123456789") == "" {
			id = strings.TrimLeft(id[:len(id)-1], "0") + id[len(id)-1:]
		}
		if _, known := d.numbers[id]; !known {
			d.numbers[id], d.texts = uint32(len(d.texts)), append(d.texts, id)
		}
		byID[i] = d.numbers[id]
	}
	numbers := make([]uint32, len(keys.Of))
	for record, id := range keys.Of {
		numbers[record] = byID[id]
	}
	return numbers
}

// A source is a table's records on their way to being rows.
type source struct {
	*rows.Keyed
	// keys holds each record's key in the table itself and in each ancestor, by that table's index. Those
	// that the record does not give are taken from its parent.
	keys map[int][]uint32
	// joined holds each record's row in the Table, or rows.NoRow.
	joined []int32
}

const root = 0 // its index among the tables

// A finder looks up the parent's records by their key and by some of their ancestors'.
type finder struct {
	by      []int // tables
	matches map[string]match
	name    []byte
}

// A match is the records that some keys name.
type match struct {
	record int32 // one that is a row, if any is
	rows   int32
}

// nameOf spells a record's keys.
func (f *finder) nameOf(s *source, record int) []byte {
	f.name = f.name[:0]
	for _, table := range f.by {
		f.name = binary.LittleEndian.AppendUint32(f.name, s.keys[table][record])
	}
	return f.name
}

// newFinder notes as shared every record whose keys another person's record has too. That cannot happen if they include the root's.
func newFinder(parent *source, by []int, shared *rows.Finding) *finder {
	f := &finder{by: slices.Clone(by), matches: map[string]match{}}
	for record, row := range parent.joined {
		if slices.ContainsFunc(by, func(table int) bool { return parent.keys[table][record] == blank }) {
			continue
		}
		name := f.nameOf(parent, record)
		m, known := f.matches[string(name)]
		if known && parent.keys[root][m.record] != parent.keys[root][record] {
			note(shared, parent.Lines[record])
		}
		if !known || row != rows.NoRow {
			m.record = int32(record)
		}
		if row != rows.NoRow {
			m.rows++
		}
		f.matches[string(name)] = m
	}
	return f
}

// findParents returns each record's parent row, or rows.NoRow. A record is joined on all the keys of its ancestors that it gives.
func (j *joiner) findParents(t *Table) []int32 {
	own, parent, ancestors := j.sources[t.Index], j.sources[t.Parent.Index], t.Parent.Lineage()
	parents, finders := slices.Repeat([]int32{rows.NoRow}, len(own.Rows)), []*finder(nil)
	var by []int
	for record := range parents {
		by = givenKeys(by[:0], own, record, ancestors)
		why, found := &t.Losses.BlankKey, match{}
		if slices.Contains(by, t.Parent.Index) && (!j.NeedRootKey || slices.Contains(by, root)) {
			at := slices.IndexFunc(finders, func(f *finder) bool { return slices.Equal(f.by, by) })
			if at < 0 {
				at, finders = len(finders), append(finders, newFinder(parent, by, &t.Losses.Shared))
			}
			var isKnown bool
			found, isKnown = finders[at].matches[string(finders[at].nameOf(own, record))]
			for i := 0; isKnown && i < len(ancestors); i++ {
				own.keys[ancestors[i].Index][record] = parent.keys[ancestors[i].Index][found.record]
			}
			why = &t.Losses.Orphans
		}
		switch {
		case own.Rows[record] == rows.NoRow: // it is counted as unreadable
		case found.rows == 1:
			parents[record] = parent.joined[found.record]
			if !slices.Contains(by, root) {
				note(&t.Losses.NoRootKey, own.Lines[record])
			}
		case found.rows > 1:
			t.Losses.leaveOut(&t.Losses.Ambiguous, own.Lines[record])
		default:
			t.Losses.leaveOut(why, own.Lines[record])
		}
	}
	return parents
}

func givenKeys(given []int, s *source, record int, ancestors []*schema.Table) []int {
	for _, ancestor := range ancestors {
		if s.keys[ancestor.Index][record] != blank {
			given = append(given, ancestor.Index)
		}
	}
	return given
}
