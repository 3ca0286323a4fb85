// Package spark connects to Spark through Spark Connect. Spark has no snapshots, so a
// session fixes its rows by copying them to the executors' disks.
package spark

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// replicas is how many executors hold each block of a frozen relation, so that one may be lost.
const replicas int32 = 2

type session struct {
	*client
	tables []sql.Table
	frozen int
}

// Opener returns the way to a table at an sc:// address. The table is a path to Parquet if
// it has a slash or ends in .parquet, and otherwise a name in the catalogue.
func Opener(address, table string) sql.Opener {
	return func(ctx context.Context, linked ...string) (sql.Session, error) {
		names := []string{table}
		if linked != nil {
			names = linked
		}
		endpoint, err := parseAddress(address)
		if err != nil {
			return nil, err
		}
		inFiles, err := arePaths(names)
		if err != nil {
			return nil, err
		}
		client, err := newClient(endpoint)
		if err != nil {
			return nil, connectionFailure(err)
		}
		s := &session{client: client}
		open := s.openNamed
		if inFiles {
			open = s.openFiles
		}
		err = s.prepare(ctx)
		for i := 0; i < len(names) && err == nil; i++ {
			err = open(ctx, names[i])
		}
		if err != nil {
			s.Close()
			return nil, err
		}
		return s, nil
	}
}

func (s *session) Table() sql.Table { return s.tables[0] }

func (s *session) Tables() []sql.Table { return s.tables }

// Freeze makes a local checkpoint, which forgets where its rows came from. A cached table
// would not do: Spark reads the source again when a block is lost or the files are rewritten.
func (s *session) Freeze(ctx context.Context, query string, _ bool) (string, error) {
	checkpoint := fields{
		"relation": sqlRelation(query), "local": true, "eager": true,
		"storage_level": fields{"use_disk": true, "replication": replicas},
	}
	var id string
	err := s.execute(ctx, fields{"command": fields{"checkpoint_command": checkpoint}}, func(response wireMessage) error {
		if response.has("checkpoint_command_result") {
			id = response.at("checkpoint_command_result", "relation", "relation_id").String()
		}
		return nil
	})
	if err != nil {
		return "", withheld(ctx, err)
	}
	if id == "" {
		return "", errors.New("the Spark server made no checkpoint")
	}
	s.frozen++
	name := fmt.Sprintf("moraine_frozen_%d", s.frozen)
	if err := s.createView(ctx, name, fields{"cached_remote_relation": fields{"relation_id": id}}); err != nil {
		return "", withheld(ctx, err)
	}
	return name, nil
}

func (s *session) Numbers(ctx context.Context, statement sql.Statement, each func(row []int64)) error {
	return stream(ctx, s.client, statement, func(columns []*array.Int64, rows int) error {
		row := make([]int64, len(columns))
		for i := range rows {
			for j, column := range columns {
				row[j] = column.Value(i)
			}
			each(row)
		}
		return nil
	})
}

func (s *session) Texts(ctx context.Context, statement sql.Statement, each func(text string)) error {
	return stream(ctx, s.client, statement, func(columns []*array.String, rows int) error {
		if len(columns) != 1 {
			return errShape
		}
		for i := range rows {
			// A text that is kept must not keep its whole batch.
			each(strings.Clone(columns[0].Value(i)))
		}
		return nil
	})
}

// stream uploads a statement's lists, runs it, and hands over its result in batches.
func stream[Column arrow.Array](ctx context.Context, c *client, statement sql.Statement, each func(columns []Column, rows int) error) error {
	for i, list := range statement.Lists {
		data, err := encodeList(list)
		if err != nil {
			return err
		}
		if err := c.createView(ctx, fmt.Sprintf("moraine_list_%d", i), fields{"local_relation": fields{"data": data}}); err != nil {
			return withheld(ctx, err)
		}
	}
	return withheld(ctx, c.execute(ctx, fields{"root": sqlRelation(statement.Text)}, func(response wireMessage) error {
		if !response.has("arrow_batch") {
			return nil
		}
		return decode(response.at("arrow_batch", "data").Bytes(), response.at("arrow_batch", "row_count").Int(), each)
	}))
}
