package schema

import (
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema/rule"
)

// typedByRules returns the columns, if a rule names values of one that has no type. That one is then a category, and may be missing.
func (s *Schema) typedByRules() (columns []codec.Spec) {
	for j, column := range s.Columns {
		if spec := s.Spec.Columns[j]; column.Type == "" && spec.Min+spec.Max == "" && len(s.ValuesInRules(j)) > 0 {
			if columns == nil {
				columns = slices.Clone(s.Spec.Columns)
			}
			columns[j].Type, columns[j].Nullable = codec.Category, spec.Nullable || !spec.NullableStated
		}
	}
	return columns
}

// ValuesInRules returns those that the rules name for an open column. They are public, so discovery need not find them.
func (s *Schema) ValuesInRules(j int) (values []string) {
	for _, r := range s.Rules {
		values = append(values, r.Values[j]...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// IsInRules reports whether a rule names a column.
func (s *Schema) IsInRules(j int) bool {
	return slices.ContainsFunc(s.Rules, func(r rule.Rule) bool { return slices.Contains(r.Uses.Columns, j) })
}

// Discovered returns the schema with its columns as discovery found them. A rule that names one of
// the lost columns is dropped, unless it still makes sense.
func (s *Schema) Discovered(columns []codec.Spec, lost []string) (*Schema, error) {
	spec := s.Spec.With(columns)
	spec.Rules = nil
	for _, r := range s.Rules {
		if slices.ContainsFunc(r.Uses.Columns, func(j int) bool { return slices.Contains(lost, s.Columns[j].Name) }) {
			if _, err := New(Spec{Marks: spec.Marks, Columns: columns, Rules: []rule.Spec{r.Spec}}); err != nil {
				continue
			}
		}
		spec.Rules = append(spec.Rules, r.Spec)
	}
	return New(spec)
}

// Where returns the written rows of which a condition is true. Of linked tables, it is the root's: its view starts with the columns that it declares.
func (s *Schema) Where(condition string) (region.Region, error) {
	if !s.IsLinked() {
		return rule.Where(condition, s.Written().Columns)
	}
	root := s.Tables[0]
	rows, err := rule.Where(condition, root.Columns, s.Declared()[:len(root.Columns)]...)
	if err != nil {
		return nil, message.WithRemedy(err, "A condition is on the root, %.60q.", root.Spec.Name)
	}
	return rows, nil
}
