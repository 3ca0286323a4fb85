package emdfiles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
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

// A SpaceFile says where a space is described. Exactly one of the paths is set.
type SpaceFile struct {
	Schema, Embeddings, Clusters, Distances string
	// Columns picks a schema's two columns, or names the column of values.
	Columns []string
	// Globe takes a schema's columns for latitude and longitude.
	Globe           bool
	MaxWords        int
	ClusterDistance float64
}

// Paths lists the files that Load would read.
func (f SpaceFile) Paths() []string {
	return slices.DeleteFunc([]string{f.Schema, f.Embeddings, f.Clusters, f.Distances}, func(path string) bool { return path == "" })
}

// Load reads the space.
func (f SpaceFile) Load(ctx context.Context) (*Layout, error) {
	switch {
	case len(f.Paths()) != 1:
		return nil, message.BadOption(errors.New("the items need exactly one space"), "Give --schema for points, or --embeddings, --clusters or --distances for values.")
	case f.Schema != "":
		return open(ctx, f.Schema, f.points)
	case len(f.Columns) != 1:
		return nil, message.BadOption(errors.New("the values need one column"), "Name it with --column.")
	}
	var space *emd.Space
	var err error
	if f.Embeddings != "" {
		space, err = open(ctx, f.Embeddings, func(r io.Reader) (*emd.Space, error) {
			return emd.ReadEmbeddings(r, emd.EmbeddingOptions{MaxWords: f.MaxWords})
		})
	} else {
		err = items.ReadPublic(ctx, Input(f.Paths()[0]), func(text items.PublicTable) (err error) {
			if f.Clusters != "" {
				space, err = readClusters(text, f.ClusterDistance)
			} else {
				space, err = readDistances(text)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return NewLayout(space, f.Columns)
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

var (
	latitudeName  = regexp.MustCompile(`(?i:latitude|(^|[^a-z])lat($|[^a-z]))|[a-z]Lat$`)
	longitudeName = regexp.MustCompile(`(?i:longitude|(^|[^a-z])(lon|lng|long)($|[^a-z]))|[a-z](Lon|Lng|Long)$`)
)

func (f SpaceFile) points(r io.Reader) (*Layout, error) {
	whole, err := schema.Read(r)
	if err != nil {
		return nil, err
	}
	if whole.IsDraft() {
		return nil, message.WithRemedy(errors.New("the schema is a draft, with bounds from the data"), "Replace them by public ones, and set `reviewed: true`.")
	}
	axes, err := f.axes(whole.Spec.Columns)
	if err != nil {
		return nil, err
	}
	for _, axis := range axes {
		if axis.Min == "" || axis.Max == "" {
			return nil, message.WithRemedy(fmt.Errorf("column %.60q has no bounds", axis.Name), "Add a public `min:` and `max:`. Earth mover's privacy cannot discover them.")
		}
	}
	l := new(Layout)
	l.schema, err = schema.New(schema.Spec{Marks: whole.Spec.Marks, Columns: slices.Clone(axes)})
	if err != nil {
		return nil, err
	}
	isGeographic := func() bool { return latitudeName.MatchString(axes[0].Name) && longitudeName.MatchString(axes[1].Name) }
	if !isGeographic() {
		slices.Reverse(axes)
	}
	build := emd.Globe
	if !f.Globe {
		// This puts longitude first, so that north is up, and any other pair back in order.
		build = emd.Plane
		slices.Reverse(axes)
	} else if !isGeographic() {
		return nil, message.BadOption(fmt.Errorf("the radius has a unit, but %s are not named as latitude and longitude", message.Names(l.schema.Names())),
			"Name them lat and lon, or give the radius bare, in the columns' own units.")
	}
	bound := func(text string) float64 {
		value, _ := strconv.ParseFloat(text, 64) // the schema has checked it
		return value
	}
	l.Columns = []string{axes[0].Name, axes[1].Name}
	l.Space, err = build(emd.At(bound(axes[0].Min), bound(axes[1].Min)), emd.At(bound(axes[0].Max), bound(axes[1].Max)))
	return l, err
}

// axes picks the two columns of a point: those asked for, or the only two numbers, or
// the only latitude and longitude.
func (f SpaceFile) axes(columns []codec.Spec) (axes []codec.Spec, err error) {
	numbers := slices.DeleteFunc(slices.Clone(columns), func(c codec.Spec) bool { return c.ImpliedType() != codec.Number && c.Type != codec.Integer })
	for _, name := range f.Columns {
		at := slices.IndexFunc(numbers, func(c codec.Spec) bool { return c.Name == name })
		if at < 0 {
			return nil, message.BadOption(fmt.Errorf("the schema has no number column %.60q", name), "Correct the name after --column.")
		}
		axes = append(axes, numbers[at])
	}
	if axes == nil {
		axes = numbers
		if len(axes) > 2 {
			axes = slices.DeleteFunc(axes, func(c codec.Spec) bool {
				return !latitudeName.MatchString(c.Name) && !longitudeName.MatchString(c.Name)
			})
		}
	}
	if len(axes) != 2 {
		return nil, message.BadOption(errors.New("a point needs two number columns"), "List them in the schema, with `type: number`. If it has more, pick two with --column X,Y.")
	}
	return axes, nil
}

// ParseItem reads a value, or a point as two numbers in the order of the schema.
func (l *Layout) ParseItem(text string) (emd.Item, error) {
	if !l.hasPoints() {
		return emd.Value(clean(text)), nil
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
