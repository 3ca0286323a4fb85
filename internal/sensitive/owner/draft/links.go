package draft

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Tables are linked by the names of their columns, where the values bear that out.

// A key is unique in this share of the rows, and a link finds it in this share.
const uniqueShare, foundShare = 0.95, 0.8

// A table is one of several that are being drafted.
type table struct {
	*surveyed
	name, file string
	// hashes holds those of each row's cell, for the fields that may be keys. A blank cell has zero.
	hashes map[int][]uint64
	rows   int
	links  []*link
	parent *link
	key    int // the field, or -1
}

// A link is a field that holds the key of another table.
type link struct {
	field, key int
	to         *table
	// cells name each row's parent. They take in the key above, if the parent's is unique only within that.
	cells []uint64
}

var keySeed = maphash.MakeSeed()

func (t *table) addKeys(fields [][]byte) {
	t.rows++
	for field, hashes := range t.hashes {
		hash := uint64(0)
		if id := records.PersonIn(fields[field]); id != nil {
			hash = maphash.Bytes(keySeed, bytes.TrimLeft(id, "0")) // one file may have lost its leading zeros
		}
		t.hashes[field] = append(hashes, hash)
	}
}

func countsOf(cells []uint64) map[uint64]int {
	counts := map[uint64]int{}
	for _, cell := range cells {
		if cell != 0 {
			counts[cell]++
		}
	}
	return counts
}

func isUnique(cells []uint64) bool {
	return len(cells) > 0 && float64(len(countsOf(cells))) >= uniqueShare*float64(len(cells))
}

func isFoundIn(cells, keys []uint64) bool {
	known, found, filled := countsOf(keys), 0, 0
	for cell, count := range countsOf(cells) {
		filled += count
		if known[cell] > 0 {
			found += count
		}
	}
	return (found > 0 || len(cells) == 0) && float64(found) >= foundShare*float64(filled)
}

// paired returns a hash of each row's two cells.
func paired(a, b []uint64) []uint64 {
	pairs := make([]uint64, len(a))
	for i := range pairs {
		pairs[i] = a[i]*0x9e3779b97f4a7c15 + b[i]
	}
	return pairs
}

// singular returns the start that a table's name shares with that of one of its rows.
func singular(name string) string {
	name = spelling.FoldName(name)
	for _, ending := range []string{"ies", "sses", "s"} {
		if stem, isPlural := strings.CutSuffix(name, ending); isPlural && stem != "" {
			return stem
		}
	}
	return name
}

// mayName reports whether a column's name suits a link to a key of a table. "Customer_id" suits the id of customers.
func mayName(column, key, table string) bool {
	column = spelling.FoldName(column)
	isGeneric := slices.Contains([]string{"id", "key", "code", "number", "no"}, spelling.FoldName(key))
	return column != "" && column == spelling.FoldName(key) || strings.HasPrefix(column, singular(table)) && (isGeneric || strings.HasPrefix(spelling.FoldName(key), singular(table)))
}

// findLinks notes which of a table's fields hold another's key.
func (t *table) findLinks(to *table, comesFirst bool) {
	for field, name := range t.header {
		for key, keyName := range to.header {
			cells, keys := t.hashes[field], to.hashes[key]
			if cells == nil || keys == nil || !mayName(name, keyName, to.name) || !isUnique(keys) || !isFoundIn(cells, keys) {
				continue
			}
			// Two tables may each number their rows as "id". Otherwise, of two with the same key, one is the parent.
			isTwin := isUnique(cells) && spelling.FoldName(name) == spelling.FoldName(keyName)
			if !isTwin || !strings.EqualFold(name, "id") && to.outranks(t, !comesFirst) {
				t.links = append(t.links, &link{field: field, key: key, to: to, cells: cells})
			}
		}
	}
}

// outranks reports whether a table is the likelier parent of another that has the same key.
func (t *table) outranks(other *table, comesFirst bool) bool {
	if namesPeople(t) != namesPeople(other) {
		return namesPeople(t)
	}
	order := cmp.Or(t.rows-other.rows, len(t.header)-len(other.header))
	return order > 0 || order == 0 && comesFirst
}

