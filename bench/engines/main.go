//go:build unix

// Engines measures each pass of a release in PostgreSQL and Spark, and checks every count against
// those in memory. If Spark has workers, it then kills one in the middle of a pass. It exits with 1
// if a count differs. See docs/measurements.md.
//
//	scripts/with-engines --workers 2 go run ./bench/engines -data FOLDER [-table NAME] [-duckdb PROGRAM] [-kill-only]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/moraine/moraine/internal/count"
	"github.com/moraine/moraine/internal/count/pushdown"
	"github.com/moraine/moraine/internal/method/marginals"
	"github.com/moraine/moraine/internal/method/tree"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/engine/postgres"
	"github.com/moraine/moraine/internal/sensitive/engine/spark"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/table/formats"
)

func main() {
	log.SetFlags(0)
	data := flag.String("data", "", "the `folder` with the table, as NAME.csv and NAME.schema.json")
	name := flag.String("table", "flights", "the table's `NAME`")
	duckdb := flag.String("duckdb", "duckdb", "DuckDB's command-line `program`, which writes the Parquet for Spark")
	killOnly := flag.Bool("kill-only", false, "run only the release in which a worker is killed")
	if flag.Parse(); *data == "" || os.Getenv("MORAINE_TEST_POSTGRES") == "" || os.Getenv("MORAINE_TEST_SPARK") == "" {
		log.Fatal("usage: scripts/with-engines --workers 2 go run ./bench/engines -data FOLDER")
	}
	if err := run(context.Background(), filepath.Join(*data, *name), *duckdb, *killOnly); err != nil {
		log.Fatal("engines: ", err)
	}
}

// A bench is a table, and its counts in memory.
type bench struct {
	schema *schema.Schema
	memory count.Counter
}

func run(ctx context.Context, stem, duckdb string, killOnly bool) error {
	text, err := os.ReadFile(stem + ".schema.json")
	if err != nil {
		return err
	}
	s, err := schema.Parse(text)
	if err != nil {
		return err
	}
	rows, _, err := formats.Input{Name: stem + ".csv"}.Read(ctx, s, false)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "moraine-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b, file, database := bench{rows.Schema, count.NewMemory(rows)}, filepath.Join(scratch, "table.parquet"), os.Getenv("MORAINE_TEST_POSTGRES")
	if err := errors.Join(toParquet(duckdb, stem+".csv", file), toPostgres(ctx, database, stem+".csv", rows.Schema)); err != nil {
		return err
	}
	inPostgres, inSpark := postgres.Opener(database, benchTable), spark.Opener(os.Getenv("MORAINE_TEST_SPARK"), file)
	fmt.Printf("%d rows of %d columns, at ε = 1\n", rows.Rows(), len(rows.Columns))
	for _, job := range []struct {
		title string
		open  sql.Opener
		fit   mechanism
	}{{"PostgreSQL, tree", inPostgres, fitTree}, {"PostgreSQL, marginals", inPostgres, fitMarginals}, {"Spark, marginals", inSpark, fitMarginals}, {"Spark, tree", inSpark, fitTree}} {
		if err == nil && !killOnly {
			err = b.release(ctx, job.title, job.open, job.fit, nil)
		}
	}
	workers := strings.Fields(os.Getenv("MORAINE_TEST_SPARK_WORKERS"))
	if err != nil || len(workers) < 2 {
		return err
	}
	return b.killingWorker(ctx, inSpark, workers[0])
}

// killingWorker kills a worker, with its executor, once both workers have tasks of the sixth statement.
func (b bench) killingWorker(ctx context.Context, open sql.Opener, id string) error {
	group, err := strconv.Atoi(id)
	if err != nil || group < 2 {
		return fmt.Errorf("%q is not a worker's id", id)
	}
	killed := make(chan error, 1)
	err = b.release(ctx, "Spark, tree, with a worker killed during pass 6", open, fitTree, func(pass int) {
		if pass == 6 {
			before := inSparkLog(taskStart)
			go func() {
				for inSparkLog(taskStart) < before+2 {
					time.Sleep(20 * time.Millisecond)
				}
				killed <- syscall.Kill(-group, syscall.SIGKILL)
			}()
		}
	})
	select {
	case failure := <-killed:
		return errors.Join(err, failure, reportLosses())
	default:
		return errors.Join(err, errors.New("the release ended before the worker was killed"))
	}
}

// Spark numbers a task's attempts after a point, from 0.
const taskStart, taskRetry = `Starting task`, `Starting task \d+\.[1-9]`

// inSparkLog counts a pattern in the driver's log, which is empty if it cannot be read.
func inSparkLog(pattern string) int {
	text, _ := os.ReadFile(filepath.Join(os.Getenv("MORAINE_TEST_LOGS"), "spark.log"))
	return len(regexp.MustCompile(pattern).FindAllIndex(text, -1))
}

// reportLosses shows that the kill took an executor, and work with it.
func reportLosses() error {
	executors, tasks := inSparkLog("Lost executor"), inSparkLog(taskRetry)
	if fmt.Printf("Spark's log: executors lost %d, tasks run again %d.\n", executors, tasks); executors == 0 || tasks == 0 {
		return errors.New("the worker was idle when it was killed")
	}
	return nil
}

type mechanism func(context.Context, count.Counter, *schema.Schema) error

var one, _ = privacy.ParseEpsilon("1")

func fitTree(ctx context.Context, counter count.Counter, s *schema.Schema) error {
	budget := privacy.Budget{Epsilon: one}
	_, err := tree.Profiled(ctx, curator.New(counter, curator.ExactNoise(), budget), s, budget)
	return err
}

func fitMarginals(ctx context.Context, counter count.Counter, s *schema.Schema) error {
	delta, _ := privacy.ParseDelta("1e-9")
	budget := privacy.BudgetFor(one, delta)
	_, _, err := marginals.Fit(ctx, curator.New(counter, curator.ExactNoise(), budget), s, budget, 0)
	return err
}

func (b bench) release(ctx context.Context, title string, open sql.Opener, fit mechanism, onPass func(int)) error {
	fmt.Printf("\n%s\n", title)
	session, err := open(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	timed := &timedSession{Session: session, question: "survey", onPass: onPass}
	binding, err := pushdown.Bind(timed, b.schema)
	if err != nil {
		return err
	}
	engine, _, err := pushdown.Read(ctx, timed, binding, pushdown.Cap{})
	if err != nil {
		return err
	}
	both := &checked{Counter: engine, memory: b.memory, session: timed}
	if err := fit(ctx, both, b.schema); err != nil {
		return err
	}
	fmt.Printf("%d statements in %.1f s. All %d counts equal those in memory.\n", timed.passes, timed.total.Seconds(), both.counts)
	return nil
}
