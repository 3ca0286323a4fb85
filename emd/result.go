package emd

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/emd/estimate"
	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// A Result holds only public and noisy values, and may be published with its guarantee.
// Of Mean, Shares, Map and Items, the one for its statistic is set.
type Result struct {
	Statistic Statistic `json:"statistic"`
	Guarantee Guarantee `json:"guarantee"`
	People    int64     `json:"people"`
	// Mechanism describes the method, for a reader.
	Mechanism string `json:"mechanism"`
	// Mean is a point's two coordinates, a vector, or one number.
	Mean []float64 `json:"mean,omitempty"`
	// Deviation is the standard deviation of the noise in each number of Mean.
	Deviation float64 `json:"deviation,omitempty"`
	// Unit is "m" if Deviation, and a mean distance, are in metres. A position on a Globe
	// is in degrees all the same.
	Unit string `json:"unit,omitempty"`
	// Shares has every value, in the space's order.
	Shares []Share `json:"shares,omitempty"`
	Map    *Map    `json:"-"`
	// Items are sorted, so that their order says nothing of whose they are.
	Items []Item `json:"-"`
}

// A Share is the estimated frequency of a value.
type Share struct {
	Value string  `json:"value"`
	Share float64 `json:"share"`
}

// A Map is an estimated distribution of points. Using it costs no further privacy.
type Map struct {
	space  *Space
	grid   metric.Grid
	masses []float64
}

// Points yields n synthetic points, drawn anew each time. They are not trajectories.
func (m *Map) Points(n int64) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for at := range estimate.Points(m.space.plane, m.grid, m.masses, n, rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))) {
			if !yield(m.space.point(at)) {
				return
			}
		}
	}
}

// Cells returns the shares of a grid of nearly square cells, as a picture has them: the
// first row is the northernmost, or that of the highest y. On a [Globe], the grid is of the
// Earth as seen from far above the middle of the bounds.
func (m *Map) Cells() [][]float64 {
	rows := make([][]float64, m.grid[1])
	for cell, mass := range m.masses {
		row := m.grid[1] - 1 - cell%m.grid[1]
		rows[row] = append(rows[row], mass)
	}
	return rows
}

func (d *design) newResult(people int64) *Result {
	return &Result{Statistic: d.Statistic, Guarantee: d.guarantee(), People: people, Mechanism: d.describe()}
}

// isInMetres reports whether the error of the result is a length on the ground.
func (d *design) isInMetres() bool { return d.Space.IsGlobe() && d.Query.spec.Kind != nearKind }

// fromTally decodes one or more reports.
func (d *design) fromTally(ctx context.Context, tally *randomizer.Tally) (*Result, error) {
	reports, means := float64(tally.Reports), slices.Clone(tally.Sums)
	if d.itemwise != nil {
		items := tally.Reports * int64(d.itemwise.ItemsPerReport())
		result := d.newResult((items + int64(d.Items) - 1) / int64(d.Items))
		if items < d.itemwise.Pool.Total {
			result.Guarantee = result.Guarantee.unshuffled()
		}
		return d.fromCounts(ctx, result, means)
	}
	floats.Scale(1/reports, means)
	if d.linear != nil {
		return d.fromMeans(ctx, d.newResult(tally.Reports), means, d.linear.Deviation()/math.Sqrt(reports))
	}
	wrong := d.unary.FalseRate()
	floats.AddConst(-wrong, means)
	floats.Scale(1/(0.5-wrong), means)
	variance := wrong*(1-wrong)/((0.5-wrong)*(0.5-wrong)) + 2/float64(len(means))
	return d.fromMeans(ctx, d.newResult(tally.Reports), means, math.Sqrt(variance/reports))
}

// fromMeans decodes unbiased estimates, each with noise of the given deviation.
func (d *design) fromMeans(ctx context.Context, result *Result, means []float64, deviation float64) (*Result, error) {
	switch d.Statistic {
	case Mean:
		result.Mean, result.Deviation = d.mean.spell(means), deviation*d.mean.unit
		if d.isInMetres() {
			result.Unit = "m"
		}
		return result, nil
	case HeatMap:
		return d.withMap(ctx, result, estimate.Answers(d.Space.plane, d.fitGrid(), d.layers, means, deviation))
	}
	if clusters, marked := d.markedClusters(); marked {
		value, cluster := lipschitz.ClusterWeights(clusters, d.linear.Query.Norm)
		means = estimate.FromClusterMarks(clusters, means, value, cluster)
	}
	return d.withShares(result, means), nil
}

// fromCounts decodes the counts of noisy items.
func (d *design) fromCounts(ctx context.Context, result *Result, counts []float64) (*Result, error) {
	if jitter, isJitter := d.itemwise.Channel.(*randomizer.Jitter); isJitter {
		return d.withMap(ctx, result, estimate.Jittered(jitter.Plane, jitter.Grid, jitter.Scale(), counts))
	}
	channel, total := d.channel(), floats.Sum(counts)
	floats.Scale(1/total, counts)
	if d.Decoder == Unbiased || d.Decoder == Projected {
		shares, err := channel.Invert(counts)
		if err == nil {
			return d.withShares(result, shares), nil
		}
		// The budget is spent, so the answer must not be lost.
		result.Mechanism += ", decoded by em because the channel cannot be inverted"
	}
	shares, err := channel.EM(ctx, counts, total)
	if err != nil {
		return nil, err
	}
	return d.withShares(result, shares), nil
}

func (d *design) channel() estimate.Channel {
	return estimate.NewChannel(d.Space.finite, d.itemwise.Channel.(*randomizer.Response).Decay())
}

func (d *design) withShares(result *Result, shares []float64) *Result {
	if d.Decoder != Unbiased {
		shares = estimate.Project(shares)
	}
	for i, name := range d.Space.finite.List().Names {
		result.Shares = append(result.Shares, Share{name, shares[i]})
	}
	return result
}

func (d *design) withMap(ctx context.Context, result *Result, misfit estimate.Misfit) (*Result, error) {
	masses, err := estimate.Density(ctx, d.Space.plane, d.fitGrid(), misfit)
	if err != nil {
		return nil, err
	}
	result.Map = &Map{d.Space, d.fitGrid(), masses}
	return result, nil
}
