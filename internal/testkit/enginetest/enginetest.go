// Package enginetest puts one table in a Parquet file and in each engine, so that tests can
// compare them. It is imported by tests only.
package enginetest

import (
	"context"
	"crypto/rand"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/parquet-go/parquet-go"

	"github.com/moraine/moraine/internal/sensitive/engine/postgres"
	"github.com/moraine/moraine/internal/sensitive/engine/spark"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

// A Column holds values of one of the types that describe knows, and nil for NULL.
type Column struct {
	Name   string
	Values []any
}

// These types tell apart what Go would not.
type (
	Millionths  int64 // a DECIMAL(18, 6)
	Days        int32 // a DATE, since 1970
	Micros      int64 // a TIMESTAMP without a zone
	ZonedMicros int64
)

// describe returns a value's types in Parquet and PostgreSQL, and the value for each.
func describe(value any) (node parquet.Node, typeName string, inFile, inDatabase any) {
	switch v := value.(type) {
	case bool:
		return parquet.Leaf(parquet.BooleanType), "boolean", v, v
	case []byte:
		return parquet.Leaf(parquet.ByteArrayType), "bytea", v, v
	case int32:
		return parquet.Int(32), "integer", v, v
	case int64:
		return parquet.Int(64), "bigint", v, v
	case float32:
		return parquet.Leaf(parquet.FloatType), "real", v, v
	case float64:
		return parquet.Leaf(parquet.DoubleType), "double precision", v, v
	case Millionths:
		return parquet.Decimal(6, 18, parquet.Int64Type), "numeric(18, 6)", int64(v), pgtype.Numeric{Int: big.NewInt(int64(v)), Exp: -6, Valid: true}
	case Days:
		return parquet.Date(), "date", int32(v), time.Unix(int64(v)*86400, 0).UTC()
	case Micros:
		return parquet.TimestampAdjusted(parquet.Microsecond, false), "timestamp", int64(v), time.UnixMicro(int64(v)).UTC()
	case ZonedMicros:
		return parquet.Timestamp(parquet.Microsecond), "timestamptz", int64(v), time.UnixMicro(int64(v))
	}
	return parquet.String(), "text", value, value
}

func (c Column) types() (node parquet.Node, typeName string) {
	for _, value := range c.Values {
		if value != nil {
			node, typeName, _, _ = describe(value)
			return node, typeName
		}
	}
	return parquet.String(), "text"
}

// A Table is a table as one engine has it, and the same as a Parquet file.
type Table struct {
	File          string
	Address, Name string
	Open          sql.Opener
	Engine        sql.Engine
}

// Each runs a test on every engine, or skips it if they are not running. The columns are in
// the order of their names.
func Each(t *testing.T, columns []Column, test func(t *testing.T, table Table)) {
	t.Run("PostgreSQL", func(t *testing.T) { test(t, InPostgres(t, "UTF8", columns)) })
	t.Run("Spark", func(t *testing.T) { test(t, InSpark(t, columns)) })
}

// InSpark writes the file that Spark reads.
func InSpark(t *testing.T, columns []Column) Table {
	address, file := sqltest.Setting(t, sqltest.Spark), writeParquet(t, columns)
	return Table{File: file, Address: address, Name: file, Open: spark.Opener(address, file), Engine: sql.Spark}
}

// InPostgres loads the table into a new database with the given encoding.
func InPostgres(t *testing.T, encoding string, columns []Column) Table {
	return load(t, newDatabase(t, encoding), `Odd "table"; --`, columns)
}

// EachLinked is Each for several tables, which in one engine have one address.
func EachLinked(t *testing.T, tables [][]Column, test func(t *testing.T, tables []Table)) {
	t.Run("PostgreSQL", func(t *testing.T) {
		address, loaded := newDatabase(t, "UTF8"), []Table(nil)
		for i, columns := range tables {
			loaded = append(loaded, load(t, address, "t"+strconv.Itoa(i), columns))
		}
		test(t, loaded)
	})
	t.Run("Spark", func(t *testing.T) {
		var written []Table
		for _, columns := range tables {
			written = append(written, InSpark(t, columns))
		}
		test(t, written)
	})
}

func newDatabase(t *testing.T, encoding string) *url.URL {
	server, database := sqltest.Setting(t, sqltest.Postgres), "test_"+strings.ToLower(rand.Text())
	admin := connect(t, server)
	must(t, exec(admin, "CREATE DATABASE "+database+" TEMPLATE template0 LOCALE 'C' ENCODING '"+encoding+"'"))
	t.Cleanup(func() { must(t, exec(admin, "DROP DATABASE "+database+" WITH (FORCE)")) })
	address, err := url.Parse(server)
	must(t, err)
	address.Path = database
	return address
}

func load(t *testing.T, address *url.URL, name string, columns []Column) Table {
	var names, definitions []string
	for _, column := range columns {
		_, typeName := column.types()
		names, definitions = append(names, column.Name), append(definitions, pgx.Identifier{column.Name}.Sanitize()+" "+typeName)
	}
	owner, quoted := connect(t, address.String()), pgx.Identifier{name}.Sanitize()
	must(t, exec(owner, "CREATE TABLE "+quoted+" ("+strings.Join(definitions, ", ")+")"))
	_, err := owner.CopyFrom(t.Context(), pgx.Identifier{name}, names, pgx.CopyFromSlice(len(columns[0].Values), func(i int) (row []any, _ error) {
		for _, column := range columns {
			_, _, _, value := describe(column.Values[i])
			row = append(row, value)
		}
		return row, nil
	}))
	must(t, err)
	open := postgres.Opener(address.String(), quoted)
	return Table{File: writeParquet(t, columns), Address: address.String(), Name: quoted, Open: open, Engine: sql.Postgres}
}

func connect(t *testing.T, address string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), address)
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func exec(conn *pgx.Conn, statement string) error {
	_, err := conn.Exec(context.Background(), statement)
	return err
}

func writeParquet(t *testing.T, columns []Column) string {
	root, rows := parquet.Group{}, make([]parquet.Row, len(columns[0].Values))
	for j, column := range columns {
		if j > 0 && column.Name <= columns[j-1].Name {
			t.Fatalf("the column %q is out of order", column.Name)
		}
		node, _ := column.types()
		root[column.Name] = parquet.Optional(node)
		for i, value := range column.Values {
			cell := parquet.NullValue().Level(0, 0, j)
			if _, _, stored, _ := describe(value); value != nil {
				cell = parquet.ValueOf(stored).Level(0, 1, j)
			}
			rows[i] = append(rows[i], cell)
		}
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "table.parquet"))
	must(t, err)
	writer := parquet.NewWriter(file, parquet.NewSchema("table", root))
	_, err = writer.WriteRows(rows)
	must(t, err)
	must(t, writer.Close())
	must(t, file.Close())
	return file.Name()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
