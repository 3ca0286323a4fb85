package owner

import (
	"cmp"
	"fmt"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// The functions here find numbers such as <0.5 and 80 kg in columns that have no type. Discovery reads none of them.

const qualifiedRemedy = "Write each as a plain number, all in one unit, or leave the column out with --drop."

// mostLabels is the most texts that a column may have, and count as labels such as 1, 2 and 3+.
const mostLabels = 20

// qualifiers counts a sample of a column's cells.
type qualifiers struct {
	filled, qualified int
	// Of the numbers, some are zero, some another single digit, and some larger or fractions.
	numbers, zeros, larger int
	first                  string
}

func qualifiersIn(t *rows.Table, column int) (q qualifiers) {
	const sample = 2000
	classOf := kind.Rule{Marks: t.Schema.Spec.Columns[column].NumberMarks(t.Schema.Spec.Marks)}.Sorter()
	for cell := range evenSample(t, column, sample) {
		class := classOf(cell)
		if class == kind.Missing || class == kind.NoAnswer {
			continue
		}
		q.filled++
		if kind.Doubtful <= class && class < kind.ISO {
			q.numbers++
			if class == kind.Nought {
				q.zeros++
			} else if class != kind.Digit {
				q.larger++
			}
		} else if class == kind.Text && spelling.Qualifier(cell) != "" {
			q.qualified, q.first = q.qualified+1, cmp.Or(q.first, spelling.Qualifier(cell))
		}
	}
	return q
}

// screenQualified stops a run that would blank the lowest results of a test, say, or all the weights in pounds.
func screenQualified(t *rows.Table, hasDelta bool) error {
	const leastPercent, leastCells = 2, 5
	if t == nil {
		return nil
	}
	for j, texts := range untyped(t) {
		q := qualifiersIn(t, j)
		// Discovery takes them for a category if they are many, or stand among single digits. That keeps a few values whole.
		areDigits := 10*q.larger < q.numbers && 6*q.larger <= q.numbers-q.zeros
		isCategory := hasDelta && texts.Len() <= mostLabels && (8*q.qualified > q.filled || areDigits && !t.Schema.IsInRules(j))
		if !isCategory && q.qualified >= leastCells && 100*q.qualified >= leastPercent*q.filled && q.numbers > q.qualified {
			return message.Mark(message.WithRemedy(fmt.Errorf("column %.60q: about %d%% of its numbers have a sign or unit such as %q, and would be lost", t.Schema.Columns[j].Name, 100*q.qualified/q.filled, q.first),
				"%s If they are labels, list the column's `values` in a schema. To go on without them, add --allow-dropped.", qualifiedRemedy), ErrDropped)
		}
	}
	return nil
}

// qualifiedColumns tells of those that have many such values, and few others.
func qualifiedColumns(t *rows.Table) (notes []Note) {
	if t == nil {
		return nil
	}
	for j, texts := range untyped(t) {
		if texts.Len() <= mostLabels {
			continue
		}
		if q, name := qualifiersIn(t, j), t.Schema.Columns[j].Name; 2*q.qualified >= q.filled && q.qualified > 0 {
			notes = append(notes, Note{Kind: "qualified_numbers", Column: name, Remedy: qualifiedRemedy,
				Message: fmt.Sprintf("column %.60q: its numbers have a sign or unit such as %q: they are taken as text, and only common ones can be kept", name, q.first)})
		}
	}
	return notes
}
