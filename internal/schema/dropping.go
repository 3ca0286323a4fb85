package schema

import (
	"fmt"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema/rule"
)

// Dropped is the reason for a field that was left out on request.
const Dropped = "it was dropped"

// Dropping returns the schema less some columns. If it lists nothing, they are looked for in the header.
func (s *Schema) Dropping(names []string) (_ *Schema, err error) {
	if s.ListsNothing() {
		placed := *s
		placed.dropped = names
		return &placed, nil
	}
	for _, name := range names {
		at := rule.Find(s.Declared(), name)
		if at < 0 {
			return nil, errNotToDrop(name)
		}
		s, err = s.Without(s.Declared()[at])
		if err != nil {
			return nil, message.Mark(fmt.Errorf("without %.60q, %w", name, err), message.ErrOption)
		}
	}
	return s, nil
}

func errNotToDrop(name string) error {
	return message.BadOption(fmt.Errorf("there is no column %.60q to drop", name), "Correct the name after --drop.")
}

// Storing returns the schema for a file that declares the types of its fields.
func (s *Schema) Storing(types []codec.Stored) *Schema {
	placed := *s
	placed.stored = types
	return &placed
}
