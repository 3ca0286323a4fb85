package moments

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/release"
)

const (
	maxParticles = 8000
	// columnsPercent of the budget learns each column alone, in 2^columnDepth bins. An
	// interval's number must fit in a byte.
	columnsPercent, columnDepth = 20, 8
	maxSlices, sliceIntervals   = 2048, 16
	// A slice's knots reach this many deviations from the mean.
	sliceReach = 3
	// jitterShare of the particles, on either side in a column, mark how far one may move.
	jitterShare = 0.01
)

// fitParticles serves many columns, where no grid fits. It learns each column, starts
// particles from those, and moves them until their projections match the rows'.
func fitParticles(s *study) (match, error) {
	d, parts := s.dimensions(), s.budget.Split(columnsPercent, 100-columnsPercent)
	// Every particle should stand for the same whole number of rows, and every column start
	// on a cache line.
	size := (int(s.rows/math.Ceil(s.rows/maxParticles)) + 7) &^ 7
	f := &particleSet{hats: hats{size: size}}
	random := rand.New(rand.NewPCG(5, 5)) // only pairs the columns up
	for j, budget := range split(parts[0], d, 0) {
		values, err := s.columnQuantiles(j, size, budget)
		if err != nil {
			return match{}, err
		}
		random.Shuffle(size, func(a, b int) { values[a], values[b] = values[b], values[a] })
		f.coordinates = append(f.coordinates, values...)
		f.budgets = append(f.budgets, budget.Rho.Float64())
	}
	f.add(across(axisDirections(d), 1<<columnDepth)...)
	f.observed = f.currentHats()

	ridges := f.slices(sphere.Orthogonal(d, min(3*d*d, maxSlices)))
	sums, err := s.curator.Sums(s.ctx, feature.NewRidges(s.columns, ridges), charge("moments", parts[1]))
	if err != nil {
		return match{}, err
	}
	f.add(ridges...)
	for means := range slices.Chunk(sums.Counts, sliceIntervals+1) {
		floats.Scale(1/s.rows, means)
		floats.AddConst((1-floats.Sum(means))/float64(len(means)), means)
		f.observed, f.budgets = append(f.observed, means...), append(f.budgets, parts[1].Rho.Float64()/float64(len(ridges)))
	}
	if err := f.settle(s.ctx); err != nil {
		return match{}, err
	}
	// The problem is not convex, so nothing bounds the gap but the residual itself.
	residual := f.residual()
	return match{Measure: s.particleBoxes(f), Report: release.MomentFit{Count: f.moments, Residual: residual, Gap: residual, Noise: f.noise(d, sums.Variance/(s.rows*s.rows))}}, nil
}

// columnQuantiles fits one column by its wavelet moments, and returns evenly ranked places in it.
func (s *study) columnQuantiles(j, count int, budget privacy.Budget) (places []float64, err error) {
	alone := *s
	alone.columns = s.columns[j : j+1]
	depth := min(columnDepth, alone.codeBits())
	all, charges := alone.newSplines(depth), chargesFor(split(budget, depth, 0))
	for i := range charges {
		charges[i].Columns = []string{s.schema.Columns[s.columns[j]].Name}
	}
	p, _, err := alone.measurePyramid(all, charges, nil)
	if err != nil {
		return nil, err
	}
	bins, shares := all.bins[0], all.bins.even()
	if _, err := p.solve(s.ctx, shares, fullSearch); err != nil {
		return nil, err
	}
	bin, below := 0, 0.0
	for i := range count {
		rank := (float64(i) + 0.5) / float64(count)
		for ; bin < len(shares)-1 && below+shares[bin] <= rank; bin++ {
			below += shares[bin]
		}
		code := math.Floor(min((rank-below)/shares[bin]*bins.codes(bin), bins.codes(bin)-1))
		places = append(places, bins.place(bin, (code+0.5)/bins.codes(bin)))
	}
	return places, nil
}

// slices returns a ridge along each direction, over where the particles are.
func (f *particleSet) slices(directions [][]float64) (ridges []feature.Ridge) {
	const leastDeviation = 1e-3
	places := make([]float64, f.size)
	for _, direction := range directions {
		f.project(places, &placedRidge{weights: direction}, 0)
		mean, deviation := stat.PopMeanStdDev(places, nil)
		if !(deviation > leastDeviation) {
			deviation = leastDeviation
		}
		ridges = append(ridges, feature.Ridge{Direction: direction, Low: mean - sliceReach*deviation, High: mean + sliceReach*deviation, Intervals: sliceIntervals})
	}
	return ridges
}

// particleBoxes puts a small box around each particle, so that rows drawn from one differ.
// It is narrow where the column is dense, and has no width at a tie.
func (s *study) particleBoxes(f *particleSet) *measure.Boxes {
	sides, reach := slices.Repeat([][]partition.Range{{{}}}, len(s.schema.Columns)), int(jitterShare*float64(f.size))
	for j, column := range s.columns {
		places := f.coordinates[j*f.size:][:f.size]
		sorted, order := slices.Clone(places), make([]int, f.size)
		floats.Argsort(sorted, order)
		sides[column] = make([]partition.Range, f.size)
		for rank, particle := range order {
			place := sorted[rank]
			radius := min(place-sorted[max(0, rank-reach)], sorted[min(f.size-1, rank+reach)]-place)
			sides[column][particle] = partition.Range{Low: codeAt((place-radius+1)/2, s.top(j)), High: codeAt((place+radius+1)/2, s.top(j))}
		}
	}
	boxes, picks := measure.NewBoxes(sides), make([]uint32, len(sides))
	for _, particle := range f.nearestFirst() {
		for _, column := range s.columns {
			picks[column] = uint32(particle)
		}
		boxes.Add(1, picks)
	}
	return boxes
}
