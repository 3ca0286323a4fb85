package emd

import (
	"errors"
	"fmt"
	"math"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// A design is a mechanism, calibrated from public values alone.
//
// Stored plans are rebuilt by this code, and their reports are decoded by its noise and
// lattice. A change to either needs a new plan format. The choice of noise and of
// resolution is stored in the plan, and may be improved freely.
type design struct {
	Options
	target randomizer.Target
	people int64
	// resolution is the fineness of a heat map's mechanism.
	resolution int

	// Exactly one of linear, itemwise and unary is set, and mechanism is the same value.
	mechanism randomizer.Mechanism
	linear    *randomizer.Linear
	itemwise  *randomizer.Itemwise
	unary     *randomizer.Unary

	mean   meanQuery
	layers []lipschitz.Layer
}

// newDesign checks options and builds their mechanism. A resolution of 0 is chosen here.
func newDesign(o Options, people int64, resolution int) (*design, error) {
	d := &design{Options: o, people: people, resolution: resolution}
	if err := d.build(); err != nil {
		return nil, message.Mark(err, message.ErrOption)
	}
	return d, nil
}

func (d *design) build() (err error) {
	if err := d.fillAndCheck(); err != nil {
		return err
	}
	d.target, err = d.Options.target()
	if err != nil {
		return err
	}
	if d.people < 1 || d.people > maxPeople {
		return message.WithRemedy(errors.New("the number of people is not from 1 to "+message.Number(int64(maxPeople))), "Give the number who are sure to take part.")
	}
	if d.resolution != 0 && (d.Statistic != HeatMap || d.resolution < 2 || d.resolution > d.finestResolution()) {
		return errors.New("the resolution is out of range")
	}
	switch {
	case d.Items > 0:
		err = d.buildItemwise()
		d.mechanism = d.itemwise
	case d.isUnary():
		err = d.buildUnary()
		d.mechanism = d.unary
	default:
		err = d.chooseLinear()
		d.mechanism = d.linear
	}
	return err
}

// maxProposals bounds the work that a plan can ask of a device. A noisy value takes up
// to as many proposals, on average, as there are values.
const maxProposals = 1 << 26

func (d *design) buildItemwise() (err error) {
	if d.Statistic == Frequency && len(d.Space.finite.List().Names) > lipschitz.MaxPairedValues {
		return message.WithRemedy(fmt.Errorf("item-wise frequencies take up to %s", message.Count(lipschitz.MaxPairedValues, "value")), "Keep the most common values, or release the items themselves.")
	}
	if d.Space.finite != nil && d.Items > maxProposals/len(d.Space.finite.List().Names) {
		return message.WithRemedy(errors.New("so many items among so many values would take too long"), "Choose fewer items, or keep the most common values.")
	}
	pool := privacy.Pool{Own: int64(d.Items), Total: int64(d.Items)}
	if d.Model != Local {
		pool.Total *= d.people
	}
	var grid metric.Grid
	if d.resolution > 0 {
		grid = d.Space.plane.Grid(d.resolution)
	}
	d.itemwise, err = randomizer.NewItemwise(d.Space.metric, grid, pool, d.Model == Shuffle, d.target)
	if err == nil && d.Statistic == HeatMap && d.resolution == 0 {
		d.resolution = d.jitterResolution()
		return d.buildItemwise()
	}
	return err
}

func (d *design) buildUnary() (err error) {
	if d.Statistic == Frequency {
		d.unary, err = randomizer.NewUnary(len(d.Space.finite.List().Names), func(item metric.Item) int { return int(item) }, d.target.Epsilon)
		return err
	}
	if d.resolution == 0 {
		d.resolution = d.unaryResolution()
	}
	plane := d.Space.plane
	grid := plane.Grid(d.resolution)
	d.layers = []lipschitz.Layer{lipschitz.Cells(plane, grid)}
	d.unary, err = randomizer.NewUnary(grid.Size(), func(item metric.Item) int { return plane.Cell(grid, item) }, d.target.Epsilon)
	return err
}

// chooseLinear builds the linear mechanism with the noise that was asked for, or else
// with the one that promises the least error.
func (d *design) chooseLinear() error {
	if d.Noise == "" && d.Statistic == HeatMap {
		d.Noise = d.mapNoise()
	}
	if d.Noise != "" {
		return d.buildLinear()
	}
	var (
		best    design
		lowest  = math.Inf(1)
		failure error
	)
	for _, kind := range []Noise{Laplace, KNorm, Gaussian} {
		candidate := *d
		candidate.Noise = kind
		if kind == Gaussian && d.target.Delta.IsZero() {
			continue
		}
		// A tie goes to the earlier, which is simpler.
		const clearGain = 0.999
		if err := candidate.buildLinear(); err != nil {
			failure = err
		} else if deviation := candidate.linearError(); deviation < lowest*clearGain {
			best, lowest = candidate, deviation
		}
	}
	if best.linear == nil {
		return failure
	}
	*d = best
	return nil
}

// linearError returns the noise in one coordinate of the answer, from one draw.
func (d *design) linearError() float64 {
	if clusters, marked := d.markedClusters(); marked {
		value, _ := lipschitz.ClusterWeights(clusters, d.linear.Query.Norm)
		return d.linear.Deviation() / value
	}
	return d.linear.Deviation()
}

// markedClusters reports whether the linear query marks clusters as well as values.
func (d *design) markedClusters() (*metric.Clusters, bool) {
	clusters, clustered := d.Space.metric.(*metric.Clusters)
	return clusters, clustered && d.Statistic == Frequency && d.Form != UserLevel
}

func (d *design) buildLinear() (err error) {
	var q lipschitz.Query
	norm := noises[d.Noise].Norm()
	switch clusters, marked := d.markedClusters(); {
	case d.Statistic == Mean:
		d.mean, err = d.Query.spec.in(d.Space, norm)
		q = d.mean.Query
	case d.Statistic == HeatMap:
		q = d.mapQuery()
	case marked:
		q = lipschitz.ClusterIndicator(clusters, norm)
	case d.Form == UserLevel:
		q = lipschitz.Indicator(d.Space.finite, norm)
	default:
		q, err = lipschitz.TightIndicator(d.Space.finite, norm)
	}
	if err == nil {
		d.linear, err = randomizer.NewLinear(q, noises[d.Noise], d.target)
	}
	return err
}

func (d *design) mapQuery() (q lipschitz.Query) {
	if d.resolution == 0 {
		d.resolution = d.linearResolution()
	}
	if plane := d.Space.plane; d.Noise == Laplace {
		q, d.layers = lipschitz.Hats(plane, plane.Grid(d.resolution), plane.Grid((d.resolution+1)/2), plane.Grid((d.resolution+3)/4))
	} else {
		q, d.layers = lipschitz.Waves(plane, d.resolution)
	}
	return q
}

// describe names the mechanism for a reader.
func (d *design) describe() string {
	switch {
	case d.unary != nil:
		return "unary encoding of one item from each person, in " + message.Count(d.unary.Longest(), "bin")
	case d.linear != nil:
		return fmt.Sprintf("a linear query of %s, with %s noise", message.Count(d.linear.Query.Size, "number"), d.Noise)
	}
	text := "item-wise release of " + message.Count(d.Items, "item") + " from each person"
	if jitter, isJitter := d.itemwise.Channel.(*randomizer.Jitter); isJitter {
		text += ", each moved by about " + d.Space.spellLength(jitter.Scale()*d.target.Scale.Unit) + " on each axis"
	}
	return text
}

func (s *Space) spellLength(length float64) string {
	if s.IsGlobe() {
		return message.Number(int64(math.Ceil(length))) + " m"
	}
	return fmt.Sprintf("%.3g", length)
}
