package varied

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
)

// Shaken rows have a weak, random relation added between every two columns. A release lacks the relations that were too weak to
// measure, and so do releases of its rows: without this, replicates would agree on them, and be wrong together.
//
// Rows are picked from a larger sample and never changed, so they keep any rules.
type Shaken struct {
	measure.Sampler
	Domains []codec.Domain
	// Strength is about the correlation that two columns gain or lose.
	Strength float64
}

const (
	// pool rows are drawn for each that is picked. Their weights may vary by this much in the logarithm, or few would be picked often.
	pool, mostLogVariance = 5, 4
	// The relations are sums of so many products.
	factors = 12
	// A category's scores are weaker by this factor, as its relations lose nothing to coarse bins.
	ofCategory = 0.78
	// Scores are set by so many rows.
	studiedRows = 1 << 14
	// An ordered column has so many levels, and a category's commonest values have one each.
	quantiles, commonest = 8, 24
)

// Sample implements measure.Sampler.
func (s Shaken) Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	width := len(s.Domains)
	if s.Strength == 0 || width < 2 {
		return s.Sampler.Sample(ctx, rows, seed, emit)
	}
	random, strength := rand.New(rand.NewPCG(seed, 3)), min(s.Strength, math.Sqrt(2*mostLogVariance/float64(width*(width-1))))
	var scores []*score
	var weights []float64
	var picked []uint64
	var drawn int64
	levels := make([][]uint8, width)
	return s.Sampler.Sample(ctx, pool*rows, seed, func(codes []uint64) error {
		if len(codes) == 0 {
			return nil
		} else if scores == nil {
			sample := codes[:min(len(codes), studiedRows*width)]
			for j, domain := range s.Domains {
				scores = append(scores, newScore(sample[j:], width, domain, random))
			}
		}
		weights, picked = weights[:0], picked[:0]
		for j := range levels {
			levels[j] = levels[j][:0]
		}
		for row := range slices.Chunk(codes, width) {
			for j, code := range row {
				levels[j] = append(levels[j], uint8(scores[j].levelOf(code)))
			}
			weights = append(weights, math.Exp(max(-4, min(strength*relationsIn(len(weights), levels, scores), 4))))
		}
		restore(weights, levels)
		wanted := int((drawn+int64(len(weights)))/pool - drawn/pool)
		drawn += int64(len(weights))
		// Picks fall at equal steps along the weights.
		step, at := vector.Sum(weights)/float64(wanted), 0
		for next, reached := step*random.Float64(), weights[0]; len(picked) < wanted*width; next += step {
			for reached < next && at+1 < len(weights) {
				at++
				reached += weights[at]
			}
			picked = append(picked, codes[at*width:][:width]...)
		}
		return emit(picked)
	})
}

// relationsIn sums, over all pairs of columns, the products of their scores. Each pair's sum has a variance of about one.
func relationsIn(row int, levels [][]uint8, scores []*score) (total float64) {
	var sums, squares [factors]float64
	for j, s := range scores {
		for k, value := range &s.byLevel[levels[j][row]] {
			sums[k], squares[k] = sums[k]+value, squares[k]+value*value
		}
	}
	for k, sum := range sums {
		total += float64(1-2*(k%2)) * (sum*sum - squares[k]) / 2
	}
	return total / math.Sqrt(factors)
}

// restore changes weights until each column has the shares that it has without them. Those were measured.
func restore(weights []float64, levels [][]uint8) {
	const sweeps = 6
	for range sweeps {
		for _, column := range levels {
			var wanted, got [commonest + 1]float64
			for row, level := range column {
				wanted[level]++
				got[level] += weights[row]
			}
			for row, level := range column {
				weights[row] *= wanted[level] / got[level]
			}
		}
	}
}

// A score gives each level of a column a random number in each factor, with a mean of zero and a variance of one over the rows.
type score struct {
	levelOf func(code uint64) int
	byLevel [][factors]float64
}

// newScore takes the column's codes in some rows, so many apart.
func newScore(codes []uint64, stride int, domain codec.Domain, random *rand.Rand) *score {
	var sample []uint64
	for at := 0; at < len(codes); at += stride {
		sample = append(sample, codes[at])
	}
	s, levels := &score{}, 0
	s.levelOf, levels = levelsOf(sample, domain)
	shares, trend, values := make([]float64, levels), make([]float64, levels), make([]float64, levels)
	for _, code := range sample {
		shares[s.levelOf(code)] += 1 / float64(len(sample))
	}
	for level, below := 0, 0.0; level < levels-1 && domain.Ordered; level++ {
		trend[level], below = math.Sqrt(12)*(below+shares[level]/2-0.5), below+shares[level]
	}
	s.byLevel = make([][factors]float64, levels)
	for k := range factors {
		slope := 3 * random.NormFloat64() // most relations between numbers rise or fall
		for level := range values {
			values[level] = slope*trend[level] + random.NormFloat64()
		}
		floats.AddConst(-stat.Mean(values, shares), values)
		deviation := math.Sqrt(stat.PopVariance(values, shares))
		if !domain.Ordered {
			deviation /= ofCategory
		}
		for level := 0; level < levels && deviation > 1e-6; level++ {
			s.byLevel[level][k] = max(-4, min(values[level]/deviation, 4))
		}
	}
	return s
}

// levelsOf gives the last level to a missing value, and to a category's rare ones.
func levelsOf(sample []uint64, domain codec.Domain) (levelOf func(code uint64) int, levels int) {
	if !domain.Ordered {
		counts, places := map[uint64]int{}, map[uint64]int{}
		for _, code := range sample {
			counts[code]++
		}
		ranked := slices.SortedFunc(maps.Keys(counts), func(a, b uint64) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
		for rank, code := range ranked[:min(len(ranked), commonest)] {
			places[code] = commonest - rank
		}
		return func(code uint64) int { return commonest - places[code] }, commonest + 1
	}
	sorted, cuts := slices.Sorted(slices.Values(sample)), []uint64(nil)
	for k := 1; k < quantiles; k++ {
		cuts = append(cuts, sorted[k*(len(sorted)-1)/quantiles])
	}
	return func(code uint64) int {
		if code > domain.Top {
			return quantiles
		}
		level, _ := slices.BinarySearch(cuts, code)
		return level
	}, quantiles + 1
}
