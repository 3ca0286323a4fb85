//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/moraine/moraine/bench/internal/must"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
)

const benchTable = "moraine_bench"

func toParquet(duckdb, from, to string) {
	quote := func(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }
	if output, err := exec.Command(duckdb, "-c", fmt.Sprintf("COPY (FROM read_csv(%s)) TO %s", quote(from), quote(to))).CombinedOutput(); err != nil {
		log.Panicf("%s: %v\n%s", duckdb, err, output)
	}
}

// toPostgres loads a file that has the schema's columns in their order, each in its natural type.
func toPostgres(ctx context.Context, address, from string, s *schema.Schema) {
	types := map[codec.Type]string{codec.Number: "double precision", codec.Integer: "bigint", codec.Category: "text", codec.Date: "date", codec.Datetime: "timestamp"}
	var columns []string
	for _, column := range s.Columns {
		columns = append(columns, pgx.Identifier{column.Name}.Sanitize()+" "+types[column.Type])
	}
	file := must.Get(os.Open(from))
	defer file.Close()
	conn := must.Get(pgx.Connect(ctx, address))
	defer conn.Close(ctx)
	must.Get(conn.Exec(ctx, fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (%s)", benchTable, strings.Join(columns, ", "))))
	must.Get(conn.PgConn().CopyFrom(ctx, file, "COPY "+benchTable+" FROM STDIN (FORMAT csv, HEADER)"))
	must.Get(conn.Exec(ctx, "VACUUM ANALYZE "+benchTable))
}
