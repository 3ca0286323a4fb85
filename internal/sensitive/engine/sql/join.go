package sql

import (
	"strconv"
	"strings"
)

// A Match is two columns that a join finds equal: one of the rows so far, and one of the relation that joins them.
type Match struct{ Left, Right string }

// Beside puts the matching row of a frozen relation beside each row, or NULLs if there is none. No two columns may have one name.
func (b *Builder) Beside(from Relation, frozen string, on ...Match) Relation {
	b.steps++
	var tests []string
	for _, match := range on {
		tests = append(tests, b.quoteName(match.Left)+" = "+b.quoteName(match.Right))
	}
	return Relation{from.text + " LEFT JOIN " + frozen + " AS j" + strconv.Itoa(b.steps) + " ON " + strings.Join(tests, " AND ")}
}

// IsPresent tests, for Where, that a column of the relation is not NULL.
func (b *Builder) IsPresent(column string) Expr {
	return b.F("$1 IS NOT NULL", Expr{text: b.quoteName(column)})
}
