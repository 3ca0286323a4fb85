package emdfiles

import (
	"context"
	"os"
	"slices"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive"
	"github.com/moraine/moraine/internal/sensitive/randomizer/items"
)

// Input is the table that an argument names.
func Input(path string) sensitive.Input {
	if path == Standard {
		return sensitive.FromStream("standard input", os.Stdin)
	}
	return sensitive.FromFile(path)
}

// ReadPeople returns each person's items.
func (l *Layout) ReadPeople(ctx context.Context, in sensitive.Input, how items.Reading) ([][]emd.Item, error) {
	places := l.places()
	people, bound, err := items.ByPerson(ctx, in, items.Space[emd.Item]{
		Schema: l.schema, IsGlobe: l.Space.IsGlobe(), Values: l.Space.Values(), Unknown: emd.UnknownWord, Value: emd.Value,
		Point: func(c [2]float64) emd.Item { return emd.At(c[places[0]], c[places[1]]) },
	}, how)
	if err != nil {
		return nil, err
	}
	return people, l.follow(bound)
}

// follow gives the output the header's order and spelling of the columns.
func (l *Layout) follow(bound *schema.Schema) (err error) {
	spec, names := l.schema.Spec, slices.Clone(l.Columns)
	spec.Columns = make([]codec.Spec, len(names))
	for i, place := range l.schema.PlacesIn(bound) {
		spec.Columns[place] = l.schema.Spec.Columns[i]
		spec.Columns[place].Name = bound.Columns[place].Name
		names[l.places()[i]] = spec.Columns[place].Name
	}
	l.Columns = names
	l.schema, err = schema.New(spec)
	return err
}
