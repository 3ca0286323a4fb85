package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

func TestNames(t *testing.T) {
	const odd = `a"; DROP TABLE trips; --'\ $1 é`
	db := newDatabase(t, `
		CREATE SCHEMA "My Data";
		CREATE TABLE trips AS SELECT 1 AS x;
		CREATE TABLE "Trips" AS SELECT 2 AS x;
		CREATE TABLE "Fares" AS SELECT 3 AS x;
		CREATE TABLE "My Data"."Old trips" AS SELECT 4 AS x;
		CREATE TABLE "v1.2.3.4" AS SELECT 5 AS x;
		CREATE TABLE "absent.t" AS SELECT 6 AS x;
		CREATE TABLE `+quote(odd)+` AS SELECT 7 AS x, 8 AS `+quote(odd)+`;
		CREATE INDEX by_x ON trips (x)`)
	for name, want := range map[string]int64{
		"trips": 1, "Trips": 1, "PUBLIC.trips": 1, `"Trips"`: 2, "Fares": 3, "public.Fares": 3,
		`"My Data"."Old trips"`: 4, "My Data.Old trips": 4, "v1.2.3.4": 5, "absent.t": 6, odd: 7,
	} {
		session := db.open(name)
		sqltest.WantNumbers(t, session, "SELECT x::bigint FROM "+session.Table().Relation, want)
	}
	if got := db.open(odd).Table().Columns[1].Name; got != odd {
		t.Errorf("got the column %q", got)
	}
	db.with("search_path=%22My%20Data%22").open("Old trips")
	for _, name := range []string{"Old trips", "", "trips; SELECT 1", `"`, "a\x00b", "\xff", "1259"} {
		sqltest.WantError(t, db.tryOpen(name), "no table or view")
	}
	sqltest.WantError(t, db.tryOpen("by_x"), "neither a table nor a view")
}

func TestTypes(t *testing.T) {
	var definitions []string
	var want []sql.Type
	for kind, names := range map[sql.Type][]string{
		sql.Text:        {"text", "varchar(9)", "char(3)", "name", "citext", "mood", "uuid", "inet", "time", "interval", "json", "int4range"},
		sql.Binary:      {"bytea"},
		sql.Boolean:     {"boolean"},
		sql.Integer:     {"smallint", "integer", "bigint", "age", "adult_age"},
		sql.Decimal:     {"numeric", "numeric(9,2)"},
		sql.Float32:     {"real"},
		sql.Float64:     {"double precision"},
		sql.Date:        {"date"},
		sql.Timestamp:   {"timestamp", "timestamptz(3)"},
		sql.Unsupported: {`"char"`, "jsonb", "bit(3)", "integer[]", "text[]", "ages", "money", "point", "regclass", "public.date"},
	} {
		for _, name := range names {
			definitions, want = append(definitions, fmt.Sprintf("c%d %s", len(want), name)), append(want, kind)
		}
	}
	db := newDatabase(t, `
		CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('fine'); CREATE TYPE public.date AS (day int);
		CREATE DOMAIN age AS int; CREATE DOMAIN adult_age AS age; CREATE DOMAIN ages AS int[];
		CREATE TABLE t (dropped int, `+strings.Join(definitions, ", ")+`); ALTER TABLE t DROP dropped`)
	columns := db.open("t").Table().Columns
	if len(columns) != len(want) {
		t.Fatalf("got %d columns, want %d", len(columns), len(want))
	}
	for i, column := range columns {
		if column.Type != want[i] || column.TypeName == "" {
			t.Errorf("%s: got %+v, want type %d", definitions[i], column, want[i])
		}
	}
}

func TestGrants(t *testing.T) {
	db := newDatabase(t, hundredRows+"ALTER TABLE t ADD name text")
	sqltest.WantError(t, db.asRole("").tryOpen("t"), "permission denied")

	session := db.asRole("GRANT SELECT (x) ON t TO {role}").open("t")
	sqltest.WantNumbers(t, session, totals(sqltest.Freeze(t, session, "x", false)), 100, 5050)
	sqltest.WantError(t, failure(t.Context(), session, "SELECT count(name) FROM "+session.Table().Relation), "permission denied")
}
