package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema/rule"
)

// A Key is a column of a linked table's file that names a row. It only groups rows: it has no codes, and so can never be written.
type Key struct {
	Name string
	// Table is the index of the table whose row it names.
	Table int
}

// ListsNothing reports whether the schema takes every column of a header.
func (s *Schema) ListsNothing() bool { return len(s.Columns)+len(s.Keys) == 0 }

// describeFile says how to read a table's file. A long one holds the root's columns after the table's own.
func (t *Table) describeFile(marks codec.Marks) (err error) {
	if t.Spec.From != "" {
		return nil
	}
	spec := Spec{Marks: marks, Columns: slices.Clone(t.Spec.Columns)}
	if t.IsLong() {
		for _, column := range t.Parent.Spec.Columns {
			column.Nullable = true // people often fill these in on one row only
			spec.Columns = append(spec.Columns, column)
		}
	}
	t.File = &Schema{Spec: spec}
	if len(spec.Columns) > 0 {
		t.File, err = withColumns(spec)
		if err != nil {
			return err
		}
	}
	if t.Spec.Key != "" {
		t.File.Keys = []Key{{Name: t.Spec.Key, Table: t.Index}}
	}
	for below := t; below.Parent != nil; below = below.Parent {
		key := Key{Name: below.Link(), Table: below.Parent.Index}
		if below == t {
			t.File.Keys = append(t.File.Keys, key)
		} else if rule.Find(t.File.Sought(), key.Name) < 0 {
			t.File.HigherKeys = append(t.File.HigherKeys, key)
		}
	}
	if name := slices.IndexFunc(t.File.Keys, func(key Key) bool { return rule.Find(t.File.Names(), key.Name) >= 0 }); name >= 0 {
		return message.WithRemedy(fmt.Errorf("%.60q is both a key and a column of its file", t.File.Keys[name].Name), "Remove it from `columns`.")
	}
	return nil
}

// Sought returns the names that a header must have, and then those that it may.
func (s *Schema) Sought() []string { return append(s.Wanted(), keyNames(s.HigherKeys)...) }

func keyNames(keys []Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

// A BoundKey is a Key that a header has.
type BoundKey struct {
	Key
	Field int
}

// bindKeys finds the keys in a header that has all the wanted names.
func (s *Schema) bindKeys(header []string) (bound []BoundKey) {
	all := *s
	all.Keys = slices.Concat(s.Keys, s.HigherKeys)
	for k, fields := range all.match(header)[len(s.Columns):][:len(all.Keys)] {
		if fields != nil {
			bound = append(bound, BoundKey{Key: all.Keys[k], Field: fields[0]})
		}
	}
	return bound
}

// IDFields returns the fields that name people or rows.
func (b *Binding) IDFields() (fields []int) {
	if b.UserField >= 0 {
		fields = []int{b.UserField}
	}
	for _, key := range b.Keys {
		fields = append(fields, key.Field)
	}
	return fields
}

// A Field is a column of a synthetic file, under the name that the real one's header gave it.
type Field struct {
	Name string `json:"name"`
	// Table is the index of the file's table or of an ancestor. Column is one that it declares, or KeyColumn.
	Table  int `json:"table"`
	Column int `json:"column"`
}

// KeyColumn stands for a table's key.
const KeyColumn = -1

// HeaderIn returns the fields that a table's file has, in its order.
func (t *Table) HeaderIn(b *Binding) (header []Field) {
	byField := make([]*Field, b.Width)
	for j, place := range t.File.PlacesIn(b.Schema) {
		byField[b.Fields[place]] = &Field{Table: t.Index, Column: j}
		if j >= len(t.Columns) {
			byField[b.Fields[place]] = &Field{Table: t.Parent.Index, Column: j - len(t.Columns)}
		}
	}
	for _, key := range b.Keys {
		byField[key.Field] = &Field{Table: key.Table, Column: KeyColumn}
	}
	for field, f := range byField {
		if f != nil {
			header = append(header, Field{Name: b.Header[field], Table: f.Table, Column: f.Column})
		}
	}
	return header
}

// Files returns the tables that have one.
func (s *Schema) Files() []*Table {
	return slices.DeleteFunc(slices.Clone(s.Tables), func(t *Table) bool { return t.File == nil })
}

// WithHeaders returns the linked schema with a header for each of its Files.
func (s *Schema) WithHeaders(headers [][]Field) (*Schema, error) {
	headed, err := New(s.Stated())
	if err != nil {
		return nil, err
	}
	headed.Lookups = s.Lookups
	if len(headers) != len(headed.Files()) {
		return nil, errHeaders
	}
	for i, t := range headed.Files() {
		t.Header = headers[i]
		if _, err := headed.WrittenOf(t); err != nil {
			return nil, err
		}
	}
	return headed, nil
}

var errHeaders = errors.New("the headers do not fit the tables")

// WrittenOf returns the schema of a table's synthetic file, in which keys are whole numbers from 1.
func (s *Schema) WrittenOf(t *Table) (*Schema, error) {
	spec := Spec{Marks: s.Spec.Marks}
	for _, field := range t.Header {
		if !slices.ContainsFunc(t.Lineage(), func(owner *Table) bool {
			return owner.Index == field.Table && KeyColumn <= field.Column && field.Column < len(owner.Columns)
		}) {
			return nil, errHeaders
		}
		column := integerSpec("", 1, 1<<62)
		if field.Column != KeyColumn {
			column = s.Tables[field.Table].Spec.Columns[field.Column]
		}
		column.Name = field.Name
		spec.Columns = append(spec.Columns, column)
	}
	return withColumns(spec)
}

// withEachColumn returns the linked schema after a change to its columns.
func (s *Schema) withEachColumn(change func(*TableSpec, *codec.Spec) error) (*Schema, error) {
	spec := s.Stated()
	spec.Tables = slices.Clone(spec.Tables)
	for i := range spec.Tables {
		table := &spec.Tables[i]
		table.Columns = slices.Clone(table.Columns)
		for j := range table.Columns {
			if err := change(table, &table.Columns[j]); err != nil {
				return nil, err
			}
		}
	}
	return New(spec)
}
