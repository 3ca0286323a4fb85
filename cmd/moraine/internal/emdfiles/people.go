package emdfiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
	"github.com/moraine/moraine/internal/table/formats"
)

// Reading says how to read a table of real items.
type Reading struct {
	// User is the column that says whose row each is. Without it, all rows are one person's.
	User string
	// HeaderLine, if set, is the only line that may be the header.
	HeaderLine int64
	// Sheet names a workbook's sheet.
	Sheet string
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
	Notes func(message, remedy string)
}

// ReadPeople returns each person's items.
//
// Privacy: a row's items depend on that row alone. Everyone whose id is on a well-formed
// row is a person, whether or not its other cells can be read. So the published
// number of people does not depend on their items, unless those break a row's form.
func (l *Layout) ReadPeople(ctx context.Context, path string, how Reading) ([][]emd.Item, error) {
	// Keeping 15 digits leaves the rounding of coordinates to the space, which accounts for it.
	marked := *l.schema
	marked.Spec.DecimalMark = cmp.Or(how.DecimalMark, marked.Spec.DecimalMark)
	by, err := marked.Refined(false)
	if err == nil && how.User != "" {
		by, err = by.Grouped(how.User)
	}
	if err != nil {
		return nil, message.Mark(err, message.ErrOption)
	}
	by = by.At(how.HeaderLine)
	g := &gatherer{Layout: l, how: how, by: by, numbers: map[string]int{}, listed: map[string]emd.Item{}}
	for _, name := range l.Space.Values() {
		g.listed[name] = emd.Value(name)
	}
	if how.User == "" {
		g.people = make([][]emd.Item, 1)
	}
	input := formats.Input{Name: path, Sheet: how.Sheet, TextOnly: how.ColumnsUntrusted}
	if path == Standard {
		input.Name, input.Stream = "standard input", os.Stdin
	}
	binding, tally, err := input.Visit(ctx, by, how.Sealed || how.ColumnsUntrusted, g.add)
	if err == nil && !how.Sealed {
		err = input.Blame(g.screen(tally))
	}
	if err != nil {
		return nil, message.WithRemedy(err, "No budget was spent.")
	}
	return g.people, l.follow(by, binding)
}

// follow gives the output the header's order and spelling of the columns.
func (l *Layout) follow(by *schema.Schema, binding *schema.Binding) (err error) {
	spec, names := l.schema.Spec, slices.Clone(l.Columns)
	spec.Columns = make([]codec.Spec, len(names))
	for i, place := range by.PlacesIn(binding.Schema) {
		spec.Columns[place] = l.schema.Spec.Columns[i]
		spec.Columns[place].Name = binding.Schema.Columns[place].Name
		names[l.places()[i]] = spec.Columns[place].Name
	}
	l.Columns = names
	l.schema, err = schema.New(spec)
	return err
}

// A gatherer sorts records' items by person.
type gatherer struct {
	*Layout
	how     Reading
	by      *schema.Schema
	wide    *schema.Schema // the binding's, without the clamping of a globe's degrees
	bound   []int          // each of by's columns' place in the binding
	people  [][]emd.Item
	numbers map[string]int

	listed           map[string]emd.Item
	values, unlisted int64
}

func (g *gatherer) add(binding *schema.Binding, fields [][]byte) {
	person := 0
	if binding.UserField >= 0 {
		id := table.PersonIn(fields[binding.UserField])
		if id == nil {
			return
		}
		var known bool
		if person, known = g.numbers[string(id)]; !known {
			person, g.people = len(g.people), append(g.people, nil)
			g.numbers[string(id)] = person
		}
	}
	items := &g.people[person]
	if g.hasPoints() {
		*items = append(*items, g.point(binding, fields))
		return
	}
	cell := string(spelling.Clean(fields[binding.Fields[0]]))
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

func (g *gatherer) point(binding *schema.Binding, fields [][]byte) emd.Item {
	if g.bound == nil {
		g.bound, g.wide = g.by.PlacesIn(binding.Schema), binding.Schema
		if g.Space.IsGlobe() { // clamping degrees can lengthen a move, so it is left to the space
			spec := binding.Schema.Spec
			spec.Columns = slices.Clone(spec.Columns)
			for j := range spec.Columns {
				spec.Columns[j].Min, spec.Columns[j].Max, spec.Columns[j].Decimals = "-360", "360", nil
			}
			g.wide, _ = schema.New(spec) // refined, so any precision fits
		}
	}
	var point [2]float64
	for i, place := range g.bound {
		column := g.wide.Columns[place]
		code, reading := column.Encode(fields[binding.Fields[place]])
		if reading >= codec.Empty {
			return emd.Item{}
		}
		point[g.places()[i]] = column.Value(code)
	}
	return emd.At(point[0], point[1])
}

func (g *gatherer) value(name string) emd.Item {
	if name == "" {
		return emd.Item{}
	}
	g.values++
	item, listed := g.listed[name]
	if !listed {
		g.unlisted++
		return emd.Value(name)
	}
	return item
}

// screen tells the owner what was changed or left out, and stops if that is too much.
// It is a function of exact counts: it is not private.
func (g *gatherer) screen(tally *table.Tally) error {
	notes := slices.DeleteFunc(tally.Notes(), func(note table.Note) bool { return note.Kind == "pooled" })
	unlisted := table.Note{Kind: "unlisted", Column: g.Columns[0], Count: g.unlisted, Outcome: "left out", Remedy: "Check the column, and that the space spells them as the table does.",
		Problem: fmt.Sprintf("column %q: the space does not list %s of %s", g.Columns[0], message.Number(g.unlisted), message.Count(g.values, "value"))}
	// Any text has rare words, so embeddings tolerate more.
	tolerated := g.values / 20
	if _, listed := g.listed[emd.UnknownWord]; listed {
		tolerated, unlisted.Outcome = g.values/2, "counted as "+emd.UnknownWord
	}
	if !g.how.AllowDropped {
		if err := tally.Screen(); err != nil {
			return err
		}
		if g.unlisted > tolerated {
			return message.WithRemedy(errors.New(unlisted.Problem), "%s To go on, add --allow-dropped.", unlisted.Remedy)
		}
	}
	if g.unlisted > 0 {
		notes = append(notes, unlisted)
	}
	if g.how.User == "" {
		notes = append(notes, severalPeople(tally)...)
	}
	for _, note := range notes {
		g.how.Notes(note.Problem+": "+note.Outcome, note.Remedy)
	}
	return nil
}

// severalPeople warns of a table that is read as one person's, but seems to have ids.
func severalPeople(tally *table.Tally) []table.Note {
	notes := tally.RepeatedIDs()
	for i := range notes {
		notes[i].Outcome, notes[i].Remedy = "all rows are taken for one person's", "If it names several people, give it as --user."
	}
	return notes
}
