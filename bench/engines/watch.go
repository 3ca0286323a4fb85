//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
)

// A timedSession prints what each statement cost.
type timedSession struct {
	sql.Session
	tape   *privacytest.Tape // which knows the question that is being answered
	onPass func(int)
	passes int
	total  time.Duration
}

func (s *timedSession) time(what string, pass func() (rowsBack int)) {
	s.passes++
	if s.onPass != nil {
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
	s.time(cmp.Or(s.tape.LastQuestion(), "survey"), func() (back int) {
		err = s.Session.Numbers(ctx, statement, func(row []int64) { back++; each(row) })
		return back
	})
	return err
}
