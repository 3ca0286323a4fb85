package moments

import (
	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/feature"
)

// These many points stay in the first cache while these many ridges pass over them.
const (
	batchPoints = 64
	batchRidges = 32
)

// hats is the operator from the shares of some points to the hats of some ridges.
type hats struct {
	// coordinates holds the points column by column, size apart.
	coordinates []float64
	size        int
	ridges      []placedRidge
	moments     int
	// intervals, if not nil, is left by Apply with each point's interval: batch by batch,
	// and within one ridge by ridge, which is the order in which they are read.
	intervals []uint8
}

// A placedRidge gives a point's place in intervals from its first knot.
type placedRidge struct {
	feature.Ridge
	weights []float64
	offset  float64
	first   int // of its moments
}

func (h *hats) add(ridges ...feature.Ridge) {
	for _, r := range ridges {
		weights := floats.ScaleTo(make([]float64, len(r.Direction)), 1/r.Spacing(), r.Direction)
		h.ridges = append(h.ridges, placedRidge{Ridge: r, weights: weights, offset: -r.Low / r.Spacing(), first: h.moments})
		h.moments += r.Intervals + 1
	}
}

func (r *placedRidge) of(moments []float64) []float64 { return moments[r.first:][:r.Intervals+1] }

// project sets the places of the points from first on, less the ridge's offset.
func (h *hats) project(places []float64, r *placedRidge, first int) {
	clear(places)
	vector.AddCombination(places, r.weights, h.coordinates[first:], h.size)
}

// interval returns the one that a place is in or nearest to, and how far along it.
func interval(place float64, last int) (k int, along float64) {
	k = int(place)
	if place < 0 {
		return 0, 0
	} else if k > last {
		return last, 1
	}
	return k, place - float64(k)
}

// Apply implements operator.
func (h *hats) Apply(moments, shares []float64) {
	clear(moments)
	parallel.Stretches(len(h.ridges), min(batchRidges, len(h.ridges)/4+1), func(firstRidge, endRidge int) {
		var buffer [batchPoints]float64
		var unused [batchPoints]uint8
		for first := 0; first < h.size; first += batchPoints {
			shares := shares[first:min(first+batchPoints, h.size)]
			places, intervals := buffer[:len(shares)], unused[:]
			for i := firstRidge; i < endRidge; i++ {
				r := &h.ridges[i]
				h.project(places, r, first)
				if h.intervals != nil {
					intervals = h.intervals[first*len(h.ridges)+i*len(places):]
				}
				r.share(r.of(moments), places, shares, intervals)
			}
		}
	})
}

// share adds each point's share to the knots around it.
func (r *placedRidge) share(knots, places, shares []float64, intervals []uint8) {
	offset, last := r.offset, len(knots)-2
	shares, intervals = shares[:len(places)], intervals[:len(places)]
	for n, place := range places {
		k, along := interval(place+offset, last)
		upper, pair := shares[n]*along, (*[2]float64)(knots[k:])
		pair[0] += shares[n] - upper
		pair[1] += upper
		intervals[n] = uint8(k)
	}
}

// Adjoint implements operator.
func (h *hats) Adjoint(shares, moments []float64) {
	clear(shares)
	parallel.Stretches(h.size, 8*batchPoints, func(first, end int) {
		places, shares := make([]float64, end-first), shares[first:end]
		for i := range h.ridges {
			r := &h.ridges[i]
			h.project(places, r, first)
			own, offset, last := r.of(moments), r.offset, r.Intervals-1
			for n, place := range places {
				k, along := interval(place+offset, last)
				shares[n] += own[k] + along*(own[k+1]-own[k])
			}
		}
	})
}
