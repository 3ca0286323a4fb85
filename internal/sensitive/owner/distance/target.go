package distance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/target"
)

// A Measured is a target distance, and in a few words how exact it is.
type Measured struct {
	Value float64
	How   string
}

// The limits within which a distance is worked out from its moments.
const (
	maxSmoothColumns = 4
	maxMonomials     = 50_000
)

// CheckTarget refuses a distance that would take too long in that many columns.
func CheckTarget(t target.Target, columns int) error {
	switch {
	case t.Name == target.Smooth && columns > maxSmoothColumns:
		return message.WithRemedy(fmt.Errorf("the distance smooth takes up to %d columns, and the schema has %d", maxSmoothColumns, columns), "Use gaussian or sliced.")
	case t.Name == target.Polynomial && combin.LogGeneralizedBinomial(float64(columns+t.Degree), float64(t.Degree)) > math.Log(maxMonomials):
		return message.WithRemedy(fmt.Errorf("a polynomial of degree %d in %d columns has over %s terms", t.Degree, columns, message.Number(maxMonomials)), "Lower --degree.")
	}
	return nil
}

// Between returns a target distance between two sets of points in the unit cube, given
// column by column. W1 and sliced W1 are in that cube, and the others in [-1, 1]^d.
func Between(ctx context.Context, t target.Target, a, b [][]float64) (m Measured, err error) {
	switch t.Name {
	case target.W1:
		var snapping float64
		m.Value, snapping, err = W1(ctx, a, b)
		if snapping > 0 {
			return Measured{m.Value, fmt.Sprintf("within %.2g", snapping)}, err
		}
		return Measured{m.Value, "exact"}, err
	case target.Sliced:
		return Measured{slicedW1(ctx, a, b), overDirections(len(a), directions)}, ctx.Err()
	}
	diff := newDifference(a, b)
	switch {
	case len(diff.masses) == 0:
		m.How = "exact"
	case t.Name == target.Smooth:
		m = diff.smooth(ctx, t.Order)
	case t.Name == target.Polynomial:
		m = Measured{diff.polynomial(ctx, t.Degree), "exact"}
	case t.Name == target.ReLU:
		m = Measured{diff.relu(ctx), "the highest found by a search"}
	case len(diff.masses) <= mostPairedPoints:
		m = Measured{diff.byPairs(ctx, kernelOf(t)), "exact"}
	case t.Name == target.NTK:
		m = Measured{diff.ntkBySlices(ctx), overDirections(len(a), directionsIn(len(a)))}
	default:
		m = Measured{diff.bySpectrum(ctx, t), overDirections(len(a), directionsIn(len(a)))}
	}
	return m, ctx.Err()
}

func overDirections(dimensions, count int) string {
	if dimensions == 1 {
		return "on a fine grid"
	}
	return "estimated from " + message.Count(count, "direction")
}

// A difference is one table less another, as masses at distinct points of [-1, 1]^d.
type difference struct {
	// coordinates holds the points column by column.
	coordinates []float64
	masses      []float64
	dimensions  int
}

func (d *difference) column(j int) []float64 { return d.coordinates[j*len(d.masses):][:len(d.masses)] }

func newDifference(a, b [][]float64) *difference {
	all, sizeA, sizeB := make([][]float64, len(a)), len(a[0]), len(b[0])
	for j := range all {
		all[j] = slices.Concat(a[j], b[j])
	}
	compare := func(p, q uint32) (sign int) {
		for j := 0; j < len(all) && sign == 0; j++ {
			sign = cmp.Compare(all[j][p], all[j][q])
		}
		return sign
	}
	order := vector.Indices[uint32](sizeA + sizeB)
	slices.SortFunc(order, compare)
	d := &difference{dimensions: len(a)}
	var kept []uint32
	var excess int64 // whole, so that equal shares cancel exactly
	for i, point := range order {
		excess += int64(sizeB)
		if int(point) >= sizeA {
			excess -= int64(sizeA + sizeB)
		}
		if excess != 0 && (i+1 == len(order) || compare(point, order[i+1]) != 0) {
			kept, d.masses, excess = append(kept, point), append(d.masses, float64(excess)/float64(sizeA)/float64(sizeB)), 0
		}
	}
	for _, column := range all {
		for _, point := range kept {
			d.coordinates = append(d.coordinates, 2*column[point]-1)
		}
	}
	return d
}
