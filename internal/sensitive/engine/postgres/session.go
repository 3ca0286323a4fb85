// Package postgres connects to PostgreSQL. A session is one REPEATABLE READ transaction
// that is never committed, so whatever it made goes when the connection does.
package postgres

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// The catalogue's ids of the types that cross the wire, and the protocol's code for binary.
const (
	bigintOID      = 20
	textOID        = 25
	varcharOID     = 1043
	bigintArrayOID = 1016
	binaryFormat   = 1
)

type session struct {
	conn *pgconn.PgConn
	// relation and table are of the first of the tables, and while those are being opened of each in turn.
	relation relation
	table    sql.Table
	tables   []sql.Table

	whyUnsteady  string   // why the snapshot alone does not fix the rows, or ""
	whyNoCopy    string   // why no temporary table can be made, or ""
	identity     []string // what identify returned at the start
	readsInPlace bool     // some frozen relation is a subquery over the table
	copies       int
}

// Opener returns the way to a table, named as psql would, at a postgres:// address.
func Opener(address, table string) sql.Opener {
	return func(ctx context.Context, linked ...string) (sql.Session, error) {
		conn, err := connect(ctx, address)
		if err != nil {
			return nil, err
		}
		s := &session{conn: conn}
		if err := s.open(ctx, table, linked); err != nil {
			s.Close()
			return nil, err
		}
		return s, nil
	}
}

func (s *session) open(ctx context.Context, table string, linked []string) (err error) {
	encoding := s.conn.ParameterStatus("server_encoding")
	if err := checkServer(s.conn.ParameterStatus("server_version"), encoding); err != nil {
		return err
	}
	s.table.Dialect = sql.Dialect{Engine: sql.Postgres, Bytewise: encoding == "SQL_ASCII"}
	names, relations := []string{table}, []relation(nil)
	if linked != nil {
		names = linked
	}
	for _, name := range names {
		found, err := s.resolve(ctx, name)
		if err != nil {
			return err
		}
		relations = append(relations, found)
	}
	if err := s.begin(ctx, relations); err != nil {
		return err
	}
	s.tables = make([]sql.Table, len(relations))
	for i := len(relations) - 1; i >= 0 && err == nil; i-- {
		s.relation = relations[i]
		err = s.assess(ctx, linked != nil)
		if err == nil {
			s.table.Columns, err = s.columns(ctx)
		}
		s.tables[i] = s.table
	}
	return err
}

func (s *session) Table() sql.Table { return s.table }

func (s *session) Tables() []sql.Table { return s.tables }

var errShape = errors.New("PostgreSQL returned a NULL, or a column of an unexpected type")

func (s *session) Numbers(ctx context.Context, statement sql.Statement, each func(row []int64)) error {
	var row []int64
	return s.stream(ctx, statement, func(fields []pgconn.FieldDescription, cells [][]byte) bool {
		row = row[:0]
		for i, cell := range cells {
			if fields[i].DataTypeOID != bigintOID || len(cell) != 8 {
				return false
			}
			row = append(row, int64(binary.BigEndian.Uint64(cell)))
		}
		each(row)
		return true
	})
}

func (s *session) Texts(ctx context.Context, statement sql.Statement, each func(text string)) error {
	return s.stream(ctx, statement, func(fields []pgconn.FieldDescription, cells [][]byte) bool {
		if len(cells) != 1 || cells[0] == nil || fields[0].DataTypeOID != textOID && fields[0].DataTypeOID != varcharOID {
			return false
		}
		each(string(cells[0]))
		return true
	})
}

// stream hands each row to accept, in binary, until it finds one of the wrong shape.
func (s *session) stream(ctx context.Context, statement sql.Statement, accept func([]pgconn.FieldDescription, [][]byte) bool) error {
	lists, types := make([][]byte, len(statement.Lists)), make([]uint32, len(statement.Lists))
	for i, list := range statement.Lists {
		lists[i], types[i] = encodeList(list), bigintArrayOID
	}
	allBinary := []int16{binaryFormat}
	result := s.conn.ExecParams(ctx, statement.Text, lists, types, allBinary, allBinary)
	wellShaped := true
	for wellShaped && result.NextRow() {
		wellShaped = accept(result.FieldDescriptions(), result.Values())
	}
	if _, err := result.Close(); err != nil {
		return withheld(ctx, err)
	}
	if !wellShaped {
		return errShape
	}
	return s.checkIdentity(ctx)
}

// encodeList returns the binary form of a BIGINT[] that counts from 1.
func encodeList(list []int64) []byte {
	const dimensions, hasNulls, firstIndex = 1, 0, 1
	data := make([]byte, 0, 20+12*len(list))
	for _, word := range []uint32{dimensions, hasNulls, bigintOID, uint32(len(list)), firstIndex} {
		data = binary.BigEndian.AppendUint32(data, word)
	}
	for _, item := range list {
		data = binary.BigEndian.AppendUint32(data, 8)
		data = binary.BigEndian.AppendUint64(data, uint64(item))
	}
	return data
}

// run executes statements for their effect. The error is the driver's.
func (s *session) run(ctx context.Context, script string) error {
	return s.conn.Exec(ctx, script).Close()
}

// ask returns the short result of one statement as text. The error is the driver's.
func (s *session) ask(ctx context.Context, query string, arguments ...string) ([][]string, error) {
	parameters := make([][]byte, len(arguments))
	for i, argument := range arguments {
		parameters[i] = []byte(argument)
	}
	result := s.conn.ExecParams(ctx, query, parameters, nil, nil, nil)
	var rows [][]string
	for result.NextRow() {
		var row []string
		for _, cell := range result.Values() {
			row = append(row, string(cell))
		}
		rows = append(rows, row)
	}
	_, err := result.Close()
	return rows, err
}

func (s *session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	// Disconnecting would roll back too, but only after Close has returned.
	_ = s.run(ctx, "ROLLBACK")
	_ = s.conn.Close(ctx)
	// On a broken connection the driver sends its cancel request in the background.
	select {
	case <-s.conn.CleanupDone():
	case <-ctx.Done():
	}
}
