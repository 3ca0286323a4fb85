package moments

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/target"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
)

// studyOf returns a study of columns with the given last codes, as if they had that many rows.
func studyOf(t *testing.T, rows float64, tops ...uint64) *study {
	var specs []string
	for j, top := range tops {
		specs = append(specs, fmt.Sprintf("{name: c%d, type: integer, min: 0, max: %d}", j, top))
	}
	s, err := schema.Parse([]byte("columns: [" + strings.Join(specs, ",") + "]"))
	if err != nil {
		t.Fatal(err)
	}
	var budget privacy.Budget
	budget.Rho.UnmarshalJSON([]byte("0.5"))
	columns, _ := target.Cube(s)
	return &study{ctx: t.Context(), curator: emptyTable(t, s, privacytest.Record(curator.ExactNoise())),
		schema: s, columns: columns, budget: budget, rows: rows}
}

// worstRow climbs from the corners and from random rows to the longest features.
func worstRow(shape feature.Rowwise) (longest float64) {
	random, d := rand.New(rand.NewPCG(1, 1)), len(shape.Columns())
	coordinates, features := make([]float64, d*feature.BatchRows), make([]int64, shape.Scale().Size)
	length := func(row []float64) (square float64) {
		for j, x := range row {
			coordinates[j*feature.BatchRows] = math.Round(x * feature.One)
		}
		clear(features)
		shape.Add(features, coordinates, 1)
		for _, value := range features {
			square += float64(value) * float64(value)
		}
		return math.Sqrt(square)
	}
	for start := range 8 {
		row, best := make([]float64, d), 0.0
		for step := range 150 {
			tried := slices.Clone(row)
			for j := range tried {
				if tried[j] = max(-1, min(tried[j]+random.NormFloat64()*math.Exp2(-float64(step/15)), 1)); step == 0 && start%2 == 0 {
					tried[j] = math.Copysign(1, tried[j])
				}
			}
			if value := length(tried); value > best {
				row, best = tried, value
			}
		}
		longest = max(longest, best)
	}
	return longest
}

// No row may pass the stated length, and some row should come near it, or noise is wasted.
func TestTheWorstRowOfEachRowwiseFamily(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		request Method
		columns []int
		nearest float64 // one row cannot lie on a knot of many ridges at once
	}{
		{Method{Target: target.Target{Name: target.Gaussian, Bandwidth: 0.5}}, []int{1, 2, 3, 4}, 0.999},
		{Method{Target: target.Target{Name: target.Gaussian, Bandwidth: 0.1}}, []int{1, 2}, 0.99},
		{Method{Target: target.Target{Name: target.Polynomial, Degree: 4}}, []int{1, 3, 5}, 0.999},
		{Method{Target: target.Target{Name: target.ReLU}}, []int{1, 2, 3}, 0.8},
		{Method{Target: target.Target{Name: target.ReLU}, Adaptive: true}, []int{1, 2}, 0.8},
		{Method{Target: target.Target{Name: target.Sliced}}, []int{5}, 0.8},
	} {
		for _, d := range c.columns {
			s := studyOf(t, 60, slices.Repeat([]uint64{4}, d)...)
			spy := privacytest.Record(curator.ExactNoise())
			s.target, s.curator = c.request.Target, emptyTable(t, s.schema, spy)
			f, _ := c.request.familyFor(d)
			if _, err := f.fit(s); err != nil || len(spy.Shapes()) == 0 {
				t.Fatal(c.request, err)
			}
			for _, shape := range spy.Shapes()[:min(len(spy.Shapes()), 4)] {
				if ratio := worstRow(shape) / shape.Scale().Longest; ratio > 1+1e-12 || ratio < c.nearest {
					t.Errorf("%v in %d columns: the worst row has %v of the stated length", c.request, d, ratio)
				}
			}
		}
	}
}

func TestTheWorstCellOfEachBinnedFamily(t *testing.T) {
	t.Parallel()
	for _, tops := range [][]uint64{{1000}, {1 << 40, 5}, {99, 1, 99}, {9, 9, 9, 9}} {
		s, side := studyOf(t, 1, tops...), []int{64, 16, 8, 4}[len(tops)-1]
		var transforms []*feature.Transform
		for _, order := range []float64{1, 2, 9} {
			_, _, shape := s.chebyshevMoments(side, order)
			transforms = append(transforms, shape)
		}
		all := s.newSplines(int(math.Log2(float64(side))))
		for level := range all.levels {
			transforms = append(transforms, feature.NewTransform(all.levels[level], nil))
		}
		for i, transform := range transforms {
			stated, longest := transform.Scale().Longest, 0.0
			shift := max(0, math.Ilogb(stated)-50)
			for cell := range transform.Cells() {
				counts, square := make([]int64, transform.Cells()), 0.0
				counts[cell] = 1
				for _, sum := range transform.Of(counts) {
					square += math.Pow(math.Ldexp(float64(sum.Shifted(uint(shift))), shift), 2)
				}
				longest = max(longest, math.Sqrt(square))
			}
			if math.Abs(longest/stated-1) > 1e-10 {
				t.Errorf("transform %d of %v: the worst cell has %v of the stated length", i, tops, longest/stated)
			}
		}
	}
}

// emptyTable returns a curator of no rows, with more budget than a study has.
func emptyTable(t *testing.T, s *schema.Schema, tape *privacytest.Tape) *curator.Curator {
	none := sensitive.FromStrings(s.Names(), func(func([]string, error) bool) {})
	table, err := sensitive.Open(t.Context(), tape.On(none, tape), sensitive.Reading{Schema: s})
	if err != nil {
		t.Fatal(err)
	}
	epsilon, _ := privacy.ParseEpsilon("100")
	delta, _ := privacy.ParseDelta("1e-9")
	c, err := table.Spend(t.Context(), privacy.Guarantee{Epsilon: epsilon, Delta: delta}, sensitive.Account{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}
