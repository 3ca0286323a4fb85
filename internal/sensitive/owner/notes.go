package owner

import (
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// A Note tells a table's owner of something that reading changed or left out. It
// holds exact counts, and is not for publication.
type Note struct {
	// Kind is "ragged", "malformed", "trailing", "multiline", "swallowed", "hidden", "missing", "unreadable", "clamped",
	// "rounded", "pooled", "broken_rule", "unheld_value", "no_answer_code", "qualified_numbers", "discovery_fails", "no_user", "capped", "repeated_id", "person_id", "id_like" or "column_left_out".
	// Check adds "discovery_untried" and "discovery_cap".
	// Linked tables add "blank_key", "orphan", "repeated_key", "ambiguous_key", "differing", "no_root_key" and "lookup".
	// Later versions may add more.
	Kind string `json:"kind"`
	// Column is empty if the note is not about one column.
	Column string `json:"column"`
	// Count is the number of rows concerned, and FirstLine the line of the first, or zero
	// if there is none, as in an engine.
	Count     int64 `json:"count"`
	FirstLine int64 `json:"first_line"`
	// Message says what happened, and Remedy, if not empty, what to do about it.
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

// A finding is a Note whose message is still in its two parts.
type finding struct {
	Kind, Column     string
	Count, FirstLine int64
	problem, outcome string
	Remedy           string
	dropsRows        bool
}

type findingList []finding

func (list *findingList) add(f rows.Finding, total int64, noun, what string, note finding) {
	if f.Count == 0 {
		return
	}
	verb := "are"
	if f.Count == 1 {
		verb = "is"
	}
	note.Count, note.FirstLine = f.Count, f.FirstLine
	note.problem = fmt.Sprintf("%s of %s %s %s%s", message.Number(f.Count), message.Count(total, noun), verb, what, message.FirstOn(f.FirstLine))
	if note.Column != "" {
		note.problem = fmt.Sprintf("column %q: %s", note.Column, note.problem)
	}
	*list = append(*list, note)
}

func (list findingList) notes() (notes []Note) {
	for _, f := range list {
		notes = append(notes, Note{Kind: f.Kind, Column: f.Column, Count: f.Count, FirstLine: f.FirstLine, Message: f.problem + ": " + f.outcome, Remedy: f.Remedy})
	}
	return notes
}

// Notes lists what reading changed or left out, whole rows first, then column by column.
func Notes(t *rows.Tally) []Note { return findingsOf(t).notes() }

const brokenRemedy = "Correct those rows, or the rule. It is tested on values as the schema reads them: rounded and clamped."

func findingsOf(t *rows.Tally) (notes findingList) {
	add := notes.add
	add(t.Ragged, t.Records, "row", "longer or shorter than the header", finding{Kind: "ragged", outcome: "left out", dropsRows: true,
		Remedy: "Look there for a missing field, or for a separator or decimal comma that needs quotes."})
	add(t.Malformed, t.Records, "row", "malformed", finding{Kind: "malformed", outcome: "left out", dropsRows: true, Remedy: t.Origin.Malformed})
	if t.Trimmed.Count < t.Records { // on every row, they are just how the file is written
		add(t.Trimmed, t.Records, "row", "ended by more separators than the header", finding{Kind: "trailing", outcome: "read without them",
			Remedy: "If only a few are, look there for a separator or decimal comma that needs quotes."})
	}
	add(t.NoUser, t.Records, "row", "without a user", finding{Kind: "no_user", outcome: "left out", dropsRows: true,
		Remedy: "Give every row its person's id. A blank, or a word such as NULL, is no id."})
	add(t.Multiline, t.Records, "row", fmt.Sprintf("spread over as many as %s", message.Count(t.MostLines, "line")), finding{Kind: "multiline", outcome: "kept",
		Remedy: "If no cell should hold a line break, look there for a stray quote."})

	add(t.Hidden, t.Records, "row", "hidden or filtered out", finding{Kind: "hidden", outcome: "used like the others"})
	add(t.Swallowed, t.Records+t.Swallowed.Count, "line", "shaped like rows, but inside a quoted field", finding{Kind: "swallowed", outcome: "taken as its text", dropsRows: true,
		Remedy: "Look there for a stray quote."})

	for j, column := range t.Binding.Schema.Columns {
		cell := func(reading codec.Reading, what string, note finding) {
			note.Column = column.Name
			add(t.Cells[j][reading], wellFormed(t), "value", what, note)
		}
		explain := func(reading codec.Reading) string {
			if f := t.Cells[j][reading]; f.Count > 0 {
				return column.Explain(f.Example)
			}
			return ""
		}
		unreadable := finding{Kind: "unreadable", outcome: "read as missing", Remedy: explain(codec.Unreadable), dropsRows: !column.Nullable}
		if allEmpty := t.Cells[j][codec.Empty].Count == wellFormed(t); allEmpty && t.Origin.Missing != "" {
			cell(codec.Empty, "missing", finding{Kind: "missing", outcome: map[bool]string{true: "kept", false: "rows left out"}[column.Nullable],
				dropsRows: !column.Nullable, Remedy: t.Origin.Missing})
		} else if !column.Nullable {
			unreadable.outcome = "rows left out"
			cell(codec.Empty, "missing", finding{Kind: "missing", outcome: "rows left out", dropsRows: true,
				Remedy: "To keep such rows, give the column `nullable: true`."})
		}
		cell(codec.Unreadable, unreadableAs[column.Type], unreadable)
		cell(codec.Clamped, "out of bounds", finding{Kind: "clamped", outcome: "clamped", Remedy: "Widen `min` and `max` if they are real values. If they stand for no answer, as -99 may, list them as `missing: [...]`."})
		cell(codec.Rounded, "not whole", finding{Kind: "rounded", outcome: "rounded", Remedy: "Use `type: number` to keep fractions. If 1.234 or 1,234 means over a thousand, set `thousands_mark`."})
		cell(codec.Pooled, "not in the schema's list", finding{Kind: "pooled", outcome: fmt.Sprintf("counted as %q", t.Binding.Schema.Spec.Columns[j].Other), Remedy: explain(codec.Pooled)})
	}
	for i, broken := range t.Broken {
		add(broken, t.Records, "row", "against "+t.Binding.Schema.Rules[i].Name(), finding{Kind: "broken_rule", outcome: "left out", dropsRows: true, Remedy: brokenRemedy})
	}
	return notes
}

var unreadableAs = map[codec.Type]string{
	codec.Number: "not numeric", codec.Integer: "not numeric", codec.Category: "not in the schema's list",
	codec.Date: "not readable as dates", codec.Datetime: "not readable as times",
}

// wellFormed returns the number of records whose cells were read.
func wellFormed(t *rows.Tally) int64 { return t.Records - t.Ragged.Count - t.Malformed.Count }

// ErrDropped marks a table that its schema misreads too badly to spend on.
var ErrDropped = errors.New("too much of the table is unreadable")

const (
	// maxLeftOutPercent of the rows may be left out without the owner's consent.
	maxLeftOutPercent = 5
	// fewCells unreadable cells do not condemn a column that is otherwise empty.
	fewCells = 20
)

// Screen returns an error if text is garbled, rows are hidden, most of a column is unreadable, or too many rows
// were left out. It is a function of exact counts: it is not private.
func Screen(t *rows.Tally) error {
	if t.NotUTF8.Count > 0 {
		return message.Mark(spelling.ErrNotUTF8(fmt.Sprintf("the text in %s%s", message.Count(t.NotUTF8.Count, "cell"), message.FirstOn(t.NotUTF8.FirstLine))), ErrDropped)
	}
	if hidden := t.Hidden; hidden.Count > 0 {
		return message.Mark(message.WithRemedy(fmt.Errorf("the sheet has %s that it does not show%s", message.Count(hidden.Count, "row"), message.FirstOn(hidden.FirstLine)),
			"Delete them, or show them again. To use them as they are, add --allow-dropped."), ErrDropped)
	}
	notes := findingsOf(t)
	refuse := func(note finding, extra string) error {
		return message.Mark(message.WithRemedy(errors.New(note.problem+extra), "%s To go on without them, add --allow-dropped.", note.Remedy), ErrDropped)
	}
	for j, column := range t.Binding.Schema.Columns {
		bad, filled := t.Cells[j][codec.Unreadable].Count, wellFormed(t)-t.Cells[j][codec.Empty].Count
		if 2*bad <= filled || bad < fewCells && 2*bad <= wellFormed(t) {
			continue
		}
		for _, note := range notes {
			if note.Column == column.Name && note.Kind == "unreadable" {
				return refuse(note, "")
			}
		}
	}
	lost := t.LeftOut + t.Swallowed.Count
	if 100*lost <= maxLeftOutPercent*(t.Records+t.Swallowed.Count) {
		return nil
	}
	var worst finding
	for _, note := range notes {
		if note.dropsRows && note.Count > worst.Count {
			worst = note
		}
	}
	return refuse(worst, fmt.Sprintf("; %s would be left out, which is over %d%%", message.Count(lost, "row"), maxLeftOutPercent))
}

// ErrTrueCount marks a number of synthetic rows that is the number of real ones.
var ErrTrueCount = errors.New("the true number of rows would be published")

func errTrueCount(rows int64) error {
	return message.Mark(message.WithRemedy(fmt.Errorf("--rows %d is the true number of rows, which the output would publish", rows),
		"Leave --rows out. If the number is public already, add --public-count."), ErrTrueCount)
}
