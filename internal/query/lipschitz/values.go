package lipschitz

import (
	"fmt"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
)

// MaxPairedValues bounds a list for which all pairs are compared.
const MaxPairedValues = 2048

// steepest returns the largest ratio of a gap to the distance, over all pairs of values.
func steepest(s metric.Finite, gap func(a, b int) float64) (slope float64, err error) {
	names := s.List().Names
	if len(names) > MaxPairedValues {
		return 0, message.WithRemedy(fmt.Errorf("this query takes up to %s, and the space has %s", message.Count(MaxPairedValues, "value"), message.Number(len(names))),
			"Keep the most common values, or group them in clusters.")
	}
	for a := range names {
		for b := range a {
			distance := s.Distance(metric.Item(a), metric.Item(b))
			if distance == 0 && gap(a, b) > 0 {
				return 0, message.WithRemedy(fmt.Errorf("%w: it tells %.60q from %.60q, which are no distance apart", ErrNotLipschitz, names[a], names[b]), "Remove one of the two.")
			}
			slope = max(slope, gap(a, b)/float64(max(distance, 1)))
		}
	}
	return above(slope), nil
}

// Scores gives each value a number. The query is that number less the lowest.
func Scores(s metric.Finite, scores []float64, norm Norm) (Query, error) {
	lowest := slices.Min(scores)
	shifted := make([]float64, len(scores))
	for i, score := range scores {
		shifted[i] = score - lowest
	}
	slope, err := steepest(s, func(a, b int) float64 { return math.Abs(shifted[a] - shifted[b]) })
	return scalar(norm, slope, slices.Max(shifted), func(item metric.Item) float64 { return shifted[item] }), err
}

// Indicator is 1 at a value's own coordinate. Its bound assumes only that different
// values are a unit apart; TightIndicator improves on that.
func Indicator(s metric.Finite, norm Norm) Query {
	gap := 2.0
	if norm == L2 {
		gap = above(math.Sqrt2)
	}
	return Query{Size: len(s.List().Names), Norm: norm, Lipschitz: gap, Spread: gap, Largest: 1,
		Append: func(dst []Term, item metric.Item) []Term { return append(dst, Term{int(item), 1}) }}
}

// TightIndicator is Indicator with the bound that the two nearest values set.
func TightIndicator(s metric.Finite, norm Norm) (q Query, err error) {
	q = Indicator(s, norm)
	q.Lipschitz, err = steepest(s, func(int, int) float64 { return q.Spread })
	return q, err
}

// ClusterWeights returns the sizes of the two terms of ClusterIndicator.
func ClusterWeights(c *metric.Clusters, norm Norm) (value, cluster float64) {
	within := float64(c.Within) / float64(c.Scale().Diameter)
	if norm == L1 {
		return within / 2, (1 - within) / 2
	}
	return within / math.Sqrt2, math.Sqrt((1 - within) * (1 + within) / 2)
}

// ClusterIndicator marks a value and, after all the values, its cluster. The marks are
// weighted so that the query moves exactly as far as the item does.
func ClusterIndicator(c *metric.Clusters, norm Norm) Query {
	value, cluster := ClusterWeights(c, norm)
	return Query{Size: len(c.Of) + len(c.Sizes), Norm: norm, Lipschitz: above(1 / float64(c.Scale().Diameter)), Spread: above(1), Largest: max(value, cluster),
		Append: func(dst []Term, item metric.Item) []Term {
			return append(dst, Term{int(item), value}, Term{len(c.Of) + c.Of[item], cluster})
		}}
}
