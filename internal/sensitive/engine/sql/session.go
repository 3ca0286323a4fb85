// Package sql builds statements for PostgreSQL and Spark, and says what a connection to
// either must do. It links no driver.
package sql

import (
	"context"
	"regexp"
)

// An Opener connects to an engine and finds its table there, or instead any linked ones that are named. It reads no row.
type Opener func(ctx context.Context, linked ...string) (Session, error)

// A Session is a connection to an engine, for one table or for linked ones. It is not safe for concurrent use.
//
// Once a statement touches rows, the engine's own words could quote a cell. So the errors
// of Freeze, Numbers and Texts carry the engine's error code and none of its message.
type Session interface {
	// Table describes the table, or the first of the Tables.
	Table() Table
	Tables() []Table
	// Freeze returns the name of a relation with the rows of a SELECT over the table, or
	// over an earlier frozen relation. Every later scan of it gives the same rows, or fails.
	// The SELECT must be deterministic but for the table itself. If it is costly, a copy is
	// preferred even where a snapshot would do.
	Freeze(ctx context.Context, query string, costly bool) (relation string, err error)
	// Numbers streams the result of a statement whose columns are BIGINT and never NULL.
	// The row is reused.
	Numbers(ctx context.Context, statement Statement, each func(row []int64)) error
	// Texts streams the result of a statement with one column of ASCII text, never NULL.
	Texts(ctx context.Context, statement Statement, each func(text string)) error
	// Close stops any statement, drops all that the session made, and disconnects.
	Close()
}

// A Statement is a SELECT, with the long lists of numbers that it refers to. Lists[i] is
// the parameter $(i+1) in PostgreSQL, a BIGINT[]. In Spark it is the view moraine_list_i,
// with one row of one column, items, an ARRAY<BIGINT>.
type Statement struct {
	Text  string
	Lists [][]int64
	// Width is the most columns in any of its layers.
	Width int
}

// A Table is what an engine's catalogue says of one. None of it comes from the rows.
type Table struct {
	Dialect Dialect
	// Relation is its quoted name, to follow FROM.
	Relation string
	Columns  []Column
}

// A Column is one of a table's columns.
type Column struct {
	Name string
	Type Type
	// TypeName is the engine's own, for messages.
	TypeName string
	// Caseless is set if the type calls texts equal that differ in case, and Collated if a
	// collation does so by rules of its own.
	Caseless, Collated bool
	// Denied is set if the session may not read the column.
	Denied bool
}

// A Type is how a column's cells are stored.
type Type uint8

const (
	Unsupported Type = iota // arrays, structs, maps and the like
	Text                    // or any type whose cast to text is its value: an enum, a UUID, a time of day
	Binary
	Boolean
	Integer // of up to 64 bits
	Decimal
	Float32
	Float64
	Date
	Timestamp // with or without a zone
)

// A Dialect is an engine's way to write SQL.
type Dialect struct {
	Engine Engine
	// Bytewise is set if the engine takes text for bytes, as a PostgreSQL database in
	// SQL_ASCII does. Otherwise text is Unicode.
	Bytewise bool
}

// An Engine is a program that runs SQL.
type Engine uint8

const (
	Postgres Engine = iota
	Spark
)

var credentials = regexp.MustCompile(`://\S*@`)

// WithoutCredentials removes the user and password from any URL in a text, such as s3a://key:secret@bucket.
func WithoutCredentials(text string) string { return credentials.ReplaceAllString(text, "://") }
