package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// A Binding is a schema matched to a table's header.
type Binding struct {
	// Schema has the header's order and spelling of the columns.
	Schema *Schema
	// Fields holds each of those columns' places in the header.
	Fields []int
	// UserField is the place of the user column, or -1.
	UserField int
	Keys      []BoundKey // of a linked table
	// Header holds the names of all the fields, and Width is their number.
	Header []string
	Width  int
	// KeepsEmptyRows is set if a record of Width empty cells is a row of missing values.
	KeepsEmptyRows bool
	// Unlisted has the reason for each field that is left out for want of a schema.
	Unlisted map[int]string
	// Sealed is set if nobody will be told of the other fields, so that they need no look.
	Sealed bool
}

// In returns the schema for a table whose header is on a known line, or with zero on any, and in
// which one more column may say whose row each is. That column only groups rows: it has no codes,
// and so can never be written.
func (s *Schema) In(headerLine int64, user string) (*Schema, error) {
	if headerLine < 0 || headerLine > MaxHeaderLines {
		return nil, message.BadOption(fmt.Errorf("the header must be on one of the first %d lines", MaxHeaderLines), "Remove what is above it.")
	}
	if user != "" && spelling.FoldName(user) == "" {
		return nil, message.BadOption(fmt.Errorf("%.40q is not the name of a column", user), "Name the column that says whose row each is.")
	}
	for _, column := range s.Columns {
		if user != "" && spelling.FoldName(column.Name) == spelling.FoldName(user) {
			return nil, message.BadOption(fmt.Errorf("the schema lists the user column %.60q, which would publish it", column.Name), "Remove it from the schema.")
		}
	}
	placed := s.At(headerLine)
	placed.User = user
	return placed, nil
}

// At returns the schema for a table whose header is on a known line, or with zero on any.
func (s *Schema) At(headerLine int64) *Schema {
	placed := *s
	placed.HeaderLine = headerLine
	return &placed
}

// Wanted returns the names that a header must have: the columns', then any user column's or keys'.
func (s *Schema) Wanted() []string {
	if s.User == "" {
		return append(s.Names(), keyNames(s.Keys)...)
	}
	return append(s.Names(), s.User)
}

// match finds, for each wanted name, the header's fields that have it: exactly, or
// failing that in another case or spacing.
func (s *Schema) match(header []string) [][]int {
	wanted, listed := s.Wanted(), map[string]int{}
	for i, name := range wanted {
		listed[string(spelling.Clean([]byte(name)))] = i
	}
	matches, loose := make([][]int, len(wanted)), map[string][]int{}
	for field, name := range header {
		if i, ok := listed[name]; ok {
			matches[i] = append(matches[i], field)
		} else if folded := spelling.FoldName(name); folded != "" {
			loose[folded] = append(loose[folded], field)
		}
	}
	for i, name := range wanted {
		if folded := spelling.FoldName(name); matches[i] == nil {
			matches[i] = loose[folded]
			delete(loose, folded) // no field serves two columns
		}
	}
	return matches
}

// Unmatched returns the wanted names that a header of cleaned names lacks.
func (s *Schema) Unmatched(header []string) (names []string) {
	wanted := s.Wanted()
	for i, fields := range s.match(header) {
		if fields == nil {
			names = append(names, wanted[i])
		}
	}
	return names
}

// PlacesIn returns where each column is in a schema that was bound from this one.
func (s *Schema) PlacesIn(bound *Schema) (places []int) {
	for _, fields := range s.match(bound.Names())[:len(s.Columns)] {
		places = append(places, fields[0])
	}
	return places
}

// ErrUnmatched describes columns that a header lacks.
func (s *Schema) ErrUnmatched(names []string) error {
	remedy := "Correct the name in the schema, or remove that column from it."
	if len(names) == 1 && names[0] == s.User {
		remedy = "Correct the name after --user."
	} else if slices.Contains(keyNames(s.Keys), names[0]) {
		remedy = "Correct the table's `key`, or name the column that holds its parent's key as `link`."
	}
	return message.WithRemedy(fmt.Errorf("the header has no column %s", message.Names(names)), "%s", remedy)
}

// Bind matches the columns to a header of cleaned names. With decimalComma,
// numbers take a decimal comma unless the schema says otherwise.
func (s *Schema) Bind(header []string, decimalComma bool) (_ *Binding, err error) {
	unlisted := map[int]string{}
	if s.ListsNothing() {
		for field := range header {
			unlisted[field] = s.whyUnlisted(header, field)
		}
		s, err = s.listing(header)
		if err != nil {
			return nil, err
		}
	}
	if names := s.Unmatched(header); names != nil {
		return nil, s.ErrUnmatched(names)
	}
	binding, specs := &Binding{UserField: -1, Keys: s.bindKeys(header), Unlisted: unlisted, Header: header, Width: len(header), KeepsEmptyRows: s.Spec.keepsEmptyRows}, map[int]codec.Spec{}
	for i, fields := range s.match(header) {
		if len(fields) > 1 {
			return nil, message.WithRemedy(fmt.Errorf("the header names the column %q twice, as fields %d and %d", s.Wanted()[i], fields[0]+1, fields[1]+1),
				"Rename or remove one of them.")
		}
		if i == len(s.Columns) && s.User != "" {
			binding.UserField = fields[0]
		}
		if i >= len(s.Columns) {
			continue
		}
		spec := s.Spec.Columns[i]
		spec.Name, spec.Line = header[fields[0]], 0
		stated := cmp.Or(spec.DecimalMark, s.Spec.DecimalMark) != "" || cmp.Or(spec.ThousandsMark, s.Spec.ThousandsMark) == ","
		spec.Type = spec.ImpliedType()
		if s.stored != nil && spec.Type == "" {
			spec.Stored = s.stored[fields[0]]
		}
		if decimalComma && !stated && (spec.Type == codec.Number || spec.Type == codec.Integer || spec.Type == "") {
			spec.DecimalMark = ","
		}
		specs[fields[0]], binding.Fields = spec, append(binding.Fields, fields[0])
	}
	slices.Sort(binding.Fields)
	bound := s.Spec.With(nil)
	for _, field := range binding.Fields {
		bound.Columns = append(bound.Columns, specs[field])
	}
	binding.Schema = Everything() // for a file of keys alone
	if bound.Columns != nil {
		binding.Schema, err = New(bound)
	}
	return binding, err
}

// Unbound returns the binding of a header that has no schema yet.
func Unbound(header []string) *Binding {
	return &Binding{Schema: Everything(), UserField: -1, Header: header, Width: len(header)}
}

// UsedFields reports, for each field of the header, whether its cells are needed. If the
// header is Unbound, all are.
func (b *Binding) UsedFields() []bool {
	used := slices.Repeat([]bool{len(b.Fields)+len(b.Keys) == 0}, b.Width)
	for _, field := range append(b.IDFields(), b.Fields...) {
		used[field] = true
	}
	return used
}
