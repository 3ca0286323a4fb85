package privacytest

import (
	"context"
	"math/big"

	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// HalfNoise is a planted fault: noise of half the scale that was paid for.
type HalfNoise struct{ curator.Noise }

// Add implements curator.Noise.
func (f HalfNoise) Add(query curator.Query, values []int64) { f.Noise.Add(halve(query), values) }

func halve(query curator.Query) curator.Query {
	if query.Kind.IsGaussian() {
		query.Sigma, _ = noise.NewSigma(query.Sigma.Scale() / 2)
	} else {
		query.Rate, _ = noise.NewRate(new(big.Rat).Mul(query.Rate.Rat(), big.NewRat(2, 1)))
	}
	return query
}

// KeenSelection is a planted fault: selections, and only they, with half the noise.
type KeenSelection struct{ curator.Noise }

// Select implements curator.Noise.
func (f KeenSelection) Select(query curator.Query, candidates []noise.Candidate, feasible func(int32) bool) (noise.Candidate, bool) {
	return f.Noise.Select(halve(query), candidates, feasible)
}

// WithNoise returns the input with other noise for its curator.
func WithNoise(in source.Input, noise curator.Noise) source.Input {
	tap := source.TapOf(in)
	tap.Noise = noise
	return source.Tapped(in, tap)
}

// WithViewOf is a planted fault: one table's view is counted from other linked tables, which may give a person several rows.
func WithViewOf(ctx context.Context, in, other source.Input, s *schema.Schema, table int) (source.Input, error) {
	linked, err := source.LoadLinked(ctx, other, source.Reading{Schema: s, Audience: records.Owner})
	if err != nil {
		return in, err
	}
	coded, err := linked.Coded(ctx, s)
	tap, view := source.TapOf(in), -1
	watch := tap.Watch
	tap.Watch = func(counter count.Counter) count.Counter {
		view++
		if view == table {
			counter = coded.Views[table].Counter
		}
		return watch(counter)
	}
	return source.Tapped(in, tap), err
}
