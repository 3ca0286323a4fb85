package moments

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/release"
)

// An effort bounds the steps of a search. It goes past the usual number only while the
// residual is above the noise, and could still fall by much.
type effort struct {
	usual, most int
}

var fullSearch = effort{usual: 200, most: 2000}

const (
	// The gap costs a few passes, so it is checked only this often.
	checkEvery = 20
	// These are gaps, as shares of the residual, at which to stop at once, and after the usual steps.
	negligibleGap, smallGap = 2e-4, 0.05
	// mostWork, in steps times cells, keeps the longest search on a large grid under a minute.
	mostWork = 4e8
)

// A solver writes shares as squares over their sum. That frees it from their constraints,
// and makes steps small where the mass is small.
type solver struct {
	*problem
	roots, trial, shares, slopes, errors []float64
	// total is that of the squares of the last roots tried, and misfit theirs.
	total, misfit float64
}

// solve improves the shares in place. None should start at zero, as it would stay there.
func (p *problem) solve(ctx context.Context, shares []float64, limit effort) (release.MomentFit, error) {
	size := len(shares)
	s := &solver{problem: p, roots: make([]float64, size), trial: make([]float64, size), shares: shares,
		slopes: make([]float64, size), errors: make([]float64, len(p.observed))}
	for i, share := range shares {
		s.roots[i] = math.Sqrt(share)
	}
	report, history := release.MomentFit{Noise: p.noise()}, newHistory(size)
	for _, weight := range p.weights {
		report.Count += int(min(1, math.Ceil(weight)))
	}
	s.try(s.roots)
	for step, stuck := 0, false; ctx.Err() == nil; step++ {
		s.gradient(history.next())
		if last := stuck || step >= limit.most || step >= limit.usual && float64(step)*float64(size) > mostWork; last || step%checkEvery == 0 {
			report.Residual = math.Sqrt(s.misfit)
			report.Gap = p.gap(report.Residual, shares, s.slopes)
			if last || report.Gap <= negligibleGap*report.Residual ||
				step >= limit.usual && (report.Residual <= report.Noise || report.Gap <= smallGap*report.Residual) {
				break
			}
		}
		move, slope := history.direction(math.Sqrt(s.total))
		length := s.descend(move, slope)
		stuck = length == 0 && history.isEmpty()
		history.moved(length)
	}
	return report, ctx.Err()
}

// try works out the shares and the misfit of some roots.
func (s *solver) try(roots []float64) {
	s.total = parallel.Sum(len(roots), stretch, func(first, end int) float64 { return floats.Dot(roots[first:end], roots[first:end]) })
	parallel.Stretches(len(roots), stretch, func(first, end int) {
		shares, perTotal := s.shares[first:end], 1/s.total
		for i, root := range roots[first:end] {
			shares[i] = root * root * perTotal
		}
	})
	s.misfit = s.problem.misfit(s.errors, s.shares)
}

// gradient sets the misfit's gradient with respect to the roots.
func (s *solver) gradient(gradient []float64) {
	s.Adjoint(s.slopes, s.errors)
	mean := parallel.Sum(len(gradient), stretch, func(first, end int) float64 { return floats.Dot(s.slopes[first:end], s.shares[first:end]) })
	parallel.Stretches(len(gradient), stretch, func(first, end int) {
		gradient, slopes, scale := gradient[first:end], s.slopes[first:end], 4/s.total
		for i, root := range s.roots[first:end] {
			gradient[i] = scale * root * (slopes[i] - mean)
		}
	})
}

// descend takes a move, halved until the misfit falls enough. It returns how much of the
// move it took, which may be nothing.
func (s *solver) descend(move []float64, slope float64) float64 {
	const sufficient, shortest = 1e-4, 1e-9
	before := s.misfit
	for length := 1.0; length > shortest && slope < 0; length /= 2 {
		parallel.Stretches(len(move), stretch, func(first, end int) {
			floats.AddScaledTo(s.trial[first:end], s.roots[first:end], length, move[first:end])
		})
		s.try(s.trial)
		if s.misfit < before+sufficient*length*slope {
			s.roots, s.trial = s.trial, s.roots
			return length
		}
	}
	s.try(s.roots)
	return 0
}
