package spark

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

func TestSameRowsWhileOthersWrite(t *testing.T) {
	other := connect(t)
	folder := hundredRows(t, other)
	session := open(t, folder)
	frozen := sqltest.Freeze(t, session, "x", false)
	for _, mode := range []string{"APPEND", "OVERWRITE"} {
		write(t, other, folder, mode, "SELECT 7L AS x")
		run(t, other, "REFRESH '"+folder+"'", "CLEAR CACHE")
		sqltest.WantNumbers(t, session, totals(frozen), 100, 5050)
	}
	again, err := session.Freeze(t.Context(), "SELECT 2 * x AS x FROM "+frozen, true)
	if err != nil {
		t.Fatal(err)
	}
	sqltest.WantNumbers(t, session, totals(again), 100, 10100)
	// The files that the session listed are gone, and that must not read as no rows.
	_, err = session.Freeze(t.Context(), "SELECT x FROM "+session.Table().Relation, false)
	sqltest.WantError(t, err, "changed before it was copied")
}

func TestRandomRowsAreFrozen(t *testing.T) {
	other := connect(t)
	database := newDatabase(t, other)
	// Spark's rand() would repeat itself, since its seed is fixed in the plan.
	run(t, other, "CREATE VIEW v AS SELECT bigint(double(reflect('java.lang.Math', 'random')) * 1e9) AS x FROM range(1000)")
	session := open(t, database+".v")
	query := totals(sqltest.Freeze(t, session, "x", false))
	sqltest.WantNumbers(t, session, query, sqltest.Numbers(t, session, query)...)
}

func TestEmptyTable(t *testing.T) {
	session := open(t, parquet(t, connect(t), hundred+" WHERE false"))
	frozen := sqltest.Freeze(t, session, "x", false)
	sqltest.WantNumbers(t, session, "SELECT count(*) FROM "+frozen, 0)
	sqltest.WantNumbers(t, session, "SELECT x FROM "+frozen)
}

