package postgres

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

func statement(text string) sql.Statement { return sql.Statement{Text: text} }

func TestLists(t *testing.T) {
	session := newDatabase(t, hundredRows).open("t")
	long := make([]int64, 16<<20)
	long[0], long[len(long)-1] = math.MinInt64, math.MaxInt64
	got := sqltest.Numbers(t, session, "SELECT $1[1], $1[cardinality($1)], cardinality($3)::bigint", long, []int64{7}, nil)
	if !slices.Equal(got, []int64{math.MinInt64, math.MaxInt64, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestResultsOfTheWrongShape(t *testing.T) {
	session := newDatabase(t, hundredRows).open("t")
	for _, text := range []string{"SELECT NULL::bigint", "SELECT 1", "SELECT 1::float8"} {
		sqltest.WantError(t, failure(t.Context(), session, text), "unexpected type")
	}
	for _, text := range []string{"SELECT NULL::text", "SELECT 1", "SELECT 'a', 'b'"} {
		sqltest.WantError(t, session.Texts(t.Context(), statement(text), func(string) {}), "unexpected type")
	}
}

func TestSettingsOverrideTheRole(t *testing.T) {
	session := newDatabase(t, hundredRows).asRole(`GRANT SELECT ON t TO {role};
		ALTER ROLE {role} SET DateStyle = 'German'; ALTER ROLE {role} SET extra_float_digits = -5;
		ALTER ROLE {role} SET standard_conforming_strings = off; ALTER ROLE {role} SET bytea_output = 'escape'`).open("t")
	var got []string
	err := session.Texts(t.Context(), statement(`SELECT unnest(ARRAY[
		to_timestamp(0)::text, (0.1::float8 + 0.2::float8)::text, '\n', 'a'::bytea::text, '', current_setting('work_mem')])`),
		func(text string) { got = append(got, text) })
	if want := []string{"1970-01-01 00:00:00+00", "0.30000000000000004", `\n`, `\x61`, "", "128MB"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestErrorsHoldNoCell(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t AS SELECT 'Ada Lovelace' AS name; CREATE VIEW v AS SELECT name::int AS x FROM t")
	_, err := db.open("v").Freeze(t.Context(), "SELECT x FROM public.v", false)
	sqltest.WantError(t, err, "22P02", "Lovelace")
	sqltest.WantError(t, failure(t.Context(), db.open("v"), totals("public.v")), "22P02", "Lovelace")
	sqltest.WantError(t, db.open("v").Texts(t.Context(), statement("SELECT x::text FROM public.v"), func(string) {}), "22P02", "Lovelace")
}

const endless = "SELECT count(*) FROM pg_sleep(3600)"

func TestTimeout(t *testing.T) {
	session := newDatabase(t, hundredRows).open("t")
	sqltest.Numbers(t, session, "SELECT count(set_config('statement_timeout', '50ms', true))")
	sqltest.WantError(t, failure(t.Context(), session, endless), "statement_timeout=0")
}

func TestStoppingEndsTheQuery(t *testing.T) {
	for _, way := range []string{"cancel", "cut"} {
		t.Run(way, func(t *testing.T) {
			db := newDatabase(t, hundredRows)
			listener, proxied := sqltest.Listen(t), *db
			cut := sqltest.Proxy(t, listener, db.url.Host)
			proxied.url.Host = listener.Addr().String()
			session := proxied.open("t")
			sqltest.Freeze(t, session, "x", true)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error)
			go func() { ended <- failure(ctx, session, endless) }()
			sqltest.Eventually(t, "the query runs", func() bool { return db.sessions("wait_event = 'PgSleep'") == "1" })
			if way == "cut" {
				cut()
				sqltest.WantError(t, <-ended, "connection to PostgreSQL was lost")
			} else {
				cancel()
				if err := <-ended; !errors.Is(err, context.Canceled) {
					t.Errorf("got %v, want a cancellation", err)
				}
				sqltest.Eventually(t, "the query ends", func() bool { return db.sessions("state = 'active'") == "0" })
				session.Close()
			}
			sqltest.Eventually(t, "the session ends", func() bool { return db.sessions("true") == "0" })
			// An uncommitted table is in no one else's catalogue, but its file would be there.
			const temporaryFiles = `SELECT count(*) FROM pg_database, pg_ls_dir('base/' || oid) AS file
				WHERE datname = current_database() AND file LIKE 't%' AND (pg_stat_file('base/' || oid || '/' || file, true)).size > 0`
			sqltest.Eventually(t, "the copy is gone", func() bool { return db.exec(temporaryFiles) == "0" })
		})
	}
}
