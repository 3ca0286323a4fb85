//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
)

const benchTable = "moraine_bench"

func toParquet(duckdb, from, to string) error {
	quote := func(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }
	if output, err := exec.Command(duckdb, "-c", fmt.Sprintf("COPY (FROM read_csv(%s)) TO %s", quote(from), quote(to))).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", duckdb, err, output)
	}
	return nil
}

// toPostgres loads a file that has the schema's columns in their order, each in its natural type.
func toPostgres(ctx context.Context, address, from string, s *schema.Schema) error {
	types := map[codec.Type]string{codec.Number: "double precision", codec.Integer: "bigint", codec.Category: "text", codec.Date: "date", codec.Datetime: "timestamp"}
	var columns []string
	for _, column := range s.Columns {
		columns = append(columns, pgx.Identifier{column.Name}.Sanitize()+" "+types[column.Type])
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (%s)", benchTable, strings.Join(columns, ", ")))
	if err == nil {
		_, err = conn.PgConn().CopyFrom(ctx, file, "COPY "+benchTable+" FROM STDIN (FORMAT csv, HEADER)")
	}
	if err == nil {
		_, err = conn.Exec(ctx, "VACUUM ANALYZE "+benchTable)
	}
	return err
}