func TestStatements(t *testing.T) {
	session := open(t, hundredRows(t, connect(t)))
	t.Run("lists", func(t *testing.T) {
		for _, length := range []int{8 << 20, 101} {
			list := make([]int64, length)
			list[1], list[100] = math.MinInt64, math.MaxInt64
			got := sqltest.Numbers(t, session, `
				SELECT min(item), max(item), bigint((SELECT size(items) FROM moraine_list_0)), bigint((SELECT size(items) FROM moraine_list_1))
				FROM (SELECT (SELECT items FROM moraine_list_0)[int(x)] AS item FROM `+session.Table().Relation+")", list, nil)
			if !slices.Equal(got, []int64{math.MinInt64, math.MaxInt64, int64(length), 0}) {
				t.Errorf("got %v", got)
			}
		}
	})
	t.Run("large result", func(t *testing.T) {
		const rows = 1_000_000
		if got := sqltest.Numbers(t, session, "SELECT id, -id FROM range(0, 1000000, 1, 1)"); len(got) != 2*rows || got[2*rows-1] != 1-rows {
			t.Errorf("got %d numbers", len(got))
		}
	})
	t.Run("longer than one stream", func(t *testing.T) {
		const slow = "SELECT id FROM range(0, 4, 1, 4) WHERE reflect('java.lang.Thread', 'sleep', 2500 + id) IS NOT NULL"
		sqltest.WantNumbers(t, session, slow, 0, 1, 2, 3)
	})
	t.Run("settings", func(t *testing.T) {
		var got []string
		err := session.Texts(t.Context(),
			sql.Statement{Text: `SELECT explode(array(string(timestamp_seconds(0)), '${spark.master}', '\\', '', string(int('x') IS NULL)))`},
			func(text string) { got = append(got, text) })
		if want := []string{"1970-01-01 00:00:00", "${spark.master}", `\`, "", "true"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	})
	t.Run("wrong shape", func(t *testing.T) {
		for _, text := range []string{"SELECT bigint(NULL)", "SELECT 1", "SELECT 1D"} {
			sqltest.WantError(t, failure(t.Context(), session, text), "unexpected type")
		}
	})
}

func TestErrorsHoldNoCell(t *testing.T) {
	other := connect(t)
	database := newDatabase(t, other)
	run(t, other, "CREATE TABLE t USING parquet AS SELECT 'Ada Lovelace' AS name", "CREATE VIEW v AS SELECT CAST(name AS BIGINT) AS x FROM t")
	session := open(t, database+".v")
	_, err := session.Freeze(t.Context(), "SELECT x FROM "+session.Table().Relation, false)
	sqltest.WantError(t, err, "CAST_INVALID_INPUT", "Lovelace")
	sqltest.WantError(t, failure(t.Context(), session, totals(session.Table().Relation)), "CAST_INVALID_INPUT", "Lovelace")
}

const (
	taskStarted = "TaskSetManager: Starting task"
	taskKilled  = "TaskSetManager: Lost task .*TaskKilled"
)

// logged counts the lines of the server's log that match a pattern.
func logged(t *testing.T, pattern string) int {
	log, err := os.ReadFile(filepath.Join(sqltest.Setting(t, sqltest.Logs), "spark.log"))
	if err != nil {
		t.Fatal(err)
	}
	return len(regexp.MustCompile(pattern).FindAllIndex(log, -1))
}

func TestStoppingEndsTheJob(t *testing.T) {
	const endless = "SELECT id FROM range(0, 1000000000000000, 1, 1) WHERE xxhash64(id) = 0"
	folder := hundredRows(t, connect(t))
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = time.Second
	for _, way := range []string{"cancel", "cut", "release"} {
		for name, work := range map[string]func(context.Context, sql.Session) error{
			"query": func(ctx context.Context, s sql.Session) error { return failure(ctx, s, endless) },
			"freeze": func(ctx context.Context, s sql.Session) error {
				_, err := s.Freeze(ctx, endless, false)
				return err
			},
		} {
			t.Run(way+" "+name, func(t *testing.T) {
				listener := sqltest.Listen(t)
				cut := sqltest.Proxy(t, listener, hostPort(t))
				s := sqltest.Open(t, Opener("sc://"+listener.Addr().String(), folder))
				// The same session, reached without the proxy.
				twin := connect(t)
				twin.id, twin.serverID = s.(*session).id, s.(*session).serverID

				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				started, killed := logged(t, taskStarted), logged(t, taskKilled)
				ended := make(chan error)
				go func() { ended <- work(ctx, s) }()
				sqltest.Eventually(t, "the job runs", func() bool { return logged(t, taskStarted) > started })
				switch way {
				case "cancel":
					cancel()
					if err := <-ended; !errors.Is(err, context.Canceled) {
						t.Errorf("got %v, want a cancellation", err)
					}
				case "cut":
					cut()
					sqltest.WantError(t, <-ended, "connection to Spark was lost")
				case "release":
					twin.Close()
					sqltest.WantError(t, <-ended, "Run the command again")
				}
				sqltest.Eventually(t, "the task is killed", func() bool { return logged(t, taskKilled) > killed })
			})
		}
	}
}

func TestCloseReleasesTheSession(t *testing.T) {
	twin := connect(t)
	s := open(t, hundredRows(t, connect(t)))
	frozen := sqltest.Freeze(t, s, "x", false)
	twin.id, twin.serverID = s.(*session).id, s.(*session).serverID
	sqltest.WantNumbers(t, &session{client: twin}, totals(frozen), 100, 5050)
	s.Close()
	sqltest.WantError(t, failure(t.Context(), &session{client: twin}, totals(frozen)), "INVALID_HANDLE.SESSION_CLOSED")
}

// A resettingListener keeps the last connection, so that a test can break it.
type resettingListener struct {
	net.Listener
	last atomic.Pointer[net.Conn]
}

func (l *resettingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	l.last.Store(&conn)
	return conn, err
}

func TestAResetConnectionLosesNoRow(t *testing.T) {
	listener := &resettingListener{Listener: sqltest.Listen(t)}
	sqltest.Proxy(t, listener, hostPort(t))
	cut := func() { (*listener.last.Load()).Close() }
	s := sqltest.Open(t, Opener("sc://"+listener.Addr().String(), hundredRows(t, connect(t))))
	const rows = 6_000_000 // more than the buffers on the way hold
	var count, sum int64
	err := s.Numbers(t.Context(), sql.Statement{Text: fmt.Sprintf("SELECT id FROM range(0, %d, 1, 8)", rows)}, func(row []int64) {
		if count, sum = count+1, sum+row[0]; count == 1 {
			cut()
		}
	})
	if err != nil || count != rows || sum != rows*(rows-1)/2 {
		t.Errorf("got %d rows that add up to %d: %v", count, sum, err)
	}
	cut()
	sqltest.WantNumbers(t, s, totals(s.Table().Relation), 100, 5050)
}

func TestTimesAreReadWhateverTheServersTimestampType(t *testing.T) {
	s := open(t, parquet(t, connect(t), "SELECT TIMESTAMP_NTZ '1970-01-01 00:00:07' AS x"))
	if err := s.(*session).configure(t.Context(), map[string]string{"spark.sql.timestampType": "TIMESTAMP_NTZ"}); err != nil {
		t.Fatal(err)
	}
	b := &sql.Builder{Dialect: s.Table().Dialect}
	sqltest.WantNumbers(t, s, b.Select(sql.Named(s.Table().Relation), "SELECT $1 FROM {rows}", b.Micros(b.Column("x"), sql.Timestamp)).Text, 7_000_000)
}
