package moraine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/moraine/moraine/internal/method"
)

// places returns points in towns of many sizes, along a road, and spread thinly over the rest.
func places(t *testing.T) (*Schema, [][]string) {
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([][]string, 3000)
	for i := range rows {
		x, y := random.Float64(), random.Float64()
		if town := float64(i % 10); town < 7 {
			spread := 0.002 * (1 + town*town/4)
			x, y = 0.5+0.4*math.Cos(town)+spread*random.NormFloat64(), 0.5+0.3*math.Sin(2*town)+spread*random.NormFloat64()
		} else if town < 9 {
			y = 0.2 + 0.6*x*x
		}
		rows[i] = []string{fmt.Sprintf("%.5f", x), fmt.Sprintf("%.5f", y)}
	}
	return mustSchema(t, "{name: x, type: number, min: 0, max: 1}", "{name: y, type: number, min: 0, max: 1}"), rows
}

// answers returns a survey's answers, of which each leans on the one before.
func answers(t *testing.T) (*Schema, [][]string) {
	const questions, choices = 6, 8
	var columns []string
	for j := range questions {
		columns = append(columns, fmt.Sprintf("{name: q%d, type: integer, min: 0, max: %d}", j, choices-1))
	}
	random := rand.New(rand.NewPCG(2, 2))
	rows := make([][]string, 10_000)
	for i := range rows {
		answer := random.IntN(choices)
		for range questions {
			answer = (3*answer + int(random.ExpFloat64())) % choices
			rows[i] = append(rows[i], fmt.Sprint(answer))
		}
	}
	return mustSchema(t, columns...), rows
}

// pairError returns the mean total variation of the tables of two columns.
func pairError(real, synthetic [][]string) (mean float64) {
	type cell struct {
		first, second int
		a, b          string
	}
	gaps, columns := map[cell]float64{}, len(real[0])
	for sign, rows := range map[float64][][]string{1: real, -1: synthetic} {
		for _, row := range rows {
			for first := range columns {
				for second := range first {
					gaps[cell{first, second, row[first], row[second]}] += sign / float64(len(rows))
				}
			}
		}
	}
	for _, gap := range gaps {
		mean += math.Abs(gap) / float64(columns*(columns-1))
	}
	return mean
}

// An errorCeiling is the most that a method's mean error may be over some runs, at ε = 1.
type errorCeiling struct {
	options Options
	table   func(*testing.T) (*Schema, [][]string)
	runs    int
	most    float64
}

// Each ceiling is at most 1.55 times the mean of 200 runs, and at least eight deviations of the
// tested mean above it. So chance does not reach it, and a doubled error does.
var errorCeilings = map[string]errorCeiling{
	"tree":             {Options{Method: Tree}, places, 20, 0.0076},
	"tree, wide":       {Options{Method: Tree}, answers, 5, 0.295},
	"privtree":         {Options{Method: PrivTree}, places, 12, 0.008},
	"pmm":              {Options{Method: PMM}, places, 20, 0.0202},
	"pruned-pmm":       {Options{Method: PrunedPMM}, places, 8, 0.015},
	"marginals":        {Options{Method: Marginals}, answers, 4, 0.062},
	"marginals with δ": {Options{Method: Marginals, Delta: "1e-9"}, answers, 4, 0.057},
	"moments":          {Options{Method: Moments, Delta: "1e-9", Target: Distance{Name: Laplace}}, places, 6, 0.0095},
}

// meanError is the sliced W1 for two columns, and otherwise the error of the pairs of columns.
func (c errorCeiling) meanError(t *testing.T, epsilon Epsilon, runs int) (mean float64) {
	if testing.Short() {
		t.Skip("fits many models")
	}
	t.Parallel()
	schema, real := c.table(t)
	c.options.Schema, c.options.Epsilon = schema, epsilon
	for range runs {
		rows := synthetic(t, FromRows(schema.Columns(), real), c.options)
		if len(schema.Columns()) == 2 {
			mean += distanceBetween(t, Distance{Name: Sliced}, real, rows) / float64(runs)
		} else {
			mean += pairError(real, rows) / float64(runs)
		}
	}
	t.Logf("the error at ε = %s is %.4g, and the ceiling %v", epsilon, mean, c.most)
	return mean
}

func TestEveryMethodStaysUnderItsCeiling(t *testing.T) {
	for _, method := range method.Names {
		if _, listed := errorCeilings[string(method)]; !listed && method != Auto {
			t.Errorf("%s has no ceiling", method)
		}
	}
	for name, c := range errorCeilings {
		t.Run(name, func(t *testing.T) {
			if c.meanError(t, "1", c.runs) > c.most {
				t.Error("the method has become less accurate")
			}
		})
	}
}

// The planted fault is a method that wastes most of its budget.
func TestTheCeilingsCatchAWastedBudget(t *testing.T) {
	for name, c := range errorCeilings {
		t.Run(name, func(t *testing.T) {
			if c.meanError(t, "0.03", 6) <= c.most {
				t.Error("the ceiling is too high to notice")
			}
		})
	}
}
