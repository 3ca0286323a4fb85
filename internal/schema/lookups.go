package schema

import (
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/codec"
)

// A Lookup is a public file, which goes with the synthetic tables as it is.
type Lookup struct {
	// Name has no folder.
	Name    string `json:"name"`
	Content []byte `json:"content"`
	// Path is where it was read, and is for the owner.
	Path string `json:"-"`
}

// WithLookups returns the linked schema in which each column with a lookup has that file's keys as its values.
func (s *Schema) WithLookups(read func(codec.Lookup) (file Lookup, keys []string, err error)) (*Schema, error) {
	var lookups []Lookup
	settled, err := s.withEachColumn(func(table *TableSpec, column *codec.Spec) error {
		if column.Lookup == nil {
			return nil
		}
		file, keys, err := read(*column.Lookup)
		if err != nil {
			return table.fault(fmt.Errorf("the lookup of %.60q: %w", column.Name, err))
		}
		column.Values, column.Lookup = keys, &codec.Lookup{File: file.Name, Key: column.Lookup.Key} // the owner's folders are not published
		if !slices.ContainsFunc(lookups, func(other Lookup) bool { return other.Name == file.Name }) {
			lookups = append(lookups, file)
		}
		return nil
	})
	if err == nil {
		settled.Lookups = lookups
	}
	return settled, err
}
