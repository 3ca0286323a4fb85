package postgres

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

// A database is one test's own, with a superuser's connection that acts beside the session.
type database struct {
	t     *testing.T
	url   url.URL
	admin *pgconn.PgConn
}

func uniqueName() string { return "test_" + strings.ToLower(rand.Text()) }

func connectTo(t *testing.T, address url.URL) *database {
	t.Helper()
	admin, err := pgconn.Connect(t.Context(), address.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { admin.Close(context.Background()) })
	return &database{t, address, admin}
}

func newDatabase(t *testing.T, script string) *database { return newEncodedDatabase(t, "UTF8", script) }

func newEncodedDatabase(t *testing.T, encoding, script string) *database {
	t.Helper()
	address, err := url.Parse(sqltest.Setting(t, sqltest.Postgres))
	if err != nil {
		t.Fatal(err)
	}
	server, name := connectTo(t, *address), uniqueName()
	server.exec("CREATE DATABASE " + name + " TEMPLATE template0 LOCALE 'C' ENCODING " + encoding)
	t.Cleanup(func() { server.exec("DROP DATABASE " + name + " WITH (FORCE)") })
	address.Path = "/" + name
	db := connectTo(t, *address)
	db.exec(script)
	return db
}

// exec runs a script, and returns the first cell of its last result.
func (db *database) exec(script string) string {
	db.t.Helper()
	results, err := db.admin.Exec(context.Background(), script).ReadAll()
	if err != nil {
		db.t.Fatalf("%s: %v", script, err)
	}
	if len(results) == 0 || len(results[len(results)-1].Rows) == 0 {
		return ""
	}
	return string(results[len(results)-1].Rows[0][0])
}

// asRole returns the database as a new role sees it. In the script, {role} and {database}
// stand for their names.
func (db *database) asRole(script string) *database {
	db.t.Helper()
	role, password := uniqueName(), rand.Text()
	db.exec("CREATE ROLE " + role + " LOGIN PASSWORD '" + password + "'")
	db.t.Cleanup(func() { db.exec("DROP OWNED BY " + role + "; DROP ROLE " + role) })
	db.exec(strings.NewReplacer("{role}", role, "{database}", db.url.Path[1:]).Replace(script))
	limited := *db
	limited.url.User = url.UserPassword(role, password)
	return &limited
}

func (db *database) with(parameters string) *database {
	changed := *db
	changed.url.RawQuery = parameters
	return &changed
}

func (db *database) open(table string) sql.Session {
	db.t.Helper()
	return sqltest.Open(db.t, Opener(db.url.String(), table))
}

// tryOpen returns only whether a table can be opened.
func (db *database) tryOpen(table string) error {
	session, err := Opener(db.url.String(), table)(db.t.Context())
	if err == nil {
		session.Close()
	}
	return err
}

// sessions counts Moraine's connections that meet a condition.
func (db *database) sessions(condition string) string {
	return db.exec("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'moraine' AND " + condition)
}

func failure(ctx context.Context, session sql.Session, text string) error {
	return session.Numbers(ctx, sql.Statement{Text: text}, func([]int64) {})
}

const hundredRows = "CREATE TABLE t AS SELECT generate_series(1, 100) AS x;"

func totals(relation string) string { return "SELECT count(*), sum(x)::bigint FROM " + relation }
