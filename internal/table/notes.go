package table

import (
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
)

// A Note tells the owner of one thing that reading changed or left out.
type Note struct {
	Kind      string // a stable word for programs
	Column    string // empty if it concerns whole rows
	Count     int64
	FirstLine int64
	Problem   string
	Outcome   string
	Remedy    string

	dropsRows bool
}

// Notes lists the findings, whole rows first, then column by column.
func (t *Tally) Notes() (notes []Note) {
	add := func(f finding, total int64, noun, what string, note Note) {
		if f.count == 0 {
			return
		}
		verb := "are"
		if f.count == 1 {
			verb = "is"
		}
		note.Count, note.FirstLine = f.count, f.firstLine
		note.Problem = fmt.Sprintf("%s of %s %s %s%s", message.Number(f.count), message.Count(total, noun), verb, what, message.FirstOn(f.firstLine))
		if note.Column != "" {
			note.Problem = fmt.Sprintf("column %q: %s", note.Column, note.Problem)
		}
		notes = append(notes, note)
	}
	add(t.ragged, t.records, "row", "longer or shorter than the header", Note{Kind: "ragged", Outcome: "left out", dropsRows: true,
		Remedy: "Look there for a missing field, or for a separator or decimal comma that needs quotes."})
	add(t.malformed, t.records, "row", "malformed", Note{Kind: "malformed", Outcome: "left out", dropsRows: true, Remedy: t.Origin.Malformed})
	if t.trimmed.count < t.records { // on every row, they are just how the file is written
		add(t.trimmed, t.records, "row", "ended by more separators than the header", Note{Kind: "trailing", Outcome: "read without them",
			Remedy: "If only a few are, look there for a separator or decimal comma that needs quotes."})
	}
	add(t.noUser, t.records, "row", "without a user", Note{Kind: "no_user", Outcome: "left out", dropsRows: true,
		Remedy: "Give every row its person's id. A blank, or a word such as NULL, is no id."})
	add(t.multiline, t.records, "row", fmt.Sprintf("spread over as many as %s", message.Count(t.mostLines, "line")), Note{Kind: "multiline", Outcome: "kept",
		Remedy: "If no cell should hold a line break, look there for a stray quote."})

	for j, column := range t.schema.Columns {
		cell := func(reading codec.Reading, what string, note Note) {
			note.Column = column.Name
			add(t.cells[j][reading], t.wellFormed(), "value", what, note)
		}
		explain := func(reading codec.Reading) string {
			if f := t.cells[j][reading]; f.count > 0 {
				return column.Explain(f.example)
			}
			return ""
		}
		unreadable := Note{Kind: "unreadable", Outcome: "read as missing", Remedy: explain(codec.Unreadable), dropsRows: !column.Nullable}
		if allEmpty := t.cells[j][codec.Empty].count == t.wellFormed(); allEmpty && t.Origin.Missing != "" {
			cell(codec.Empty, "missing", Note{Kind: "missing", Outcome: map[bool]string{true: "kept", false: "rows left out"}[column.Nullable],
				dropsRows: !column.Nullable, Remedy: t.Origin.Missing})
		} else if !column.Nullable {
			unreadable.Outcome = "rows left out"
			cell(codec.Empty, "missing", Note{Kind: "missing", Outcome: "rows left out", dropsRows: true,
				Remedy: "To keep such rows, give the column `nullable: true`."})
		}
		cell(codec.Unreadable, unreadableAs[column.Type], unreadable)
		cell(codec.Clamped, "out of bounds", Note{Kind: "clamped", Outcome: "clamped", Remedy: "Widen `min` and `max` if they are real values."})
		cell(codec.Rounded, "not whole", Note{Kind: "rounded", Outcome: "rounded", Remedy: "Use `type: number` to keep fractions. If 1.234 or 1,234 means over a thousand, set `thousands_mark`."})
		cell(codec.Pooled, "not in the schema's list", Note{Kind: "pooled", Outcome: fmt.Sprintf("counted as %q", t.schema.Spec.Columns[j].Other), Remedy: explain(codec.Pooled)})
	}
	return notes
}

var unreadableAs = map[codec.Type]string{
	codec.Number: "not numeric", codec.Integer: "not numeric", codec.Category: "not in the schema's list",
	codec.Date: "not readable as dates", codec.Datetime: "not readable as times",
}

// wellFormed returns the number of records whose cells were read.
func (t *Tally) wellFormed() int64 { return t.records - t.ragged.count - t.malformed.count }

// ErrDropped marks a table that its schema misreads too badly to spend on.
var ErrDropped = errors.New("too much of the table is unreadable")

const (
	// maxLeftOutPercent of the rows may be left out without the owner's consent.
	maxLeftOutPercent = 5
	// fewCells unreadable cells do not condemn a column that is otherwise empty.
	fewCells = 20
)

// Screen returns an error if most of a column is unreadable, or too many rows
// were left out. It is a function of exact counts: it is not private.
func (t *Tally) Screen() error {
	notes := t.Notes()
	refuse := func(note Note, extra string) error {
		return message.Mark(message.WithRemedy(errors.New(note.Problem+extra), "%s To go on without them, add --allow-dropped.", note.Remedy), ErrDropped)
	}
	for j, column := range t.schema.Columns {
		bad, filled := t.cells[j][codec.Unreadable].count, t.wellFormed()-t.cells[j][codec.Empty].count
		if 2*bad <= filled || bad < fewCells && 2*bad <= t.wellFormed() {
			continue
		}
		for _, note := range notes {
			if note.Column == column.Name && note.Kind == "unreadable" {
				return refuse(note, "")
			}
		}
	}
	if 100*t.leftOut <= maxLeftOutPercent*t.records {
		return nil
	}
	var worst Note
	for _, note := range notes {
		if note.dropsRows && note.Count > worst.Count {
			worst = note
		}
	}
	return refuse(worst, fmt.Sprintf("; %s would be left out, which is over %d%%", message.Count(t.leftOut, "row"), maxLeftOutPercent))
}
