package sensitive

import (
	"context"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// FromTables is linked tables, each under its name in the schema.
func FromTables(byName map[string]Input) Input { return source.Tables(byName) }

// openLinked is Open for a linked schema. Its curator asks about views, in each of which a person has one row at most.
func openLinked(ctx context.Context, in Input, r Reading, reading source.Reading, tap source.Tap) (*Table, error) {
	linked, err := source.LoadLinked(ctx, in, reading)
	if err != nil {
		return nil, err
	}
	var coded count.Coded
	if r.Owner != nil {
		err = r.Owner.ReviewLinked(r.Schema, linked.Facts)
	}
	if err == nil {
		coded, err = linked.Coded(ctx, r.Schema)
	}
	if err != nil {
		linked.Close()
		return nil, err
	}
	for i, view := range coded.Views {
		coded.Views[i] = watched(view, tap)
	}
	return &Table{Schema: coded.Schema, Close: linked.Close, maxRowsPerUser: r.MaxRowsPerUser, newCurator: func(g privacy.Guarantee) *curator.Curator {
		return curator.New(coded, tap.Noise, g, r.MaxRowsPerUser)
	}}, nil
}
