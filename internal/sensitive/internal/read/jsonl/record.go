package jsonl

import (
	"bytes"
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// A match is the field that a key stands for. As in a header, a key that is the name
// itself wins over one in another case or spacing.
type match struct {
	field   int
	quality quality
}

type quality uint8

const (
	noMatch quality = iota
	loose
	exact
)

// names finds fields by key.
type names struct{ exact, folded map[string]int }

func newNames(header []string) names {
	n := names{exact: map[string]int{}, folded: map[string]int{}}
	for field, name := range header {
		n.add(name, field)
	}
	return n
}

func (n names) add(name string, field int) {
	n.exact[name] = field
	if _, taken := n.folded[spelling.FoldName(name)]; !taken {
		n.folded[spelling.FoldName(name)] = field
	}
}

func (n names) find(key []byte) match {
	key = spelling.Clean(key)
	if field, ok := n.exact[string(key)]; ok {
		return match{field, exact}
	}
	if field, ok := n.folded[spelling.FoldName(string(key))]; ok {
		return match{field, loose}
	}
	return match{}
}

// A record puts an object's values in the order of the header.
type record struct {
	names  names
	styles []spelling.Style
	used   []bool

	cells [][]byte
	found []quality
	twice []bool
	text  []byte
	// Lines mostly have the keys of the last one. This memory changes no result.
	lastKeys    [][]byte
	lastMatches []match
}

func newRecord(names names, styles []spelling.Style, used []bool) *record {
	width := len(styles)
	return &record{names: names, styles: styles, used: used, cells: make([][]byte, width), found: make([]quality, width), twice: make([]bool, width)}
}

func (r *record) match(place int, key []byte) match {
	if place == len(r.lastKeys) {
		r.lastKeys, r.lastMatches = append(r.lastKeys, bytes.Clone(key)), append(r.lastMatches, r.names.find(key))
	} else if !bytes.Equal(key, r.lastKeys[place]) {
		r.lastKeys[place], r.lastMatches[place] = append(r.lastKeys[place][:0], key...), r.names.find(key)
	}
	return r.lastMatches[place]
}

// fill reports false if the object gives a used field two values. An absent key is null.
func (r *record) fill(members []member) bool {
	clear(r.cells)
	clear(r.found)
	clear(r.twice)
	r.text = r.text[:0]
	for place, m := range members {
		to := r.match(place, m.key)
		if to.quality == noMatch || to.quality < r.found[to.field] {
			continue
		}
		r.twice[to.field] = r.used[to.field] && to.quality == r.found[to.field]
		if style := r.styles[to.field]; m.isNumber && style.DecimalComma {
			start := len(r.text)
			r.text = style.AppendDecimal(r.text, m.value)
			m.value = r.text[start:]
		}
		r.cells[to.field], r.found[to.field] = m.value, to.quality
	}
	return !slices.Contains(r.twice, true)
}
