package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/message"
)

// settings make a statement mean the same on every server. They are local to the
// transaction, so that a connection pool does not pass them on. None takes the snapshot.
const settings = `
	SET LOCAL search_path = pg_catalog, pg_temp;
	SET LOCAL standard_conforming_strings = on;
	SET LOCAL extra_float_digits = 3;
	SET LOCAL TimeZone = 'UTC';
	SET LOCAL DateStyle = 'ISO';
	SET LOCAL IntervalStyle = 'postgres';
	SET LOCAL bytea_output = 'hex';
	SET LOCAL jit = off;
	SET LOCAL tcp_keepalives_idle = 60`

// raiseWorkMem keeps most groupings off the disk. It leaves a value that was chosen for
// this role or connection alone.
const raiseWorkMem = `
	SELECT set_config(name, '128MB', true) FROM pg_settings
	WHERE name = 'work_mem' AND setting::bigint < 128 * 1024 AND source IN ('default', 'configuration file')`

// begin starts the one transaction of the session, and locks the tables against TRUNCATE
// and ALTER, which no snapshot hides.
func (s *session) begin(ctx context.Context, relations []relation) error {
	script := "BEGIN ISOLATION LEVEL REPEATABLE READ;" + settings
	if s.table.Dialect.Bytewise {
		script += "; SET LOCAL client_encoding = 'SQL_ASCII'"
	}
	if err := s.run(ctx, script); err != nil {
		return quoted(ctx, err)
	}
	// Servers on Windows cannot watch for a vanished client.
	if err := s.attempt(ctx, "SET LOCAL client_connection_check_interval = '1s'", "22023"); err != nil {
		return err
	}
	// The lock comes before the snapshot, to which a table rewritten in between would look
	// empty. LOCK does not take every kind of table, or grants by column; the SELECT does.
	script = raiseWorkMem
	for _, r := range relations {
		script = "SELECT FROM " + r.name + " LIMIT 0;" + script
		if !r.lockable {
			continue
		}
		if err := s.attempt(ctx, "LOCK TABLE "+r.name+" IN ACCESS SHARE MODE", "42501"); err != nil {
			return err
		}
	}
	if err := s.run(ctx, script); err != nil {
		return withheld(ctx, err)
	}
	return nil
}

// attempt runs a statement, and carries on if it fails with the tolerated SQLSTATE.
func (s *session) attempt(ctx context.Context, statement, tolerated string) error {
	err := s.run(ctx, "SAVEPOINT attempt;"+statement+"; RELEASE attempt")
	if sqlState(err) == tolerated {
		err = s.run(ctx, "ROLLBACK TO attempt; RELEASE attempt")
	}
	if err != nil {
		return quoted(ctx, err)
	}
	return nil
}

// assess finds whether the snapshot alone fixes the table's rows, and whether a copy could.
func (s *session) assess(ctx context.Context, isLinked bool) error {
	rows, err := s.ask(ctx, `
		SELECT
			CASE
				WHEN relkind = 'v' THEN 'is a view'
				WHEN relkind = 'f' THEN 'is a foreign table'
				WHEN relkind = 'p' THEN 'is partitioned'
				WHEN EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) THEN 'has child tables'
				WHEN row_security_active(c.oid) THEN 'has row security'
				WHEN relam <> (SELECT oid FROM pg_am WHERE amname = 'heap') THEN 'is stored by an extension'
				ELSE ''
			END,
			CASE
				WHEN pg_is_in_recovery() THEN 'the server is a standby'
				WHEN current_setting('transaction_read_only')::boolean THEN 'the role''s transactions are read-only'
				WHEN NOT has_database_privilege(current_database(), 'TEMP') THEN 'the role may not make temporary tables'
				ELSE ''
			END
		FROM pg_class c
		WHERE oid = $1 AND oid = to_regclass($2) AND (relfilenode = 0 OR relfilenode = pg_relation_filenode(oid))`,
		s.relation.oid, s.relation.name)
	if err != nil {
		return quoted(ctx, err)
	}
	if len(rows) == 0 {
		return message.WithRemedy(errors.New("the table was replaced while it was being opened"), runAgain)
	}
	s.whyUnsteady, s.whyNoCopy = rows[0][0], rows[0][1]
	if isLinked {
		s.whyUnsteady = "is one of linked tables"
	}
	s.table.Relation = s.relation.name
	if s.whyUnsteady != "" {
		return nil
	}
	// The lock keeps out neither a new child table nor the loss of a right to bypass row
	// security. ONLY ignores the first, and the setting makes an error of the second.
	s.table.Relation = "ONLY " + s.relation.name
	if err := s.run(ctx, "SET LOCAL row_security = off"); err != nil {
		return quoted(ctx, err)
	}
	s.identity, err = s.identify(ctx)
	return err
}

// identify returns what the snapshot and the lock leave free to change: the table that
// the name leads to, since schemas can be swapped, and the labels of its enums. The
// snapshot shows the old row of a renamed label, but with a new xmax.
func (s *session) identify(ctx context.Context) ([]string, error) {
	rows, err := s.ask(ctx, `
		WITH RECURSIVE types AS (
			SELECT atttypid AS type FROM pg_attribute WHERE attrelid = $1
			UNION
			SELECT typbasetype FROM types JOIN pg_type t ON t.oid = type)
		SELECT to_regclass($2)::oid, string_agg(e.xmax::text, ' ' ORDER BY e.oid)
		FROM pg_enum e JOIN types ON enumtypid = type`, s.relation.oid, s.relation.name)
	if err != nil {
		return nil, withheld(ctx, err)
	}
	return rows[0], nil
}

// checkIdentity fails if a statement that has just read the table in place may have seen
// other cells than the ones before it.
func (s *session) checkIdentity(ctx context.Context) error {
	if !s.readsInPlace {
		return nil
	}
	now, err := s.identify(ctx)
	if err == nil && !slices.Equal(now, s.identity) {
		return message.WithRemedy(errors.New("the table's schema, or a label of one of its enums, was renamed between two passes"), runAgain)
	}
	return err
}

// Freeze relies on the snapshot where it can, and otherwise copies the rows.
func (s *session) Freeze(ctx context.Context, query string, costly bool) (string, error) {
	steady, canCopy := s.whyUnsteady == "", s.whyNoCopy == ""
	if steady && !(costly && canCopy) {
		s.readsInPlace = true
		return "(" + query + ")", nil
	}
	if !canCopy {
		return "", message.WithRemedy(
			fmt.Errorf("%s %s, so only a temporary copy would give every pass the same rows, but %s", s.relation.name, s.whyUnsteady, s.whyNoCopy),
			"Use a role with the TEMPORARY privilege on the primary. One plain table or materialized view needs none.")
	}
	s.copies++
	name := fmt.Sprintf("pg_temp.moraine_frozen_%d", s.copies)
	// There is no ANALYZE: statistics would hold cells, and scans of one table need none.
	if _, err := s.ask(ctx, "CREATE TEMP TABLE "+name+" ON COMMIT DROP AS "+query); err != nil {
		return "", withheld(ctx, err)
	}
	return name, s.checkIdentity(ctx)
}
