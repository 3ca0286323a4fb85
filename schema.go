package moraine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/owner/draft"
)

// A Schema lists the columns to release, with their types, bounds and categories.
// It is public: whatever it says is published. See docs/schema.md.
type Schema struct {
	schema *schema.Schema
	name   string
	file   fs.FileInfo // so that no output replaces it
}

// ParseSchema reads a schema in YAML or JSON.
func ParseSchema(text []byte) (*Schema, error) {
	s, err := schema.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Schema{schema: s, name: "the schema"}, nil
}

// LoadSchema reads a schema file in YAML or JSON.
func LoadSchema(path string) (*Schema, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s, err := schema.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Schema{s, path, files.Identify(path, file)}, nil
}

// Columns returns the names of the columns, in order.
func (s *Schema) Columns() []string { return s.schema.Names() }

// MarshalJSON writes the schema in a form that [ParseSchema] reads.
func (s *Schema) MarshalJSON() ([]byte, error) { return json.Marshal(s.schema.Spec) }

// DraftOptions adjust [DraftSchema].
type DraftOptions struct {
	// Progress, if set, is told how far the work has come.
	Progress func(Progress)
}

// DraftSchema guesses a schema from a table, as commented YAML for its owner to
// edit.
//
// A draft is not private: its bounds and categories come from the rows. It says
// `reviewed: false`, and [Fit] refuses it until the owner has checked that all it
// says is public, and changed that line.
func DraftSchema(ctx context.Context, source Source, options DraftOptions) ([]byte, error) {
	text, done, err := source.text(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	defer done()
	yaml, err := draft.Write(ctx, text)
	if err != nil {
		return nil, source.blame(cmp.Or(ctx.Err(), err))
	}
	return yaml, nil
}
