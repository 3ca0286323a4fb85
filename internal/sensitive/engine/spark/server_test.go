package spark

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

func hostPort(t *testing.T) string {
	return strings.TrimPrefix(sqltest.Setting(t, sqltest.Spark), "sc://")
}

// connect returns another user of the same server.
func connect(t *testing.T) *client {
	t.Helper()
	endpoint, err := parseAddress(sqltest.Setting(t, sqltest.Spark))
	if err != nil {
		t.Fatal(err)
	}
	other, err := newClient(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(other.Close)
	if err := other.configure(t.Context(), map[string]string{caseSensitive: "true"}); err != nil {
		t.Fatal(err)
	}
	return other
}

func run(t *testing.T, other *client, statements ...string) {
	t.Helper()
	for _, text := range statements {
		if err := other.execute(context.Background(), fields{"root": sqlRelation(text)}, func(wireMessage) error { return nil }); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
}

// write saves the rows of a query in a folder, in one of Spark's modes.
func write(t *testing.T, other *client, folder, mode, query string) {
	t.Helper()
	operation := fields{"input": sqlRelation(query), "source": "parquet", "path": folder, "mode": enum("SAVE_MODE_" + mode)}
	if err := other.command(t.Context(), fields{"write_operation": operation}); err != nil {
		t.Fatal(err)
	}
}

func parquet(t *testing.T, other *client, query string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "rows")
	write(t, other, folder, "OVERWRITE", query)
	return folder
}

const hundred = "SELECT id AS x FROM range(1, 101)"

func hundredRows(t *testing.T, other *client) string { return parquet(t, other, hundred) }

func newDatabase(t *testing.T, other *client) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	run(t, other, "CREATE DATABASE "+name, "USE "+name)
	t.Cleanup(func() { run(t, other, "DROP DATABASE "+name+" CASCADE") })
	return name
}

func open(t *testing.T, table string) sql.Session {
	t.Helper()
	return sqltest.Open(t, Opener(sqltest.Setting(t, sqltest.Spark), table))
}

// tryOpen returns only whether a table can be opened.
func tryOpen(t *testing.T, address, table string) error {
	session, err := Opener(address, table)(t.Context())
	if err == nil {
		session.Close()
	}
	return err
}

func failure(ctx context.Context, session sql.Session, text string) error {
	return session.Numbers(ctx, sql.Statement{Text: text}, func([]int64) {})
}

func totals(relation string) string { return "SELECT count(*), sum(x) FROM " + relation }
