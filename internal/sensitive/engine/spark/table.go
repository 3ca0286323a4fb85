package spark

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

const caseSensitive = "spark.sql.caseSensitive"

// nextView names the view of the table that is being opened.
func (s *session) nextView() string { return "moraine_table" + strings.Repeat("_", len(s.tables)) }

// arePaths refuses a mix, as paths and names need different settings.
func arePaths(tables []string) (bool, error) {
	first, err := isPath(tables[0])
	for _, table := range tables[1:] {
		if other, otherErr := isPath(table); otherErr != nil {
			return false, otherErr
		} else if other != first {
			return false, message.WithRemedy(errors.New("with Spark, linked tables must all be paths, or all be names in the catalogue"), "Register the files as tables.")
		}
	}
	return first, err
}

// isPath tells Parquet files from a name in the catalogue, and refuses other files.
func isPath(table string) (bool, error) {
	if table == "" {
		return false, errors.New("the table's name is empty")
	}
	name := strings.TrimRight(strings.ToLower(table), "/")
	for _, compression := range []string{".gz", ".zst", ".bz2"} {
		name = strings.TrimSuffix(name, compression)
	}
	switch extension := path.Ext(name); extension {
	case ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx":
		return false, message.WithRemedy(fmt.Errorf("with Spark, a path must lead to Parquet, not to a %s file", extension),
			"Register the file as a table in Spark, with its columns' types, and give that table's name.")
	case ".parquet":
		return true, nil
	}
	return strings.Contains(table, "/"), nil
}

// openFiles makes the view of a Parquet file or folder.
func (s *session) openFiles(ctx context.Context, location string) error {
	if err := s.configure(ctx, map[string]string{caseSensitive: "true"}); err != nil {
		return s.quoted(ctx, err)
	}
	if s.hasVersions(ctx, strings.TrimRight(location, "/")) {
		return message.WithRemedy(errors.New("the folder is in a Delta Lake, Hudi or Iceberg table, or holds one, whose files hold old and deleted rows too"),
			"Give the table's name in Spark's catalogue instead of its path.")
	}
	err := s.createView(ctx, s.nextView(), fields{"read": fields{"data_source": fields{"format": "parquet", "paths": []any{location}}}})
	switch class := errorClass(err); {
	case err == nil:
		return s.describe(ctx)
	case class == "PATH_NOT_FOUND":
		return message.WithRemedy(s.quoted(ctx, err), "The path is read by Spark, so give it in full, as the cluster sees it.")
	case strings.Contains(err.Error(), "PARQUET_TYPE_"):
		return message.WithRemedy(errors.New("the files have a type that Spark cannot read"), "Timestamps in nanoseconds are the usual cause: write them in microseconds.")
	case strings.Contains(err.Error(), "MERGE_"):
		return message.WithRemedy(errors.New("the files disagree on the type of a column"), "Rewrite them with one schema.")
	case strings.Contains(err.Error(), "CANNOT_READ_FILE_FOOTER"), strings.Contains(err.Error(), "Job aborted"):
		// The server's message may quote the file's last bytes.
		return message.WithRemedy(errors.New("a file at that path cannot be read, or is not Parquet"),
			"The server's log names it. Register files of another format as a table in Spark, and give that table's name.")
	}
	return s.quoted(ctx, err)
}

// hasVersions looks for a log of versions in a folder, just below it, and above it for as long as it
// is a partition. Reading all such files would count a person once for each version of their row.
func (s *session) hasVersions(ctx context.Context, folder string) bool {
	const logs = "_delta_log,.hoodie,metadata/*.metadata.json"
	patterns := []string{folder + "/{" + logs + ",*/" + strings.ReplaceAll(logs, ",", ",*/") + "}"}
	for {
		above, name := path.Split(folder)
		if above == "" || name != "data" && !strings.Contains(name, "=") {
			break
		}
		folder = strings.TrimRight(above, "/")
		patterns = append(patterns, folder+"/{"+logs+"}")
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return s.createView(ctx, "moraine_logs", fields{"read": fields{"data_source": fields{"format": "binaryFile", "paths": []any{pattern}}}}) == nil
	})
}

// openNamed makes the view of a table in the catalogue, named as in Spark's SQL or else
// spelled exactly.
func (s *session) openNamed(ctx context.Context, name string) error {
	// A catalogue may spell columns in another case than their files, and a case-sensitive
	// session would read those as NULL.
	if err := s.configure(ctx, map[string]string{caseSensitive: "false"}); err != nil {
		return s.quoted(ctx, err)
	}
	err := s.createView(ctx, s.nextView(), namedTable(name))
	if class := errorClass(err); strings.HasPrefix(class, "PARSE_") || class == "INVALID_IDENTIFIER" {
		exact := "`" + strings.NewReplacer("`", "``", ".", "`.`").Replace(name) + "`"
		err = s.createView(ctx, s.nextView(), namedTable(exact))
	}
	if errorClass(err) == "TABLE_OR_VIEW_NOT_FOUND" {
		return message.WithRemedy(fmt.Errorf("there is no table or view %q in Spark's catalogue", name),
			"Write database.name for a table in another database. A path needs a slash, or must end in .parquet.")
	}
	if err != nil {
		return s.quoted(ctx, err)
	}
	return s.describe(ctx)
}

func namedTable(name string) fields {
	return fields{"read": fields{"named_table": fields{"unparsed_identifier": name}}}
}

// describe reads the view's columns.
func (s *session) describe(ctx context.Context) error {
	response, err := s.call(ctx, "AnalyzePlan", fields{"schema": fields{"plan": fields{"root": namedTable(s.nextView())}}})
	if err != nil {
		return s.quoted(ctx, err)
	}
	table := sql.Table{Dialect: sql.Dialect{Engine: sql.Spark}, Relation: s.nextView()}
	columns := response.at("schema", "schema", "struct", "fields").List()
	for i := range columns.Len() {
		column := wireMessage{columns.Get(i).Message()}
		dataType, typeName := column.at("data_type").Message(), "unknown"
		if kind := dataType.WhichOneof(dataType.Descriptor().Oneofs().ByName("kind")); kind != nil {
			typeName = string(kind.Name())
		}
		collation := column.at("data_type", "string", "collation").String()
		table.Columns = append(table.Columns, sql.Column{Name: column.at("name").String(), Type: types[typeName], TypeName: typeName,
			Caseless: strings.Contains(collation, "_LCASE"), Collated: strings.Contains(collation, "_CI") || strings.Contains(collation, "_AI")})
	}
	s.tables = append(s.tables, table)
	return nil
}

// types are those that can be read, by Spark's names. Any other gives zero, which is sql.Unsupported.
var types = map[string]sql.Type{
	"string": sql.Text, "char": sql.Text, "var_char": sql.Text, "null": sql.Text, "time": sql.Text,
	"binary": sql.Binary, "boolean": sql.Boolean,
	"byte": sql.Integer, "short": sql.Integer, "integer": sql.Integer, "long": sql.Integer,
	"decimal": sql.Decimal, "float": sql.Float32, "double": sql.Float64,
	"date": sql.Date, "timestamp": sql.Timestamp, "timestamp_ntz": sql.Timestamp,
}
