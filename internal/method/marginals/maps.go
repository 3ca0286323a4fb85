package marginals

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A map is two columns whose rows lie far from any smooth cloud, as places do. Their names play no part.

const (
	maxMaps = 2
	// A pair is a map if a normal cloud misses its table of so many quantiles each way by over this share of the rows.
	mapQuantiles, leastMapGap = 16, 0.5
)

// findMaps picks pairs by the exponential mechanism, until it picks none, and measures each.
func (f *fitter) findMaps(ctx context.Context, c *cloud) error {
	// The pick's noise is then a small part of the gap between a map and none.
	share := f.purse.shareFor(f.rows / 200)
	if !f.purse.whole.IsPure() {
		share /= 4 // selection is cheaper than a count of the same noise
	} else {
		share *= math.Sqrt2
	}
	if share > 0.02 || f.purse.shareFor(f.rows/mapSignal) > f.mapPassShare() {
		return nil
	}
	ladders, guesses, err := f.mapCandidates(c)
	if len(guesses) < 2 {
		return err
	}
	ranking, err := f.curator.Rank(ctx, guesses)
	if err != nil {
		return err
	}
	taken := make([]bool, len(ladders))
	for len(f.maps) < maxMaps && slices.Contains(openGuesses(guesses, taken)[1:], true) {
		charge := privacy.Charge{Step: "looking for maps", Budget: f.purse.take(max(share, 0.0005))}
		choice, err := ranking.Pick(openGuesses(guesses, taken), nil, charge)
		if err != nil || choice.Guess == 0 {
			return err
		}
		pair := guesses[choice.Guess].Family.Member(0)
		taken[pair[0].Column], taken[pair[1].Column] = true, true
		plane, err := f.measurePlane(ctx, [2]int{c.scores[pair[0].Column].Column, c.scores[pair[1].Column].Column})
		if err != nil {
			return err
		}
		f.maps = append(f.maps, plane)
	}
	return nil
}

// mapCandidates returns a ladder for each score, and a guess for each pair of them. The first guess
// stands for no map: it is a table of one cell, whose score is about zero.
func (f *fitter) mapCandidates(c *cloud) (ladders grid.Ladders, guesses []curator.Guess, err error) {
	var margins []*histogram
	add := func(j int, starts []uint64) error {
		ladder, err := grid.NewLadder(j, f.columns[j].domain, grid.Rungs{Starts: [][]uint64{{0}, starts}})
		ladders = append(ladders, ladder)
		return err
	}
	for _, s := range c.scores {
		h, starts := *f.columns[s.Column], []uint64{0}
		for i := 1.0; i < mapQuantiles; i++ {
			starts = append(starts, min(uint64(h.quantile(i/mapQuantiles)), h.domain.Top))
		}
		starts = withMissing(slices.Compact(starts), h.domain)
		h.cutAt(starts)
		margins = append(margins, h.pooled(starts))
		if err := add(s.Column, starts); err != nil {
			return nil, nil, err
		}
	}
	if err := add(c.scores[0].Column, []uint64{0}); err != nil {
		return nil, nil, err
	}
	guesses = []curator.Guess{{Family: ladders.Family(grid.Scope{{Column: len(c.scores), Rung: 1}}), Sample: []int32{1}, RowsPerSample: f.rows, Penalties: []float64{0}}}
	for a := range c.scores {
		for b := range a {
			if min(margins[a].domain.Top, margins[b].domain.Top) >= 2*planeParts && math.Abs(c.correlation(a, b)) <= 0.97 {
				guess := copulaGuess(margins[b], margins[a], c.correlation(a, b), f.rows)
				guess.Family = ladders.Family(grid.Scope{{Column: b, Rung: 1}, {Column: a, Rung: 1}})
				guesses = append(guesses, guess)
			}
		}
	}
	guesses[0].Prior = uint32(len(guesses)) // as likely as all the pairs
	return ladders, guesses, nil
}

// copulaGuess returns the table of two margins that a normal copula joins. Missing values are independent.
func copulaGuess(a, b *histogram, correlation, rows float64) curator.Guess {
	const slices, sampleSize = 8, 1 << 24
	guess := curator.Guess{RowsPerSample: rows / sampleSize, Penalties: []float64{leastMapGap * rows}, Prior: 1}
	normal := func(level float64) float64 { return distuv.UnitNormal.Quantile(clamp(level, 1e-12, 1-1e-12)) }
	presentA, presentB, belowA := vector.Sum(a.values()), vector.Sum(b.values()), 0.0
	for i, massA := range a.masses {
		belowB := 0.0
		for j, massB := range b.masses {
			chance := massB / rows
			if i < len(a.values()) && j < len(b.values()) {
				chance = 0
				for slice := 0.5; slice < slices; slice++ {
					given := distuv.Normal{Mu: correlation * normal((belowA+massA*slice/slices)/presentA), Sigma: math.Sqrt(1 - correlation*correlation)}
					chance += (given.CDF(normal((belowB+massB)/presentB)) - given.CDF(normal(belowB/presentB))) / slices * presentB / rows
				}
			}
			guess.Sample = append(guess.Sample, int32(massA/rows*chance*sampleSize))
			guess.Penalties[0] += 0.8 * math.Sqrt(max(massA*chance, 0)) // the real rows' own noise
			belowB += massB
		}
		belowA += massA
	}
	return guess
}
