package randomizer

import (
	"errors"
	"math/big"
	"slices"

	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/query/metric"
)

// A Channel replaces an item by a noisy one.
//
// Privacy: with the budget α₀, two items at a share t of the diameter give any output
// with probabilities within exp(α₀·t).
type Channel interface {
	apply(*noise.Source, metric.Item) metric.Item
	// An item is spelled as width numbers in a report, and tallied in one of some bins.
	width() int
	spell(dst Report, item metric.Item) Report
	bins() int
	bin(numbers Report) (bin int, valid bool)
}

func newChannel(space metric.Space, grid metric.Grid, budget *big.Rat) (Channel, error) {
	switch space := space.(type) {
	case *metric.Plane:
		// A move is at most √2 times as long along the axes as it is straight.
		rootTwoAbove := big.NewRat(1_414_213_563, 1_000_000_000)
		scale, err := noise.NewScale(quo(mul(rootTwoAbove, whole(space.Scale().Diameter)), budget))
		return &Jitter{space, grid, scale}, err
	case metric.Finite:
		// Half of the budget pays for the normalisers, unless symmetry makes them equal.
		if c, clustered := space.(*metric.Clusters); !clustered || slices.Min(c.Sizes) != slices.Max(c.Sizes) {
			budget = quo(budget, whole(2))
		}
		rate, err := noise.NewRate(budget)
		return &Response{space, rate}, err
	}
	return nil, errors.New("the space has no channel")
}

// Jitter adds Laplace noise to each coordinate of a point, and clamps it to the lattice.
type Jitter struct {
	Plane *metric.Plane
	Grid  metric.Grid
	scale noise.Scale
}

// Scale returns the scale of the noise, in units.
func (j *Jitter) Scale() float64 { return float64(j.scale.Units()) }

func (j *Jitter) apply(source *noise.Source, item metric.Item) metric.Item {
	at := item.Point()
	var noisy big.Int
	for axis, side := range j.Plane.Sides {
		source.AddWideLaplace(noisy.SetInt64(at[axis]), j.scale)
		switch {
		case noisy.Sign() < 0:
			at[axis] = 0
		case noisy.IsInt64():
			at[axis] = min(noisy.Int64(), side)
		default:
			at[axis] = side
		}
	}
	return metric.Pack(at)
}

func (j *Jitter) width() int { return 2 }
func (j *Jitter) bins() int  { return j.Grid.Size() }

func (j *Jitter) spell(dst Report, item metric.Item) Report {
	at := item.Point()
	return append(dst, at[0], at[1])
}

func (j *Jitter) bin(numbers Report) (int, bool) {
	at := [2]int64(numbers)
	if min(at[0], at[1]) < 0 || at[0] > j.Plane.Sides[0] || at[1] > j.Plane.Sides[1] {
		return 0, false
	}
	return j.Plane.Cell(j.Grid, metric.Pack(at)), true
}

// Response answers a value with another, whose probability falls off with its distance.
type Response struct {
	Space metric.Finite
	rate  noise.Rate
}

// Decay returns how fast the logarithm of that probability falls, for each unit.
func (r *Response) Decay() float64 { return r.rate.Float64() / float64(r.Space.Scale().Diameter) }

func (r *Response) apply(source *noise.Source, item metric.Item) metric.Item {
	values, diameter := r.bins(), r.Space.Scale().Diameter
	for {
		proposal := metric.Item(source.Index(values))
		if source.Coin(r.rate, r.Space.Distance(item, proposal), diameter) {
			return proposal
		}
	}
}

func (r *Response) width() int { return 1 }
func (r *Response) bins() int  { return len(r.Space.List().Names) }

func (r *Response) spell(dst Report, item metric.Item) Report { return append(dst, int64(item)) }

func (r *Response) bin(numbers Report) (int, bool) {
	return int(numbers[0]), 0 <= numbers[0] && numbers[0] < int64(r.bins())
}
