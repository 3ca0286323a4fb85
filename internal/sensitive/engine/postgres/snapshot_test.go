package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/testkit/sqltest"
)

const partitioned = `
	CREATE TABLE t (x int) PARTITION BY RANGE (x);
	CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (200);
	INSERT INTO t SELECT generate_series(1, 100);`

func TestSameRowsWhileOthersWrite(t *testing.T) {
	// The snapshot sees this row, so only its being in another table keeps it out.
	const spare = "CREATE TABLE spare AS SELECT 200 AS x;"
	for name, c := range map[string]struct {
		setup, table, change string
		copied               bool
	}{
		"writes":       {hundredRows, "t", "INSERT INTO t VALUES (7); UPDATE t SET x = 0 WHERE x < 50; DELETE FROM t WHERE x > 90", false},
		"first child":  {hundredRows, "t", "ALTER TABLE spare INHERIT t", false},
		"second child": {"CREATE TABLE parent (x int);" + hundredRows + "ALTER TABLE t INHERIT parent;", "parent", "ALTER TABLE spare INHERIT parent", true},
		"partition":    {partitioned, "t", "ALTER TABLE t ATTACH PARTITION spare FOR VALUES FROM (200) TO (300)", true},
		"view":         {hundredRows + "CREATE VIEW v AS TABLE t;", "v", "DELETE FROM t", true},
		"materialized": {hundredRows + "CREATE MATERIALIZED VIEW v AS TABLE t; CREATE UNIQUE INDEX ON v (x);", "v", "DELETE FROM t; REFRESH MATERIALIZED VIEW CONCURRENTLY v", false},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, c.setup+spare)
			session := db.open(c.table)
			cheap, costly := sqltest.Freeze(t, session, "x", false), sqltest.Freeze(t, session, "x", true)
			if strings.HasPrefix(cheap, "(") == c.copied || strings.HasPrefix(costly, "(") {
				t.Errorf("froze as %s, and when costly as %s", cheap, costly)
			}
			sqltest.WantNumbers(t, session, totals(cheap), 100, 5050)
			db.exec(c.change)
			sqltest.WantNumbers(t, session, totals(cheap), 100, 5050)
			sqltest.WantNumbers(t, session, totals(costly), 100, 5050)
		})
	}
}

func TestTruncateWaitsForTheSession(t *testing.T) {
	db := newDatabase(t, hundredRows)
	for _, reader := range []*database{db, db.asRole("GRANT SELECT (x) ON t TO {role}")} {
		session := reader.open("t")
		err := db.admin.Exec(t.Context(), "SET LOCAL lock_timeout = '50ms'; TRUNCATE t").Close()
		sqltest.WantError(t, err, "lock timeout")
		session.Close()
	}
	db.exec("TRUNCATE t")
}

// A snapshot from before the reload would show an empty table.
func TestOpeningDuringAReload(t *testing.T) {
	db := newDatabase(t, hundredRows)
	loader := connectTo(t, db.url)
	loader.exec("BEGIN; TRUNCATE t; INSERT INTO t VALUES (1), (2)")
	var got string
	opened := make(chan error)
	go func() {
		session, err := Opener(db.url.String(), "t")(t.Context())
		if err == nil {
			err = session.Numbers(t.Context(), statement(totals(session.Table().Relation)), func(row []int64) { got = fmt.Sprint(row) })
			session.Close()
		}
		opened <- err
	}()
	sqltest.Eventually(t, "the session waits for its lock", func() bool { return db.sessions("wait_event_type = 'Lock'") == "1" })
	loader.exec("COMMIT")
	if err := <-opened; err != nil || got != "[2 3]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestChangesThatNoLockStopsAreErrors(t *testing.T) {
	for name, c := range map[string]struct{ change, want string }{
		"swapped schema": {"ALTER SCHEMA live RENAME TO old; ALTER SCHEMA staging RENAME TO live", "renamed"},
		"renamed label":  {"ALTER TYPE mood RENAME VALUE 'fine' TO 'poor'", "renamed"},
		"row security":   {"ALTER ROLE {role} NOBYPASSRLS", "permission denied"},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, `
				CREATE TYPE mood AS ENUM ('fine'); CREATE SCHEMA live; CREATE SCHEMA staging;
				CREATE TABLE live.t AS SELECT 1 AS x, 'fine'::mood; CREATE TABLE staging.t AS SELECT 2 AS x;
				ALTER TABLE live.t ENABLE ROW LEVEL SECURITY`).
				asRole("ALTER ROLE {role} BYPASSRLS; GRANT pg_read_all_data TO {role}")
			session := db.open("live.t")
			frozen := sqltest.Freeze(t, session, "x", false)
			sqltest.WantNumbers(t, session, totals(frozen), 1, 1)
			db.exec(strings.ReplaceAll(c.change, "{role}", db.url.User.Username()))
			sqltest.WantError(t, failure(t.Context(), session, totals(frozen)), c.want)
		})
	}
}

func TestRandomRowsAreFrozen(t *testing.T) {
	db := newDatabase(t, `
		CREATE TABLE t AS SELECT generate_series(1, 10000) AS x;
		CREATE VIEW v AS SELECT x FROM t WHERE random() < 0.5;
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY half ON t USING (random() < 0.5);
		CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE f (x int) SERVER files OPTIONS (program 'shuf -i 1-1000000 -n 1000')`).
		asRole("GRANT SELECT ON t, v, f TO {role}")
	for _, table := range []string{"t", "v", "f"} {
		session := db.open(table)
		query := totals(sqltest.Freeze(t, session, "x", false))
		sqltest.WantNumbers(t, session, query, sqltest.Numbers(t, session, query)...)
	}
}

func TestRolesThatCannotCopy(t *testing.T) {
	for reason, restriction := range map[string]string{
		"may not make temporary tables": "REVOKE TEMP ON DATABASE {database} FROM PUBLIC",
		"read-only":                     "ALTER ROLE {role} SET default_transaction_read_only = on",
	} {
		db := newDatabase(t, hundredRows+"CREATE VIEW v AS TABLE t").asRole("GRANT SELECT ON t, v TO {role};" + restriction)
		session := db.open("t")
		sqltest.WantNumbers(t, session, totals(sqltest.Freeze(t, session, "x", true)), 100, 5050)

		session = db.open("v")
		_, err := session.Freeze(t.Context(), "SELECT x FROM "+session.Table().Relation, false)
		sqltest.WantError(t, err, reason)
	}
}
