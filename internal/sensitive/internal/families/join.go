package families

import (
	"cmp"
	"slices"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// Joining says how to join.
type Joining struct {
	Salt uint64
	// NeedRootKey leaves out a row that does not give the root's key. No key can then be shared between people.
	NeedRootKey bool
	// KeepBroken keeps the rows that break a rule, and still counts them.
	KeepBroken bool
}

type joiner struct {
	Joining
	*Forest
	sources      []*source
	dictionaries []*dictionary
}

// Join takes the file of each of a schema's Files.
func Join(s *schema.Schema, files []*rows.Keyed, how Joining) *Forest {
	j := &joiner{Joining: how, Forest: &Forest{Schema: s, salt: how.Salt}}
	// A workbook's keys have lost their leading zeros, so then all must, or they would not meet.
	trimZeros := slices.ContainsFunc(files, func(file *rows.Keyed) bool { return file.Tally.Origin.TrimsIDs })
	for range s.Tables {
		j.dictionaries = append(j.dictionaries, newDictionary())
	}
	for _, stated := range s.Tables {
		holder, before := stated, 0
		if stated.File == nil {
			holder = stated.Children[slices.IndexFunc(stated.Children, (*schema.Table).IsLong)]
			before = len(holder.Columns)
		}
		file := files[slices.Index(s.Files(), holder)]
		t := &Table{Facts: &Facts{Table: stated, Tally: file.Tally, Losses: Losses{Broken: make([]rows.Finding, len(stated.Rules))}, BySize: map[int64]int64{}}}
		for _, place := range holder.File.PlacesIn(file.Table.Schema)[before:][:len(stated.Columns)] {
			t.columns = append(t.columns, &file.Table.Columns[place])
		}
		j.Tables, j.sources = append(j.Tables, t), append(j.sources, j.newSource(stated, file, trimZeros))
	}
	for _, t := range j.Tables {
		j.join(t)
	}
	for _, record := range j.recordsOf(root) {
		j.ids = append(j.ids, j.idOf(j.sources[root], record))
	}
	return j.Forest
}

func (j *joiner) newSource(t *schema.Table, file *rows.Keyed, trimZeros bool) *source {
	s := &source{Keyed: file, keys: map[int][]uint32{}, joined: slices.Repeat([]int32{rows.NoRow}, len(file.Rows))}
	for _, owner := range t.Lineage() {
		if k := slices.IndexFunc(file.Tally.Binding.Keys, func(key schema.BoundKey) bool { return key.Table == owner.Index }); k >= 0 {
			s.keys[owner.Index] = j.dictionaries[owner.Index].numbersOf(file.Keys[k], trimZeros)
		} else {
			s.keys[owner.Index] = make([]uint32, len(file.Rows))
		}
	}
	return s
}

func (j *joiner) idOf(s *source, record int) string {
	return j.dictionaries[root].texts[s.keys[root][record]]
}

// recordsOf returns the record of each of a joined table's rows.
func (j *joiner) recordsOf(table int) []int {
	records := make([]int, j.Tables[table].Rows())
	for record, row := range j.sources[table].joined {
		if row != rows.NoRow {
			records[row] = record
		}
	}
	return records
}

// join numbers a table's rows. Its parent's are numbered already.
func (j *joiner) join(t *Table) {
	s := j.sources[t.Index]
	var families [][]int
	switch {
	case t.Parent != nil:
		families = groupByParent(j.findParents(t), j.Tables[t.Parent.Index].Rows())
	case t.File == nil:
		families = [][]int{j.firstRecords(t)}
	default:
		families = [][]int{nil}
		for record, row := range s.Rows {
			if row != rows.NoRow {
				families[0] = append(families[0], record)
			}
		}
	}
	places := make([]int32, len(j.dictionaries[t.Index].texts))
	for parent, records := range families {
		records = slices.DeleteFunc(records, func(record int) bool { return !j.keepsRules(t, record, uint32(parent)) })
		if t.Spec.Key != "" {
			records = j.withoutRepeats(t, records, places)
		}
		if t.Parent != nil {
			slices.SortStableFunc(records, siblingOrder(t, s))
		}
		t.Starts, t.Joined = append(t.Starts, uint32(t.Rows())), t.Joined+int64(len(records))
		t.BySize[int64(len(records))]++
		for _, record := range records {
			s.joined[record] = int32(t.Rows())
			t.fileRows, t.Parents = append(t.fileRows, uint32(s.Rows[record])), append(t.Parents, uint32(parent))
		}
	}
	t.Starts = append(t.Starts, uint32(t.Rows()))
}

// groupByParent returns each parent's records, in the order of the file.
func groupByParent(parentOf []int32, parents int) [][]int {
	sizes, all, families := make([]int, parents), make([]int, len(parentOf)), make([][]int, parents)
	for _, parent := range parentOf {
		if parent != rows.NoRow {
			sizes[parent]++
		}
	}
	for parent, size := range sizes {
		families[parent], all = all[:0:size], all[size:]
	}
	for record, parent := range parentOf {
		if parent != rows.NoRow {
			families[parent] = append(families[parent], record)
		}
	}
	return families
}

// siblingOrder compares two records. Ties keep the file's order.
func siblingOrder(t *Table, s *source) func(a, b int) int {
	column, direction := t.OrderColumn(), 1
	if !t.View.IsSequence() && len(t.columns) > 0 {
		column, direction = 0, -1
	}
	return func(a, b int) int {
		if column < 0 {
			return 0
		}
		return direction * cmp.Compare(t.columns[column].At(uint32(s.Rows[a])), t.columns[column].At(uint32(s.Rows[b])))
	}
}

// keepsRules looks at a record and its ancestors alone.
func (j *joiner) keepsRules(t *Table, record int, parent uint32) bool {
	if len(t.Rules) == 0 {
		return true
	}
	s, lineage := j.sources[t.Index], []uint64(nil)
	for _, column := range t.columns {
		lineage = append(lineage, column.At(uint32(s.Rows[record])))
	}
	for _, stated := range t.Lineage()[1:] {
		ancestor := j.Tables[stated.Index]
		for column := range ancestor.columns {
			lineage = append(lineage, ancestor.Code(parent, column))
		}
		parent = ancestor.Parents[parent]
	}
	keeps := true
	for i := range t.Rules {
		if t.Rules[i].Broken.Has(lineage) {
			note(&t.Losses.Broken[i], s.Lines[record])
			keeps = j.KeepBroken
		}
	}
	if !keeps {
		t.Losses.Rows++
	}
	return keeps
}

// withoutRepeats keeps one of the siblings that have the same key, by lots. Places is all zero, before and after.
func (j *joiner) withoutRepeats(t *Table, records []int, places []int32) []int {
	s, kept := j.sources[t.Index], records[:0]
	keys, rivals := s.keys[t.Index], map[uint32][]int{}
	for _, record := range records {
		switch key := keys[record]; {
		case key == blank:
			t.Losses.leaveOut(&t.Losses.BlankKey, s.Lines[record])
		case places[key] == 0:
			kept = append(kept, record)
			places[key] = int32(len(kept))
		default:
			t.Losses.leaveOut(&t.Losses.Repeated, s.Lines[record])
			rivals[key] = append(rivals[key], record)
		}
	}
	for i, record := range kept {
		places[keys[record]] = 0
		if others := rivals[keys[record]]; others != nil {
			kept[i] = append(others, record)[lotsFor(j.Salt, "repeats in "+t.Spec.Name, j.idOf(s, record)).IntN(len(others)+1)]
		}
	}
	return kept
}

// firstRecords returns, for a root that is read from a long file, each person's first record that has the root's columns.
func (j *joiner) firstRecords(t *Table) (records []int) {
	s, long := j.sources[root], j.Tables[t.Children[slices.IndexFunc(t.Children, (*schema.Table).IsLong)].Index]
	people := make([]int32, len(s.Rows))
	for record, key := range s.keys[root] {
		people[record] = int32(key)
		if key == blank || s.Rows[record] == rows.NoRow {
			people[record] = rows.NoRow
		}
	}
	// hasColumn reports whether one of the root's columns passes a test.
	hasColumn := func(record int, test func(column int, code uint64) bool) bool {
		for column, codes := range t.columns {
			if test(column, codes.At(uint32(s.Rows[record]))) {
				return true
			}
		}
		return false
	}
	for _, own := range groupByParent(people, len(j.dictionaries[root].texts)) {
		own = slices.DeleteFunc(own, func(record int) bool {
			return hasColumn(record, func(column int, code uint64) bool { return code > t.Columns[column].Last() })
		})
		if len(own) == 0 {
			continue
		}
		first := own[0]
		if long.View.IsSequence() {
			first = slices.MinFunc(own, siblingOrder(long, s))
		}
		records = append(records, first)
		for _, record := range own {
			if hasColumn(record, func(column int, code uint64) bool {
				return code <= t.Columns[column].Top && code != t.columns[column].At(uint32(s.Rows[first]))
			}) {
				note(&long.Losses.Differing, s.Lines[record])
			}
		}
	}
	return records
}
