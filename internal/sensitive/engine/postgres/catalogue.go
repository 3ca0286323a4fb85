package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// A relation is a table or a view, as the catalogue knows it.
type relation struct {
	oid      string
	name     string // with its schema, quoted
	lockable bool   // by LOCK TABLE
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// resolve finds a table as psql would, and failing that by its exact spelling.
// It runs under the user's search_path, so it names the schema of all that it uses.
func (s *session) resolve(ctx context.Context, table string) (relation, error) {
	const query = `
		SELECT c.oid, n.nspname, c.relname, c.relkind
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid OPERATOR(pg_catalog.=) c.relnamespace
		WHERE c.oid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1)::pg_catalog.oid`
	spellings := []string{table, quote(table)}
	if schema, name, ok := strings.Cut(table, "."); ok {
		spellings = append(spellings, quote(schema)+"."+quote(name))
	}
	for _, spelling := range spellings {
		rows, err := s.ask(ctx, query, spelling)
		switch sqlState(err) {
		case "42601", "42602", "0A000", "22021": // not a name, when read this way
			continue
		}
		if err != nil {
			return relation{}, quoted(ctx, err)
		}
		if len(rows) == 0 {
			continue
		}
		oid, schema, name, kind := rows[0][0], rows[0][1], rows[0][2], rows[0][3]
		if !strings.Contains("rpvmf", kind) {
			return relation{}, fmt.Errorf("%q is neither a table nor a view", table)
		}
		return relation{oid: oid, name: quote(schema) + "." + quote(name), lockable: strings.Contains("rpv", kind)}, nil
	}
	return relation{}, message.WithRemedy(fmt.Errorf("the database has no table or view %q", sql.WithoutCredentials(table)),
		"Check the database in the address, and write schema.name for a table outside the search path.")
}

// columns lists the table's columns, with each domain taken for its base type.
func (s *session) columns(ctx context.Context) ([]sql.Column, error) {
	rows, err := s.ask(ctx, `
		WITH RECURSIVE typed AS (
			SELECT attnum, attname, format_type(atttypid, atttypmod) AS spelling, attcollation, atttypid AS type
			FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
			UNION ALL
			SELECT attnum, attname, spelling, attcollation, typbasetype FROM typed JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
		SELECT attname, spelling, CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname ELSE '' END, typcategory,
			CASE WHEN typname = 'citext' THEN 'caseless' WHEN attcollation IN (SELECT oid FROM pg_collation WHERE NOT collisdeterministic) THEN 'collated' ELSE '' END,
			has_column_privilege($1, attnum, 'SELECT')
		FROM typed JOIN pg_type t ON t.oid = type WHERE typtype <> 'd' ORDER BY attnum`, s.relation.oid)
	if err != nil {
		return nil, quoted(ctx, err)
	}
	columns := make([]sql.Column, len(rows))
	for i, row := range rows {
		columns[i] = sql.Column{Name: row[0], TypeName: row[1], Type: typeOf(row[2], row[3]), Caseless: row[4] == "caseless", Collated: row[4] == "collated", Denied: row[5] != "t"}
	}
	return columns, nil
}

// builtInTypes are the types that are known by their names.
var builtInTypes = map[string]sql.Type{
	"bool": sql.Boolean, "bytea": sql.Binary,
	"int2": sql.Integer, "int4": sql.Integer, "int8": sql.Integer,
	"numeric": sql.Decimal, "float4": sql.Float32, "float8": sql.Float64,
	"date": sql.Date, "timestamp": sql.Timestamp, "timestamptz": sql.Timestamp,
	"time": sql.Text, "timetz": sql.Text, "interval": sql.Text, "json": sql.Text, "xml": sql.Text,
	"uuid": sql.Text, "macaddr": sql.Text, "macaddr8": sql.Text, "oid": sql.Text,
	"char": sql.Unsupported, // the one-byte type, whose text before version 15 can be invalid
}

// typeOf classifies a type by its name, if it is built in, and by its category.
func typeOf(builtIn, category string) sql.Type {
	if known, ok := builtInTypes[builtIn]; ok {
		return known
	}
	switch category {
	case "S", "E", "I", "R": // strings, enums, network addresses, ranges
		return sql.Text
	}
	return sql.Unsupported // also jsonb and bit strings, whose text can be too long to make
}
