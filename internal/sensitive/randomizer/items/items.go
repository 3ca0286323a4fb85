// Package items reads people's items from a table, for earth mover's privacy. It returns real
// items, as package emd takes those, so only the emd commands may import it.
package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
	"github.com/moraine/moraine/internal/sensitive/owner"
)

// Reading says how to read a table of real items.
type Reading struct {
	// User is the column that says whose row each is. Without it, all rows are one person's.
	User string
	// HeaderLine, if set, is the only line that may be the header.
	HeaderLine int64
	// Text splits each cell into words.
	Text bool
	// DecimalMark, if set, overrides the default of the schema and the header.
	DecimalMark string
	// Sealed takes each line for one row, and lets no row cause a note or an error.
	Sealed       bool
	AllowDropped bool
	// ColumnsUntrusted says that a stranger chose the columns, and may be probing for cells.
	// No row may then cause an error, so each line is one, as under Sealed.
	ColumnsUntrusted bool
	// Notes receives exact findings, which are for the table's owner alone.
	Notes func(owner.Note)
}

// A Space says how cells become items. The zero Item stands for one that could not be read.
type Space[Item any] struct {
	// Schema has the two columns of a point, or the one of a value.
	Schema  *schema.Schema
	IsGlobe bool
	// Point takes coordinates in the order of the schema.
	Point func(coordinates [2]float64) Item
	Value func(name string) Item
	// Values are those that the space lists. Unknown stands for all others, if it is among them.
	Values  []string
	Unknown string
}

// ByPerson returns each person's items, and the schema as the header orders and spells it.
//
// Privacy: a row's items depend on that row alone. Everyone whose id is on a well-formed
// row is a person, whether or not its other cells can be read. So the published
// number of people does not depend on their items, unless those break a row's form.
func ByPerson[Item any](ctx context.Context, in source.Input, space Space[Item], how Reading) ([][]Item, *schema.Schema, error) {
	// Keeping 15 digits leaves the rounding of coordinates to the space, which accounts for it.
	marked := *space.Schema
	marked.Spec.DecimalMark = cmp.Or(how.DecimalMark, marked.Spec.DecimalMark)
	by, err := marked.Refined(false)
	if err == nil {
		by, err = by.In(how.HeaderLine, how.User)
	}
	if err != nil {
		return nil, nil, message.Mark(err, message.ErrOption)
	}
	request := records.Request{Schema: by, Audience: records.Owner, Untrusted: how.ColumnsUntrusted}
	if how.Sealed || how.ColumnsUntrusted {
		request.Audience = records.Anyone
	}
	var g *gatherer[Item]
	err = source.Records(ctx, in, request, nil, func(stream *records.Stream) error {
		g = newGatherer(space, how, stream.Binding)
		tally, err := rows.Visit(ctx, stream, rows.Room{Remedy: "Allow it more memory, or use a part of the table."}, g.add)
		if err != nil || how.Sealed {
			return err
		}
		return g.review(tally)
	})
	if err != nil {
		return nil, nil, message.WithRemedy(err, "No budget was spent.")
	}
	return g.people, g.binding.Schema, nil
}

// A gatherer sorts records' items by person.
type gatherer[Item any] struct {
	Space[Item]
	how     Reading
	binding *schema.Binding
	coding  *schema.Schema // the binding's, without the clamping of a globe's degrees
	places  []int          // of the space's columns, in the binding
	people  [][]Item
	numbers map[string]int // of the people, by id

	listed           map[string]Item
	values, unlisted int64
}

func newGatherer[Item any](space Space[Item], how Reading, binding *schema.Binding) *gatherer[Item] {
	g := &gatherer[Item]{Space: space, how: how, binding: binding, coding: binding.Schema, places: space.Schema.PlacesIn(binding.Schema),
		numbers: map[string]int{}, listed: map[string]Item{}}
	for _, name := range space.Values {
		g.listed[name] = space.Value(name)
	}
	if how.User == "" {
		g.people = make([][]Item, 1)
	}
	if space.IsGlobe { // clamping degrees can lengthen a move, so it is left to the space
		spec := binding.Schema.Spec
		spec.Columns = slices.Clone(spec.Columns)
		for j := range spec.Columns {
			spec.Columns[j].Min, spec.Columns[j].Max, spec.Columns[j].Decimals = "-360", "360", nil
		}
		g.coding, _ = schema.New(spec) // refined, so any precision fits
	}
	return g
}

func (g *gatherer[Item]) add(fields [][]byte) {
	person := 0
	if g.binding.UserField >= 0 {
		id := records.PersonIn(fields[g.binding.UserField])
		if id == nil {
			return
		}
		var known bool
		person, known = g.numbers[string(id)]
		if !known {
			person, g.people = len(g.people), append(g.people, nil)
			g.numbers[string(id)] = person
		}
	}
	items := &g.people[person]
	if len(g.places) == 2 {
		*items = append(*items, g.point(fields))
		return
	}
	cell := string(spelling.Clean(fields[g.binding.Fields[0]]))
	if !g.how.Text {
		*items = append(*items, g.value(cell))
		return
	}
	for word := range strings.FieldsFuncSeq(cell, func(c rune) bool { return !unicode.In(c, unicode.Letter, unicode.Number, unicode.Mark) }) {
		if _, listed := g.listed[word]; !listed {
			word = strings.ToLower(word)
		}
		*items = append(*items, g.value(word))
	}
}

func (g *gatherer[Item]) point(fields [][]byte) (unreadable Item) {
	var point [2]float64
	for i, place := range g.places {
		column := g.coding.Columns[place]
		code, reading := column.Encode(fields[g.binding.Fields[place]])
		if reading >= codec.Empty {
			return unreadable
		}
		point[i] = column.Value(code)
	}
	return g.Point(point)
}

func (g *gatherer[Item]) value(name string) (unreadable Item) {
	if name == "" {
		return unreadable
	}
	g.values++
	item, listed := g.listed[name]
	if !listed {
		g.unlisted++
		return g.Value(name)
	}
	return item
}

// review tells the owner what was changed or left out, and stops if that is too much.
// It is a function of exact counts: it is not private.
func (g *gatherer[Item]) review(tally *rows.Tally) error {
	const remedy = "Check the column, and that the space spells them as the table does."
	column := g.Schema.Columns[0].Name
	problem := fmt.Sprintf("column %q: the space does not list %s of %s", column, message.Number(g.unlisted), message.Count(g.values, "value"))
	tolerated, outcome := g.values/20, "left out"
	if _, listed := g.listed[g.Unknown]; listed { // any text has rare words, so embeddings tolerate more
		tolerated, outcome = g.values/2, "counted as "+g.Unknown
	}
	if !g.how.AllowDropped {
		if err := owner.Screen(tally); err != nil {
			return err
		}
		if g.unlisted > tolerated {
			return message.WithRemedy(errors.New(problem), "%s To go on, add --allow-dropped.", remedy)
		}
	}
	notes := slices.DeleteFunc(owner.Notes(tally), func(note owner.Note) bool { return note.Kind == "pooled" })
	if g.unlisted > 0 {
		notes = append(notes, owner.Note{Kind: "unlisted", Column: column, Count: g.unlisted, Message: problem + ": " + outcome, Remedy: remedy})
	}
	if g.how.User == "" {
		notes = append(notes, owner.RepeatedIDs(tally, "all rows are taken for one person's", "If it names several people, give it as --user.")...)
	}
	for _, note := range notes {
		g.how.Notes(note)
	}
	return nil
}
