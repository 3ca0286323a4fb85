package count

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

var columnKinds = []string{
	"type: integer, min: 0, max: 0", "type: integer, min: 0, max: 0, nullable: true", "type: integer, min: 0, max: 110, nullable: true",
	"type: category, values: [a, b, c]", "type: category, values: [a, b, c, d], nullable: true", "type: number, min: -90, max: 90",
	"type: integer, min: -9223372036854775808, max: 9223372036854775807",
	"type: integer, min: -9223372036854775808, max: 9223372036854775807, nullable: true",
}

const pageRows = rows.PageRows

// randomTable has many ties and extremes, so that trees can go deep.
func randomTable(t *testing.T, random *rand.Rand, columns, size int) (*rows.Table, [][]uint64) {
	var specs []string
	for j := range columns {
		specs = append(specs, fmt.Sprintf("{name: c%d, %s}", j, columnKinds[random.IntN(len(columnKinds))]))
	}
	s, err := schema.Parse([]byte("columns: [" + strings.Join(specs, ",") + "]"))
	if err != nil {
		t.Fatal(err)
	}
	all := make([][]uint64, size)
	for i := range all {
		for j, column := range s.Columns {
			choices := []uint64{0, column.Top, column.Last(), random.Uint64N(max(1, column.Top))}
			if i > 0 {
				earlier := all[random.IntN(i)][j]
				choices = append(choices, all[0][j], all[0][j], earlier, min(earlier+1, column.Last()))
			}
			all[i] = append(all[i], choices[random.IntN(len(choices))])
		}
	}
	real := rows.New(s)
	if err := real.Append(slices.Concat(all...)); err != nil {
		t.Fatal(err)
	}
	return real, all
}

// The oracle compares every row with every leaf's bounds.
func TestNodesMatchAPlainCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 120 {
		rows, rounds := random.IntN(40), 300
		if trial == 0 {
			rows, rounds = pageRows+700, 6
		}
		real, all := randomTable(t, random, 1+random.IntN(6), rows)
		counter, domains := NewMemory(real), real.Schema.Domains()
		last := len(domains) - 1
		offsets := make([]uint64, len(domains))
		for j := range offsets {
			offsets[j] = random.Uint64() * uint64(trial%4)
		}
		for _, p := range []*partition.Partition{partition.New(domains), partition.Shifted(domains, offsets), partition.OfColumn(last, domains[last])} {
			tree := partition.NewTree(p)
			for range rounds {
				leaves := tree.Leaves()
				counts, _ := counter.Nodes(t.Context(), tree, leaves)
				var chosen []partition.Node
				for i, leaf := range leaves {
					if counts[i] > 1 || counts[i] == 1 && random.IntN(50) == 0 && tree.Len() < 2000 {
						chosen = append(chosen, leaf)
					}
				}
				tree.SplitEach(chosen)
			}
			tree.SplitEach(tree.Leaves()) // two levels at once, and empty cells too
			tree.VisitLeaves(func(at *partition.Cursor) {
				var want int64
			rows:
				for _, row := range all {
					for axis := range p.NumAxes() {
						if code, bounds := row[p.Axis(axis).Column], at.Range(axis); code < bounds.Low || code > bounds.High {
							continue rows
						}
					}
					want++
				}
				if got, _ := counter.Nodes(t.Context(), tree, []partition.Node{at.Node()}); got[0] != want {
					t.Fatalf("trial %d: node %d holds %d rows, want %d", trial, at.Node(), got[0], want)
				}
			})
		}
	}
}

func TestTablesMatchAPlainCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{0, 1, 700, rows.PageRows + stretchRows + 9} {
		real, all := randomTable(t, random, 6, rows)
		var binnings []*grid.Binning
		for j, column := range real.Schema.Columns {
			starts := slices.Compact(slices.Sorted(slices.Values([]uint64{0, column.Top / 3, column.Top, column.Last()})))
			binnings = append(binnings, &grid.Binning{Column: j, Size: 3, Starts: starts, Bins: []int32{2, 0, 2, 1}[:len(starts)]})
		}
		grids := []grid.Grid{binnings[:1], binnings[1:3], binnings[3:], binnings}
		got, err := NewMemory(real).Tables(t.Context(), grids)
		for i, g := range grids {
			want := make([]int64, g.Cells())
			for _, row := range all {
				cell := 0
				for _, binning := range g {
					piece := len(binning.Starts) - 1
					for binning.Starts[piece] > row[binning.Column] {
						piece--
					}
					cell = cell*binning.Size + int(binning.Bins[piece])
				}
				want[cell]++
			}
			if err != nil || !slices.Equal(got[i], want) {
				t.Fatalf("%d rows, grid %d: got %v, %v; want %v", rows, i, got, err, want)
			}
		}
	}
}

// Were these counted, they would fail on some tables and not on others.
func TestCellsThatMissSomeCodesAreRefused(t *testing.T) {
	real, _ := randomTable(t, rand.New(rand.NewPCG(1, 2)), 1, 0)
	_, nodesErr := NewMemory(real).Nodes(t.Context(), partition.NewTree(partition.OfColumn(0, codec.Domain{Top: 12345})), nil)
	_, tablesErr := NewMemory(real).Tables(t.Context(), []grid.Grid{{{Size: 1, Starts: []uint64{0, 1}, Bins: []int32{0, 1}}}})
	if nodesErr != ErrCells || tablesErr != ErrCells {
		t.Errorf("got %v and %v", nodesErr, tablesErr)
	}
}

func TestOccupancyMatchesAPlainCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		real, all := randomTable(t, random, 1+random.IntN(5), random.IntN(60))
		p, limit := partition.New(real.Schema.Domains()), random.Int64N(5)
		got, err := NewMemory(real).Occupancy(t.Context(), p, limit, p.NumSteps())
		keys := make([]string, len(all))
		for i := range p.NumSteps() {
			step, groups, want := p.Step(i), map[string]int64{}, int64(0)
			for k, row := range all {
				axis := p.Axis(int(step.Axis))
				position, present := axis.Position(row[step.Axis])
				keys[k] += fmt.Sprint(step.Bit == partition.Presence && !present || step.Bit != partition.Presence && position>>(63-step.Bit)&1 == 1)[:1]
				if groups[keys[k]]++; groups[keys[k]] <= limit {
					want++
				}
			}
			if err != nil || got[i] != want {
				t.Fatalf("after %d steps: got %v, %v; want %d", i+1, got, err, want)
			}
		}
	}
}

func TestSumsMatchRowByRow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	real, all := randomTable(t, random, 3, rows.PageRows+feature.StretchRows+77)
	shape := feature.NewRidges([]int{2, 0}, []feature.Ridge{{Direction: []float64{0.6, -0.8}, Low: -1, High: 1, Intervals: 9}})
	want, coordinates := make([]int64, shape.Scale().Size), make([]float64, 2*feature.BatchRows)
	for _, row := range all {
		for j, column := range shape.Columns() {
			coordinates[j*feature.BatchRows] = feature.Coordinate(row[column], real.Schema.Columns[column].Top)
		}
		shape.Add(want, coordinates, 1)
	}
	got, err := NewMemory(real).Sums(t.Context(), shape)
	if err != nil || !slices.EqualFunc(got, want, func(sum feature.Sum, want int64) bool { return sum == feature.SumOf(want) }) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
