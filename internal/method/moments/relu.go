package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/sphere"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/feature"
)

// fitNet serves ReLU networks, with a public net of directions that is finer at each level.
// A ridge's hats are second differences of ReLU moments, and need far less noise.
func fitNet(s *study) (match, error) {
	d := s.dimensions()
	levels := roundWithin(math.Log2(s.signal())/float64(max(d, 2)), 1, 6)
	c := s.ridgeCells(2 << levels)
	p, op := s.ridgeProblem(c)
	for i, budget := range split(s.budget, levels, -float64(3-d)/2) {
		count := []int{1, max(3, 2<<i), max(4, 1<<(2*i))}[d-1]
		if err := s.measureRidges(p, op, across(sphere.Even(d, count), 2<<i), budget); err != nil {
			return match{}, err
		}
	}
	return s.fitCells(c, p, c.even())
}

// ridgeCells cuts the cube as finely as asked, or as the fit can afford: each of its steps
// projects every cell on every ridge.
func (s *study) ridgeCells(pieces int) cells {
	return s.evenCells(min(pieces, []int{128, 96, 32}[s.dimensions()-1]))
}

// ridgeProblem returns a problem with no moments yet, in which a cell counts as its centre.
func (s *study) ridgeProblem(c cells) (*problem, *hats) {
	op := &hats{size: s.grid(c).Cells()}
	inner := op.size
	for _, a := range c {
		inner /= len(a.starts)
		for cell := range op.size {
			op.coordinates = append(op.coordinates, a.place(cell/inner%len(a.starts), 0.5))
		}
	}
	return &problem{operator: op}, op
}

// across returns ridges that span the whole cube, for each direction and each number of intervals.
func across(directions [][]float64, intervals ...int) (ridges []feature.Ridge) {
	for _, direction := range directions {
		reach := floats.Norm(direction, 1)
		for _, count := range intervals {
			ridges = append(ridges, feature.Ridge{Direction: direction, Low: -reach, High: reach, Intervals: count})
		}
	}
	return ridges
}

// measureRidges buys the hats of some ridges, in equal shares, and adds them to a problem.
func (s *study) measureRidges(p *problem, op *hats, ridges []feature.Ridge, budget privacy.Budget) error {
	sums, err := s.curator.Sums(s.ctx, feature.NewRidges(s.columns, ridges), charge("moments", budget))
	if err == nil {
		op.add(ridges...)
		p.observe(sums, s.rows)
	}
	return err
}

func axisDirections(dimensions int) (directions [][]float64) {
	for j := range dimensions {
		directions = append(directions, make([]float64, dimensions))
		directions[j][j] = 1
	}
	return directions
}

const (
	adaptiveDirections, adaptiveThresholds = 128, 64
	// Each round refits, so their number is bounded, and so is a search between two.
	maxRounds = 64
)

var betweenRounds = effort{usual: 30, most: 30}

// fitAdaptively starts from the axes, and then again and again measures the direction in
// which a ReLU is worst matched.
func fitAdaptively(s *study) (match, error) {
	d, intervals := s.dimensions(), []int{4, 16, 64}
	if d == 3 {
		intervals = intervals[:2]
	}
	c, parts := s.ridgeCells(2*slices.Max(intervals)), s.budget.Split(1, 4)
	p, op := s.ridgeProblem(c)
	if err := s.measureRidges(p, op, across(axisDirections(d), intervals...), parts[0]); err != nil {
		return match{}, err
	}

	candidates := across(sphere.Even(d, adaptiveDirections), adaptiveThresholds)
	ramps, err := s.curator.Ramps(s.ctx, feature.NewRidges(s.columns, candidates))
	if err != nil {
		return match{}, err
	}
	guesser, scales := &hats{coordinates: op.coordinates, size: op.size}, []float64{}
	for _, r := range candidates {
		guesser.add(r)
		for k := range r.Intervals + 1 {
			scales = append(scales, r.Spacing()/math.Hypot(1, r.Low+float64(k)*r.Spacing()))
		}
	}
	rounds := roundWithin(math.Floor(2*math.Pow(s.signal(), float64(d-1)/float64(2*d))), 1, maxRounds)
	even, shares, guess := c.even(), c.even(), make([]float64, len(scales))
	for _, budget := range split(parts[1], rounds, 0) {
		if _, err := p.solve(s.ctx, shares, betweenRounds); err != nil {
			return match{}, err
		}
		guesser.Apply(guess, shares)
		floats.Scale(s.rows, guess)
		prices := budget.Split(1, 4)
		picked, err := ramps.Pick(guess, scales, charge("selection", prices[0]))
		if err == nil {
			err = s.measureRidges(p, op, across([][]float64{candidates[picked].Direction}, intervals...), prices[1])
		}
		if err != nil {
			return match{}, err
		}
		floats.AddScaled(shares, 1.0/9, even) // so that a cell that was emptied can fill again
	}
	return s.fitCells(c, p, shares)
}
