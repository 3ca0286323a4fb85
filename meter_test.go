package moraine

import (
	"context"
	"strings"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// A meter notes what passes through sessions.
type meter struct {
	// Statements counts the copies too, though a snapshot may need no scan.
	Statements, Rows int
	Sent             strings.Builder
}

// Watch returns an Opener whose sessions are metered.
func (m *meter) Watch(open sql.Opener) sql.Opener {
	return func(ctx context.Context, linked ...string) (sql.Session, error) {
		session, err := open(ctx, linked...)
		return metered{session, m}, err
	}
}

type metered struct {
	sql.Session
	*meter
}

func (m metered) note(text string) {
	m.Statements++
	m.Sent.WriteString(text)
}

func (m metered) Freeze(ctx context.Context, query string, costly bool) (string, error) {
	m.note(query)
	return m.Session.Freeze(ctx, query, costly)
}

func (m metered) Numbers(ctx context.Context, statement sql.Statement, each func([]int64)) error {
	m.note(statement.Text)
	return m.Session.Numbers(ctx, statement, func(row []int64) { m.Rows++; each(row) })
}

func (m metered) Texts(ctx context.Context, statement sql.Statement, each func(string)) error {
	m.note(statement.Text)
	return m.Session.Texts(ctx, statement, func(text string) { m.Rows++; each(text) })
}
