package marginals

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/junction"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/testkit/gridtest"
)

// A world is a domain small enough to list every possible row.
type world struct {
	ladders grid.Ladders
	codes   int
}

// cellsOf returns each possible row's cell in a scope, without using a projection.
func (w world) cellsOf(scope grid.Scope) (cells []int) {
	for row := range int(math.Pow(float64(w.codes), float64(len(w.ladders)))) {
		cell := 0
		for _, binning := range w.ladders.Grid(scope) {
			code := row / int(math.Pow(float64(w.codes), float64(binning.Column))) % w.codes
			cell = cell*binning.Size + int(binning.Of(uint64(code)))
		}
		cells = append(cells, cell)
	}
	return cells
}

func (w world) marginal(joint []float64, scope grid.Scope) []float64 {
	table := make([]float64, w.ladders.Cells(scope))
	for row, cell := range w.cellsOf(scope) {
		table[cell] += joint[row]
	}
	return table
}

// joint multiplies the model's factors out.
func (w world) joint(m *model) []float64 {
	joint := slices.Repeat([]float64{1}, len(w.cellsOf(nil)))
	for _, measured := range m.measurements {
		for row, cell := range w.cellsOf(measured.scope) {
			joint[row] *= measured.factor[cell]
		}
	}
	scaleTo(joint, m.rows)
	return joint
}

func distance(a, b []float64) (total float64) {
	for i := range a {
		total += math.Abs(a[i] - b[i])
	}
	return total
}

// randomModel observes noisy tables of a random truth, and returns their counts.
func randomModel(random *rand.Rand, w world, tables int) (*model, map[*measurement][]float64) {
	m := &model{bans: new(bans), ladders: w.ladders, rows: 1e5, deviation: 100}
	truth := make([]float64, len(w.cellsOf(nil)))
	for row := range truth {
		truth[row] = math.Exp(2 * random.NormFloat64())
	}
	scaleTo(truth, m.rows)
	scopes := gridtest.Singles(w.ladders)
	for range tables {
		scopes = append(scopes, gridtest.Scope(random, w.ladders, 3))
	}
	for _, scope := range scopes {
		counts := w.marginal(truth, scope)
		for cell := range counts {
			counts[cell] += m.deviation * random.NormFloat64()
		}
		m.observe(scope, curator.Table{Counts: counts, Variance: m.deviation * m.deviation})
	}
	observed := map[*measurement][]float64{}
	for _, measured := range m.measurements {
		observed[measured] = slices.Clone(measured.target)
	}
	for column := range w.ladders {
		m.profiles = append(m.profiles, measure.Uniform(gridtest.Domain(column, w.codes))...)
	}
	return m, observed
}

func TestTheJunctionTreeMatchesBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 40 {
		w := world{gridtest.Ladders(random, 5, 4), 4}
		m, _ := randomModel(random, w, trial%12)
		m.rebuild(m.scopes())
		m.sweep(t.Context(), 3)
		if trial%2 == 0 { // a rebuild must recover the same counts from the factors
			m.rebuild(m.scopes())
		}
		joint := w.joint(m)
		for _, c := range slices.Backward(m.cliques) {
			if c.Parent != junction.NoParent {
				c.pass(m.cliques[c.Parent], c.fromParent, c, c.fromChild)
			}
			got := slices.Clone(c.settled())
			if scaleTo(got, m.rows); distance(got, w.marginal(joint, c.Scope)) > 1e-5*m.rows {
				t.Fatalf("trial %d: clique %v holds %v, want %v", trial, c.Scope, got, w.marginal(joint, c.Scope))
			}
		}
	}
}

// The oracle is plain coordinate ascent on the full table, with no tree and no
// reconciling, run for much longer.
func TestTheFitReachesTheOptimum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 4 {
		w := world{gridtest.Ladders(random, 4, 3), 3}
		m, observed := randomModel(random, w, 6)
		m.rebuild(m.scopes())
		m.sweep(t.Context(), 300)

		want := slices.Repeat([]float64{m.rows / float64(len(w.cellsOf(nil)))}, len(w.cellsOf(nil)))
		cells := map[*measurement][]int{}
		for _, measured := range m.measurements {
			cells[measured] = w.cellsOf(measured.scope)
		}
		for range 30_000 {
			for _, measured := range m.measurements {
				target, steps := observed[measured], make([]float64, len(measured.target))
				for row, cell := range cells[measured] {
					steps[cell] += want[row]
				}
				for cell, count := range steps {
					step := max(-1, min((target[cell]-count)/(count+measured.slack), 1))
					target[cell], steps[cell] = target[cell]-measured.slack*step, math.Exp(step)
				}
				for row, cell := range cells[measured] {
					want[row] *= steps[cell]
				}
			}
		}
		if scaleTo(want, m.rows); distance(w.joint(m), want) > 1e-4*m.rows {
			t.Errorf("trial %d: the fit is %v rows from the optimum", trial, distance(w.joint(m), want))
		}
	}
}

// Both ways of drawing must be nearer the model than independent draws would be.
func TestDrawnRowsFollowTheModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 6 {
		w := world{gridtest.Ladders(random, 4, 5), 5}
		m, _ := randomModel(random, w, 2*trial)
		m.rebuild(m.scopes())
		m.sweep(t.Context(), 10)
		network, err := measure.NewNetwork(m.ladders, m.profiles, m.steps())
		if err != nil {
			t.Fatal(err)
		}
		for _, rows := range []int64{20_000, 400_000} {
			got, want := make([]float64, len(w.cellsOf(nil))), w.joint(m)
			floats.Scale(float64(rows)/m.rows, want)
			network.Sample(t.Context(), rows, 1, func(codes []uint64) error {
				for row := range slices.Chunk(codes, 4) {
					got[row[0]+5*row[1]+25*row[2]+125*row[3]]++
				}
				return nil
			})
			pair := grid.Scope{{Column: 0, Rung: w.ladders[0].Top()}, {Column: 3, Rung: w.ladders[3].Top()}}
			independent := func(table []float64) (total float64) {
				for _, count := range table {
					total += math.Sqrt(2 * count / math.Pi)
				}
				return total
			}
			if vector.Sum(got) != float64(rows) || distance(got, want) > 1.2*independent(want) ||
				distance(w.marginal(got, pair), w.marginal(want, pair)) > 0.5*independent(w.marginal(want, pair)) {
				t.Errorf("trial %d: %v of %d rows are off by %v, and %v in a pair", trial, vector.Sum(got), rows,
					distance(got, want)/independent(want), distance(w.marginal(got, pair), w.marginal(want, pair))/independent(w.marginal(want, pair)))
			}
		}
	}
}

func TestLargeTablesSumAsSmallOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ladders := gridtest.Ladders(random, 5, 11)
	scope := slices.Concat(gridtest.Singles(ladders)...)
	by, onto := ladders.Project(scope, scope[1:3]), ladders.Project(scope, grid.Scope{scope[4], scope[0]})
	counts, factor := make([]float64, ladders.Cells(scope)), make([]float64, by.Size)
	for _, values := range [][]float64{counts, factor} {
		for i := range values {
			values[i] = random.Float64()
		}
	}
	fused, plain := table{counts: slices.Clone(counts)}, table{counts: counts}
	got, want := make([]float64, onto.Size), make([]float64, onto.Size)
	fused.multiply(by, factor)
	fused.sum(onto, got)
	plain.multiply(by, factor)
	if grid.Sum(onto, plain.settled(), want); len(counts) < minSplitCells || distance(got, want) > 1e-6 || !slices.Equal(fused.counts, plain.counts) {
		t.Errorf("got %v, want %v", got, want)
	}
}
