package emdfiles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/randomizer/items"
)

// A SpaceFile says where a space is described. Exactly one of the paths is set.
type SpaceFile struct {
	Schema, Embeddings, Clusters, Distances string
	// Columns picks a schema's two columns, or names the column of values.
	Columns []string
	// Globe takes a schema's columns for latitude and longitude.
	Globe bool
	// Radius is in the columns' own units, unless Globe is set.
	Radius          float64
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

func (f SpaceFile) points(r io.Reader) (*Layout, error) {
	whole, err := schema.Read(r)
	if err == nil && whole.IsLinked() {
		err = message.BadOption(errors.New("emd takes one table, and the schema has `tables`"), "List the columns of the points under `columns`.")
	}
	if err != nil {
		return nil, err
	}
	if whole.IsDraft() {
		return nil, message.WithRemedy(errors.New("the schema is a draft, with bounds from the data"), "Replace them by public ones, and set `reviewed: true`.")
	}
	if len(whole.Rules) > 0 {
		return nil, message.WithRemedy(errors.New("emd cannot honour a schema's rules"), "Give it a schema without them.")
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
	isGeographic := func() bool { return spelling.NamesLatitude(axes[0].Name) && spelling.NamesLongitude(axes[1].Name) }
	if !isGeographic() {
		slices.Reverse(axes)
	}
	bound := func(text string) float64 {
		value, _ := strconv.ParseFloat(text, 64) // the schema has checked it
		return value
	}
	if across := math.Hypot(bound(axes[0].Max)-bound(axes[0].Min), bound(axes[1].Max)-bound(axes[1].Min)); !f.Globe && isGeographic() && f.Radius > across {
		return nil, message.BadOption(fmt.Errorf("a bare radius is in degrees, and %v of them reach past the bounds", f.Radius), "Give it a unit, such as 500m or 2km.")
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
				return !spelling.NamesLatitude(c.Name) && !spelling.NamesLongitude(c.Name)
			})
		}
	}
	if len(axes) != 2 {
		return nil, message.BadOption(errors.New("a point needs two number columns"), "List them in the schema, with `type: number`. If it has more, pick two with --column X,Y.")
	}
	return axes, nil
}

// readClusters reads a table with the columns value and cluster.
func readClusters(text items.PublicTable, within float64) (*emd.Space, error) {
	find := func(name string) int {
		return slices.IndexFunc(text.Header, func(field string) bool { return spelling.FoldName(field) == name })
	}
	value, cluster := find("value"), find("cluster")
	if value < 0 && len(text.Header) == 2 {
		value = 1 - cluster
	}
	if value < 0 || cluster < 0 {
		return nil, message.WithRemedy(fmt.Errorf("the header has %s", message.Names(text.Header)), "Start the file with the line value,cluster.")
	}
	var groups [][]string
	places := map[string]int{}
	err := text.EachRow(func(cells []string) error {
		if cells[value] == "" || cells[cluster] == "" {
			return message.WithRemedy(errors.New("the value or its cluster is blank"), "Fill it in. A value may have a cluster to itself.")
		}
		place, known := places[cells[cluster]]
		if !known {
			place, groups = len(groups), append(groups, nil)
			places[cells[cluster]] = place
		}
		groups[place] = append(groups[place], cells[value])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return emd.Clusters(groups, within)
}

// readDistances reads a square table, with the values along its top and down its first column.
func readDistances(text items.PublicTable) (*emd.Space, error) {
	const shape = "List the values along the top, after one corner cell, and start each value's row with its name."
	names := text.Header[1:]
	for len(names) > 0 && names[len(names)-1] == "" { // a spreadsheet's spare columns
		names = names[:len(names)-1]
	}
	if len(names) > metric.MaxTableValues {
		return emd.Distances(names, nil) // which says that they are too many
	}
	distances := make([][]float64, len(names))
	err := text.EachRow(func(cells []string) error {
		from := slices.Index(names, cells[0])
		if from < 0 || distances[from] != nil {
			return message.WithRemedy(fmt.Errorf("%.60q is not in the header, or has two rows", cells[0]), shape)
		}
		for to, cell := range cells[1:][:len(names)] {
			if text.DecimalComma {
				cell = strings.Replace(cell, ",", ".", 1)
			}
			distance, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return message.WithRemedy(fmt.Errorf("the distance to %.60q, %.20q, is not a number", names[to], cells[1+to]), "Fill in every cell with a plain number.")
			}
			distances[from] = append(distances[from], distance)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return emd.Distances(names, distances)
}
