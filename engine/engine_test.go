package engine_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/engine/postgres"
	"github.com/moraine/moraine/engine/spark"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/enginetest"
)

func Example() {
	schema, err := moraine.LoadSchema("trips.yaml")
	if err != nil {
		return
	}
	source := postgres.Table(os.Getenv("DATABASE"), "trips") // or spark.Table("sc://localhost:15002", "/data/trips.parquet")
	moraine.Synthesize(context.Background(), source, moraine.Outputs{Rows: moraine.ToFile("synthetic.parquet")}, moraine.Options{Schema: schema, Epsilon: "1"})
}

func eachSource(t *testing.T, test func(t *testing.T, source moraine.Source, options moraine.Options, folder string)) {
	ages := enginetest.Column{Name: "age"}
	for i := range 5000 {
		ages.Values = append(ages.Values, int32(40+i%3))
	}
	schema, _ := moraine.ParseSchema([]byte("columns: [{name: Age, type: integer, min: 0, max: 100000}]"))
	enginetest.Each(t, []enginetest.Column{ages}, func(t *testing.T, table enginetest.Table) {
		source := postgres.Table(table.Address, table.Name)
		if table.Engine == sql.Spark {
			source = spark.Table(table.Address, table.Name)
		}
		test(t, source, moraine.Options{Schema: schema, Epsilon: "100"}, t.TempDir())
	})
}

// At this ε, noise of a hundred rows is out of the question.
func TestEnginesWriteATableAndARelease(t *testing.T) {
	eachSource(t, func(t *testing.T, source moraine.Source, options moraine.Options, folder string) {
		path := filepath.Join(folder, "out.csv")
		result, err := moraine.Synthesize(t.Context(), source, moraine.Outputs{Rows: moraine.ToFile(path)}, options)
		if err != nil {
			t.Fatal(err)
		}
		rows, _ := os.ReadFile(path)
		if got := strings.Count(string(rows), "\n41"); !strings.HasPrefix(string(rows), "age\n") || got < 1567 || got > 1767 {
			t.Errorf("%d rows of 41 in %.40q", got, rows)
		}
		if release, err := os.ReadFile(result.ReleasePath); err != nil || strings.Contains(string(release), "127.0.0.1") {
			t.Errorf("the release names the server, or: %v", err)
		}
	})
}

func TestEnginesLeaveNoOutputWhenInterrupted(t *testing.T) {
	eachSource(t, func(t *testing.T, source moraine.Source, options moraine.Options, folder string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		options.Progress = func(p moraine.Progress) {
			if p.Stage == moraine.Fitting && p.Done > 0 {
				cancel()
			}
		}
		_, err := moraine.Synthesize(ctx, source, moraine.Outputs{Rows: moraine.ToFile(filepath.Join(folder, "out.csv"))}, options)
		if left, _ := os.ReadDir(folder); !errors.Is(err, context.Canceled) || len(left) > 0 {
			t.Errorf("%v, leaving %v", err, left)
		}
	})
}

func TestOnlyAnEnginesOwnPackageLinksItsDriver(t *testing.T) {
	for name, want := range map[string][2]bool{"..": {false, false}, "./postgres": {true, false}, "./spark": {false, true}} {
		linked, err := exec.Command("go", "list", "-deps", name).Output()
		if got := [2]bool{strings.Contains(string(linked), "jackc/pgx"), strings.Contains(string(linked), "grpc")}; err != nil || got != want {
			t.Errorf("%s links pgx and gRPC: %v, %v", name, got, err)
		}
	}
}
