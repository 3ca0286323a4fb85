package emdfiles

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive"
	"github.com/moraine/moraine/internal/sensitive/randomizer/items"
)

// A Layout is a space, and the columns of a table that hold its items.
type Layout struct {
	Space *emd.Space
	// Columns are in the order of the space's coordinates.
	Columns []string
	// schema has the same columns, in the order in which they are written.
	schema *schema.Schema
}

// NewLayout returns the layout of a space that came without a schema. Without columns,
// it takes the usual names.
func NewLayout(space *emd.Space, columns []string) (*Layout, error) {
	low, high := space.Bounds()
	usual := []string{"x", "y"}
	if space.IsGlobe() {
		usual = []string{"latitude", "longitude"}
	} else if low == high {
		usual = []string{"value"}
	}
	if len(columns) == 0 {
		columns = usual
	} else if len(columns) != len(usual) {
		return nil, message.BadOption(fmt.Errorf("the items take %s", message.Count(len(usual), "column")), "Name them with --column, in the order %s.", message.Names(usual))
	}
	// The space judges values, so the schema takes any that is not blank.
	specs := []codec.Spec{{Name: columns[0], Type: codec.Category, Values: []string{"other"}, Other: "other"}}
	if low != high {
		specs = nil
		for axis, name := range columns {
			spell := func(corner emd.Item) string { return strconv.FormatFloat(coordinates(corner)[axis], 'g', -1, 64) }
			specs = append(specs, codec.Spec{Name: name, Type: codec.Number, Min: spell(low), Max: spell(high)})
		}
	}
	s, err := schema.New(schema.Spec{Columns: specs})
	return &Layout{space, columns, s}, err
}

func coordinates(point emd.Item) (c [2]float64) {
	c[0], c[1] = point.Coordinates()
	return c
}

func (l *Layout) hasPoints() bool { return len(l.Columns) == 2 }

// ParseItem reads a value, or a point as two numbers in the order of the schema.
func (l *Layout) ParseItem(text string) (emd.Item, error) {
	if !l.hasPoints() {
		return emd.Value(string(spelling.Clean([]byte(text)))), nil
	}
	var point [2]float64
	places := l.places()
	if _, err := fmt.Sscanf(text+"\n", "%g,%g\n", &point[places[0]], &point[places[1]]); err != nil {
		return emd.Item{}, message.BadOption(fmt.Errorf("%.60q is not a point", text), "Write two numbers with a comma between them, in the order %s.", message.Names(l.schema.Names()))
	}
	return emd.At(point[0], point[1]), nil
}

// places returns the coordinate that each of the schema's columns holds.
func (l *Layout) places() [2]int {
	if l.schema.Columns[0].Name == l.Columns[0] {
		return [2]int{0, 1}
	}
	return [2]int{1, 0}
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