// findNestedLinks notes a link to a table whose key is unique only under a parent that both have, as a member's number is in a household.
func (t *table) findNestedLinks(to *table) {
	for _, own := range t.links {
		at := slices.IndexFunc(to.links, func(other *link) bool { return other.to == own.to })
		for field, name := range t.header {
			key := slices.IndexFunc(to.header, func(other string) bool { return mayName(name, other, to.name) })
			if at < 0 || key < 0 || key == to.links[at].field || t.hashes[field] == nil || to.hashes[key] == nil || isUnique(to.hashes[key]) {
				continue
			}
			cells, keys := paired(own.cells, t.hashes[field]), paired(to.links[at].cells, to.hashes[key])
			if isUnique(keys) && !isUnique(cells) && isFoundIn(cells, keys) {
				t.links = append(t.links, &link{field: field, key: key, to: to, cells: cells})
				return
			}
		}
	}
}

// plant picks the root, and gives the tables below it their parents and keys. It returns those, parents first.
func plant(tables []*table) (tree []*table) {
	for _, find := range []func(i, k int){
		func(i, k int) { tables[i].findLinks(tables[k], i < k) },
		func(i, k int) { tables[i].findNestedLinks(tables[k]) },
	} {
		for i := range tables {
			for k := range tables {
				if i != k {
					find(i, k)
				}
			}
		}
	}
	var roots []*table
	for _, t := range tables {
		for _, l := range t.links {
			if l.to.links == nil || namesPeople(l.to) {
				roots = append(roots, l.to)
			}
		}
	}
	if roots == nil {
		return nil
	}
	tree = []*table{slices.MaxFunc(roots, func(a, b *table) int { return cmp.Or(rankAsRoot(a)-rankAsRoot(b), a.rows-b.rows) })}
	// A table that links to several in the tree goes under the last to join it, and those with fewer links join first.
	waiting := slices.SortedStableFunc(slices.Values(tables), func(a, b *table) int { return len(a.links) - len(b.links) })
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for _, t := range waiting {
			if !hasGrown && !slices.Contains(tree, t) && t.attach(tree) {
				tree, hasGrown = append(tree, t), true
			}
		}
	}
	return tree
}

func namesPeople(t *table) bool {
	return spelling.MayNameID(singular(t.name)) || slices.Contains([]string{"people", "families"}, spelling.FoldName(t.name))
}

// rankAsRoot prefers people, and of those the largest groups.
func rankAsRoot(t *table) (rank int) {
	if namesPeople(t) {
		rank += 2
	}
	if !slices.ContainsFunc(t.links, func(l *link) bool { return namesPeople(l.to) }) {
		rank++
	}
	return rank
}

func (t *table) attach(tree []*table) bool {
	for _, parent := range slices.Backward(tree) {
		// A table's link to its own parent is not its key, even where it is unique.
		fits := func(l *link) bool {
			return l.to == parent && (parent.key < 0 || parent.key == l.key) && (parent.parent == nil || parent.parent.field != l.key)
		}
		if at := slices.IndexFunc(t.links, fits); at >= 0 {
			t.parent, parent.key = t.links[at], t.links[at].key
			return true
		}
	}
	return false
}

var numberingName = regexp.MustCompile(`(?i)(^|[\W_])(no|nr|num|number|seq|sequence|line)$`)

// mayNumberRows reports whether a column's name suits a table's own key.
func mayNumberRows(name string) bool {
	return spelling.MayNameID(name) || numberingName.MatchString(name)
}

// ownKey returns the field that tells siblings apart in a table that nothing links to, or -1. As a key it stays unique in the output.
func (t *table) ownKey(linkField int, parents []uint64) int {
	for field, name := range t.header {
		cells := t.hashes[field]
		isLink := field == linkField || slices.ContainsFunc(t.links, func(l *link) bool { return l.field == field })
		if isLink || !mayNumberRows(name) || slices.Contains(cells, 0) || len(countsOf(paired(parents, cells))) < max(1, t.rows) {
			continue
		}
		// Another's id is seldom twice under one parent, but neither is it unique, or the same few numbers under all.
		if distinct := len(countsOf(cells)); distinct == t.rows || distinct <= slices.Max(slices.Collect(maps.Values(countsOf(parents))))+1 {
			return field
		}
	}
	return -1
}

// isPersonal reports whether most of the keys that a link holds belong to one parent's rows, as addresses do.
func (t *table) isPersonal(l *link) bool {
	uses := t.rows
	if t.parent != nil {
		uses = len(countsOf(paired(t.parent.cells, l.cells)))
	}
	return 2*uses < 3*len(countsOf(l.cells))
}
