package spark

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

func TestIsPath(t *testing.T) {
	for table, want := range map[string]bool{
		"trips": false, "lake.taxi.trips": false, "trips.PARQUET": true, "/data/trips": true, "s3a://bucket/trips/": true,
	} {
		if got, err := isPath(table); got != want || err != nil {
			t.Errorf("%s: got %v, %v", table, got, err)
		}
	}
	for _, table := range []string{"trips.csv", "/data/trips.CSV.gz", "/data/trips.json/", "trips.jsonl"} {
		_, err := isPath(table)
		sqltest.WantError(t, err, "Register the file as a table")
	}
}

func TestOddPathAndColumns(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "it's `odd`; $x 100% é")
	write(t, connect(t), folder, "OVERWRITE", "SELECT 1L AS x, 2L AS X, 3L AS `a.b ``c``'; --é`")
	session := open(t, folder)
	var names []string
	for _, column := range session.Table().Columns {
		names = append(names, column.Name)
	}
	if !slices.Equal(names, []string{"x", "X", "a.b `c`'; --é"}) {
		t.Errorf("got the columns %q", names)
	}
	sqltest.WantNumbers(t, session, "SELECT * FROM "+sqltest.Freeze(t, session, "X, `a.b ``c``'; --é`", false), 2, 3)
}

func TestCatalogueNames(t *testing.T) {
	other := connect(t)
	database := newDatabase(t, other)
	// The catalogue says x, and the files say X.
	run(t, other, "CREATE TABLE trips (x BIGINT) USING parquet LOCATION '"+parquet(t, other, "SELECT id AS X FROM range(1, 101)")+"'")
	for _, name := range []string{database + ".Trips", "spark_catalog." + database + ".`trips`"} {
		session := open(t, name)
		sqltest.WantNumbers(t, session, totals(sqltest.Freeze(t, session, "x", false)), 100, 5050)
	}
	for _, name := range []string{"absent", "range(3)", database + ".trips; DROP TABLE trips", "a`b"} {
		sqltest.WantError(t, tryOpen(t, sqltest.Setting(t, sqltest.Spark), name), "no table or view")
	}
}

func TestPathsWithoutParquet(t *testing.T) {
	address, folder := sqltest.Setting(t, sqltest.Spark), t.TempDir()
	sqltest.WantError(t, tryOpen(t, address, folder+"/absent"), "as the cluster sees it")
	sqltest.WantError(t, tryOpen(t, address, folder), "UNABLE_TO_INFER_SCHEMA")
	if err := os.WriteFile(folder+"/people", []byte("name\nAda Lovelace\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	sqltest.WantError(t, tryOpen(t, address, folder), "is not Parquet", "Lovelace")

	other, mixed := connect(t), t.TempDir()
	write(t, other, mixed, "APPEND", "SELECT 1L AS x")
	write(t, other, mixed, "APPEND", "SELECT 'a' AS x")
	sqltest.WantError(t, tryOpen(t, address, mixed), "disagree on the type")
}

func TestTypes(t *testing.T) {
	var expressions []string
	var want []sql.Type
	for kind, values := range map[sql.Type][]string{
		sql.Text:        {"'a'", "'a' COLLATE UTF8_LCASE"},
		sql.Binary:      {"X'00'"},
		sql.Boolean:     {"true"},
		sql.Integer:     {"1Y", "1S", "1", "1L"},
		sql.Decimal:     {"1.5BD"},
		sql.Float32:     {"1F"},
		sql.Float64:     {"1D"},
		sql.Date:        {"DATE '2020-01-01'"},
		sql.Timestamp:   {"TIMESTAMP '2020-01-01'", "TIMESTAMP_NTZ '2020-01-01'"},
		sql.Unsupported: {"array(1)", "map(1, 2)", "struct(1)", "INTERVAL 1 DAY"},
	} {
		for _, value := range values {
			expressions, want = append(expressions, fmt.Sprintf("%s AS c%d", value, len(want))), append(want, kind)
		}
	}
	columns := open(t, parquet(t, connect(t), "SELECT "+strings.Join(expressions, ", "))).Table().Columns
	if len(columns) != len(want) {
		t.Fatalf("got %d columns, want %d", len(columns), len(want))
	}
	for i, column := range columns {
		if column.Type != want[i] || column.TypeName == "" {
			t.Errorf("%s: got %+v, want type %d", expressions[i], column, want[i])
		}
	}
}

func TestFolderOfPartitions(t *testing.T) {
	other, folder := connect(t), t.TempDir()
	write(t, other, folder+"/zip=007", "OVERWRITE", "SELECT 1L AS x")
	write(t, other, folder+"/zip=100", "OVERWRITE", "SELECT 2L AS x, 3L AS later")
	session := open(t, folder)
	sqltest.WantNumbers(t, session, "SELECT count_if(length(zip) = 3), sum(x), sum(later) FROM "+session.Table().Relation, 2, 3, 3)
}

func TestFoldersWithOldVersionsAreRefused(t *testing.T) {
	address, other := sqltest.Setting(t, sqltest.Spark), connect(t)
	for _, log := range []string{"_delta_log/00000000000000000000.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"} {
		folder := hundredRows(t, other)
		path := filepath.Join(folder, log)
		if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("{}"), 0o600)); err != nil {
			t.Fatal(err)
		}
		for _, place := range []string{folder, folder + "/", filepath.Dir(folder), folder + "/data/year=2026"} {
			sqltest.WantError(t, tryOpen(t, address, place), "old and deleted rows")
		}
	}
}

func TestCollationsAreSeen(t *testing.T) {
	columns := open(t, parquet(t, connect(t), "SELECT 'a' AS plain, 'a' COLLATE UTF8_LCASE AS caseless, 'a' COLLATE UNICODE_CI AS collated")).Table().Columns
	for _, column := range columns {
		if column.Caseless != (column.Name == "caseless") || column.Collated != (column.Name == "collated") {
			t.Errorf("got %+v", column)
		}
	}
}
