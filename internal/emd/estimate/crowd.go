package estimate

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/transport"
	"github.com/moraine/moraine/internal/query/metric"
)

// A Crowd is a made-up population, on which to predict a mechanism's error.
type Crowd struct {
	Items []metric.Item
	// Weights add up to 1.
	Weights []float64
}

// MadeUp returns every listed value with a share by Zipf's law, or points in a dozen
// towns whose sizes follow it.
func MadeUp(space metric.Space, random *rand.Rand) (c Crowd) {
	switch space := space.(type) {
	case metric.Finite:
		for item, rank := range random.Perm(len(space.List().Names)) {
			c.Items, c.Weights = append(c.Items, metric.Item(item)), append(c.Weights, 1/float64(rank+1))
		}
	case *metric.Plane:
		const towns, pointsPerTown = 12, 500
		for town := range towns {
			middle, spread := [2]float64{0.15 + 0.7*random.Float64(), 0.15 + 0.7*random.Float64()}, 0.015*math.Pow(6, random.Float64())
			for range pointsPerTown {
				var at [2]float64
				for axis, side := range space.Sides {
					at[axis] = (middle[axis] + spread*random.NormFloat64()) * float64(side)
				}
				c.Items, c.Weights = append(c.Items, space.Nearest(at)), append(c.Weights, 1/float64(town+1))
			}
		}
	}
	floats.Scale(1/floats.Sum(c.Weights), c.Weights)
	return c
}

// Masses returns the crowd's share in each cell.
func (c Crowd) Masses(p *metric.Plane, g metric.Grid) []float64 {
	masses := make([]float64, g.Size())
	for i, item := range c.Items {
		masses[p.Cell(g, item)] += c.Weights[i]
	}
	return masses
}

// Distance returns the earth mover's distance from the crowd to masses on a grid, in
// units. Both are first gathered in coarse cells, so that it is quick.
func (c Crowd) Distance(ctx context.Context, p *metric.Plane, g metric.Grid, masses []float64) (float64, error) {
	const cells, points, costUnit = 48, 100_000, 1 << 10
	coarse := p.Grid(cells)
	excess, sum := make([]int64, coarse.Size()), 0.0
	for cell, mass := range c.Masses(p, coarse) { // rounding the running sum loses no point
		excess[cell] = int64(math.Round((sum+mass)*points) - math.Round(sum*points))
		sum += mass
	}
	for at := range Points(p, g, masses, points, rand.New(rand.NewPCG(1, 1))) {
		excess[p.Cell(coarse, p.Nearest(at))]--
	}
	middles := make([]metric.Item, coarse.Size())
	for cell := range middles {
		middles[cell] = p.Nearest(p.Within(coarse, cell, 0.5, 0.5))
	}
	total, err := transport.Between(excess, func(from, to int) int32 { return int32(p.Distance(middles[from], middles[to]) / costUnit) }).Solve(ctx)
	if err != nil {
		return 0, err
	}
	return float64(total.Int64()) * costUnit / points, nil
}
