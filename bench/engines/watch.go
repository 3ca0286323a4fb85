//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/moraine/moraine/internal/count"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// A timedSession prints what each statement cost.
type timedSession struct {
	sql.Session
	question string // that is being answered
	onPass   func(int)
	passes   int
	total    time.Duration
}

func (s *timedSession) time(what string, pass func() (rowsBack int)) {
	if s.passes++; s.onPass != nil {
		s.onPass(s.passes)
	}
	start := time.Now()
	back := pass()
	s.total += time.Since(start)
	fmt.Printf("%3d  %-32s %6.1f s %9d rows back\n", s.passes, what, time.Since(start).Seconds(), back)
}

func (s *timedSession) Freeze(ctx context.Context, query string, costly bool) (relation string, err error) {
	s.time("freeze", func() int {
		relation, err = s.Session.Freeze(ctx, query, costly)
		return 0
	})
	return relation, err
}

func (s *timedSession) Numbers(ctx context.Context, statement sql.Statement, each func([]int64)) (err error) {
	s.time(s.question, func() (back int) {
		err = s.Session.Numbers(ctx, statement, func(row []int64) { back++; each(row) })
		return back
	})
	return err
}

// A checked counter is an engine's, and fails if memory would answer otherwise.
type checked struct {
	count.Counter
	memory  count.Counter
	session *timedSession
	counts  int
}

func (c *checked) compare(question string, ask func(count.Counter) ([]int64, error)) ([]int64, error) {
	c.session.question = question
	got, err := ask(c.Counter)
	want, failure := ask(c.memory)
	if c.counts += len(got); err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("%s: the counts differ", question)
	}
	return got, errors.Join(err, failure)
}

func scope(tree *partition.Tree) string {
	if tree.NumAxes() == 1 {
		return "single columns"
	}
	return "the joint tree"
}

func (c *checked) Nodes(ctx context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error) {
	return c.compare("leaves of "+scope(tree), func(counter count.Counter) ([]int64, error) { return counter.Nodes(ctx, tree, nodes) })
}

func (c *checked) Crowded(ctx context.Context, tree *partition.Tree, nodes []partition.Node, depth, bias int64) ([]int64, error) {
	return c.compare("shape of "+scope(tree), func(counter count.Counter) ([]int64, error) { return counter.Crowded(ctx, tree, nodes, depth, bias) })
}

func (c *checked) Tables(ctx context.Context, grids []grid.Grid) (tables [][]int64, err error) {
	all, err := c.compare(fmt.Sprint(len(grids), " marginals"), func(counter count.Counter) ([]int64, error) {
		tables, err := counter.Tables(ctx, grids)
		return slices.Concat(tables...), err
	})
	for i := 0; i < len(grids) && err == nil; i++ {
		tables, all = append(tables, all[:grids[i].Cells()]), all[grids[i].Cells():]
	}
	return tables, err
}
