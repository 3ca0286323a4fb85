package pushdown

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/read"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/testkit/enginetest"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

// Each has a number of codes at which the arithmetic of positions changes.
var bounds = [][2]int64{{7, 7}, {0, 2}, {-5, 4090}, {0, 1<<31 - 1}, {0, 1 << 31}, {1, 1<<32 + 12345}, {-1 << 62, 1<<62 - 1}, {-1 << 62, 1 << 62}, {-1 << 63, 1<<63 - 1}}

// clusters returns rows that share prefixes of every length, and so reach every word of a key.
func clusters(rows int) (columns []enginetest.Column) {
	random := rand.New(rand.NewPCG(5, 5))
	for j, b := range bounds {
		column, span := enginetest.Column{Name: fmt.Sprint("c", j)}, uint64(b[1]-b[0])
		centres := []uint64{0, span, span / 2, span/2 + 1, span / 3, random.Uint64() % max(span, 1)}
		for i := range rows {
			var value any
			if group := i % 24; group != j && random.IntN(50) > 0 {
				value = b[0] + int64(min(span, centres[group%len(centres)]^random.Uint64()>>(group/6*21+1)))
			}
			column.Values = append(column.Values, value)
		}
		columns = append(columns, column)
	}
	return columns
}

func bothCounters(t *testing.T, table enginetest.Table, nullable bool, places ...int) (*Counter, *count.Memory) {
	var spec schema.Spec
	for _, j := range places {
		spec.Columns = append(spec.Columns, codec.Spec{Name: fmt.Sprint("c", j), Type: codec.Integer, Min: fmt.Sprint(bounds[j][0]), Max: fmt.Sprint(bounds[j][1]), Nullable: nullable})
	}
	s, err := schema.New(spec)
	must(t, err)
	var inMemory *rows.Table
	err = read.File{Name: table.File}.Read(t.Context(), records.Request{Schema: s}, func(stream *records.Stream) (err error) {
		inMemory, _, err = rows.Read(t.Context(), stream, rows.Room{})
		return err
	})
	must(t, err)
	session := sqltest.Open(t, table.Open)
	binding, err := Bind(session, s)
	must(t, err)
	counter, _, err := Read(t.Context(), session, binding, Cap{})
	must(t, err)
	return counter, count.NewMemory(inMemory)
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// growAlike grows a tree as PrivTree would, with some empty cells split too, and compares every count.
func growAlike(t *testing.T, engine *Counter, memory *count.Memory, p *partition.Partition, bias int64) {
	t.Helper()
	random, tree := rand.New(rand.NewPCG(6, 6)), partition.NewTree(p)
	var all []partition.Node
	for depth := int64(0); len(all) < tree.Len(); depth++ {
		var level, splitting []partition.Node
		for len(all) < tree.Len() {
			level, all = append(level, partition.Node(len(all))), append(all, partition.Node(len(all)))
		}
		got, err := engine.Crowded(t.Context(), tree, level, depth, bias)
		must(t, err)
		if want, _ := memory.Crowded(t.Context(), tree, level, depth, bias); !slices.Equal(got, want) {
			t.Fatalf("at depth %d: got %v, want %v", depth, got, want)
		}
		for i, node := range level {
			if got[i] > count.Floor(depth, bias) || random.IntN(3) == 0 {
				splitting = append(splitting, node)
			}
		}
		tree.SplitEach(splitting)
	}
	got, err := engine.Nodes(t.Context(), tree, all)
	must(t, err)
	if want, _ := memory.Nodes(t.Context(), tree, all); !slices.Equal(got, want) {
		t.Errorf("the counts of a tree of %d nodes differ", len(all))
	}
}

func TestEnginesCountTreesAsMemoryDoes(t *testing.T) {
	enginetest.Each(t, clusters(30_000), func(t *testing.T, table enginetest.Table) {
		for i, places := range [][]int{{0, 1, 2, 3}, {4, 5}, {6, 7, 8}, {1, 8}} {
			engine, memory := bothCounters(t, table, i%2 == 0, places...)
			domains, last := engine.Schema.Domains(), len(places)-1
			growAlike(t, engine, memory, partition.New(domains), int64(1+2*i))
			growAlike(t, engine, memory, partition.Shifted(domains, []uint64{1<<64 - 1, 0x9e3779b97f4a7c15, 1 << 63, 12345}), 3)
			growAlike(t, engine, memory, partition.OfColumn(last, domains[last]), 40)
		}
	})
}

// With a bias of 1, the floor below the top cells is 12. So a cell of 13 rows is the least that is
// crowded, and here one is cut at every place.
func TestEnginesCountCellsThatAreBarelyCrowded(t *testing.T) {
	const rows, cellCodes = 13, 1 << (31 - topSteps)
	columns := []enginetest.Column{{Name: "c3"}}
	for left := range int64(rows + 1) {
		for row := range int64(rows) {
			columns[0].Values = append(columns[0].Values, left*cellCodes+cellCodes/2+row-left)
		}
	}
	enginetest.Each(t, columns, func(t *testing.T, table enginetest.Table) {
		engine, memory := bothCounters(t, table, false, 3)
		p := partition.New(engine.Schema.Domains())
		growAlike(t, engine, memory, p, 1)
		if table.Engine == sql.Postgres { // a pass for each level is slow in Spark
			engine.crowds = nil
			growAlike(t, engine, memory, p, 1000)
			growAlike(t, engine, memory, p, 1) // which those edges are too few for
		}
	})
}

// Past the edges that were fetched, each level takes a pass of its own.
func TestEnginesCountTreesPastTheirLimitOnEdges(t *testing.T) {
	random, columns := rand.New(rand.NewPCG(7, 7)), []enginetest.Column{{Name: "c3"}}
	for range 300_000 {
		columns[0].Values = append(columns[0].Values, random.Int64N(1<<28))
	}
	enginetest.Each(t, columns, func(t *testing.T, table enginetest.Table) {
		engine, memory := bothCounters(t, table, false, 3)
		engine.maxEdges = 100
		growAlike(t, engine, memory, partition.New(engine.Schema.Domains()), 2)
		if known := engine.crowds[0]; len(known.edges) > 100+1<<topSteps || known.horizon > 31 {
			t.Errorf("%d edges came back, up to step %d", len(known.edges), known.horizon)
		}
	})
}

func TestEnginesCountGridsAsMemoryDoes(t *testing.T) {
	enginetest.Each(t, clusters(5000), func(t *testing.T, table enginetest.Table) {
		engine, memory := bothCounters(t, table, true, 0, 2, 5, 8)
		random := rand.New(rand.NewPCG(8, 8))
		binning := func(j, pieces, size int) *grid.Binning {
			last := engine.Schema.Columns[j].Last()
			starts := []uint64{0, last, last / 2}
			for range pieces {
				starts = append(starts, min(last, last/2^random.Uint64()>>random.IntN(64)))
			}
			slices.Sort(starts)
			b := grid.Ranges(j, slices.Compact(starts))
			if size > 0 {
				b.Size = size
				for i := range b.Bins {
					b.Bins[i] = random.Int32N(int32(size))
				}
			}
			return b
		}
		shared := binning(3, 50, 0)
		grids := []grid.Grid{{grid.Ranges(0, []uint64{0})}, {binning(3, 40_000, 0)}, {shared, binning(1, 9, 3)}, {binning(0, 1, 0), binning(2, 20_000, 7), shared}}
		got, err := engine.Tables(t.Context(), grids)
		must(t, err)
		if want, _ := memory.Tables(t.Context(), grids); !slices.EqualFunc(got, want, slices.Equal) {
			t.Error("the tables differ")
		}
	})
}
