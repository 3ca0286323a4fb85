package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/advice"
	"github.com/moraine/moraine/internal/spelling"
)

// A Binding is a schema matched to a table's header.
type Binding struct {
	// Schema has the header's order and spelling of the columns.
	Schema *Schema
	// Fields holds each of those columns' places in the header.
	Fields []int
	// Width is the number of fields in the header.
	Width int
	// KeepsEmptyRows is set if a record of Width empty cells is a row of missing values.
	KeepsEmptyRows bool
}

// match finds, for each column, the header's fields that name it: exactly, or
// failing that in another case or spacing.
func (s *Schema) match(header []string) [][]int {
	listed := map[string]int{}
	for i, column := range s.Columns {
		listed[string(spelling.Clean([]byte(column.Name)))] = i
	}
	matches, loose := make([][]int, len(s.Columns)), map[string][]int{}
	for field, name := range header {
		if i, ok := listed[name]; ok {
			matches[i] = append(matches[i], field)
		} else if folded := spelling.FoldName(name); folded != "" {
			loose[folded] = append(loose[folded], field)
		}
	}
	for i, column := range s.Columns {
		if folded := spelling.FoldName(column.Name); matches[i] == nil {
			matches[i] = loose[folded]
			delete(loose, folded) // no field serves two columns
		}
	}
	return matches
}

// Unmatched returns the columns that a header of cleaned names lacks.
func (s *Schema) Unmatched(header []string) (names []string) {
	for i, fields := range s.match(header) {
		if fields == nil {
			names = append(names, s.Columns[i].Name)
		}
	}
	return names
}

// PlacesIn returns where each column is in a schema that was bound from this one.
func (s *Schema) PlacesIn(bound *Schema) (places []int) {
	for _, fields := range s.match(bound.Names()) {
		places = append(places, fields[0])
	}
	return places
}

// ErrUnmatched describes columns that a header lacks.
func ErrUnmatched(names []string) error {
	return advice.With(fmt.Errorf("the header has no column %s", advice.Names(names)),
		"Correct the name in the schema, or remove that column from it.")
}

// Bind matches the columns to a header of cleaned names. With decimalComma,
// numbers take a decimal comma unless the schema says otherwise.
func (s *Schema) Bind(header []string, decimalComma bool) (*Binding, error) {
	if names := s.Unmatched(header); names != nil {
		return nil, ErrUnmatched(names)
	}
	binding, specs := &Binding{Width: len(header), KeepsEmptyRows: s.Spec.keepsEmptyRows}, map[int]ColumnSpec{}
	for i, fields := range s.match(header) {
		spec := s.Spec.Columns[i]
		if len(fields) > 1 {
			return nil, advice.With(fmt.Errorf("the header names the column %q twice, as fields %d and %d", spec.Name, fields[0]+1, fields[1]+1),
				"Rename or remove one of them.")
		}
		spec.Name, spec.line = header[fields[0]], 0
		stated := cmp.Or(spec.DecimalMark, s.Spec.DecimalMark) != "" || cmp.Or(spec.ThousandsMark, s.Spec.ThousandsMark) == ","
		if decimalComma && !stated && (spec.Type == Number || spec.Type == Integer) {
			spec.DecimalMark = ","
		}
		specs[fields[0]], binding.Fields = spec, append(binding.Fields, fields[0])
	}
	slices.Sort(binding.Fields)
	bound := Spec{Marks: s.Spec.Marks}
	for _, field := range binding.Fields {
		bound.Columns = append(bound.Columns, specs[field])
	}
	var err error
	binding.Schema, err = New(bound)
	return binding, err
}
