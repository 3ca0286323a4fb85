package marginals

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A trip ends minutes after it starts, on an axis of a year. No table of the two times is fine enough
// to show that, so the model sees one of them as the exact time since the other.

const (
	// Two times are close within this part of their spread. Most rows must have them so.
	closeShare, mostRows = 0.1, 2.0 / 3
	maxTimePairs         = 24
	// A parent is missing in at most this share of the rows that have its child.
	orphanShare = 0.05
)

// A duration is a child time, less its parent.
type duration struct {
	view.Form
	zero   uint64  // the code of no time at all
	window float64 // in codes, of times that are close
	apart  float64 // the two medians, as a part of the child's spread
	// isRuled is set if a rule orders the two. Their form then has only the codes that are allowed.
	isRuled bool
	allowed partition.Range
}

// findDurations peels each column that follows another closely: by a rule, or as a test of times that are spread alike shows.
func (f *fitter) findDurations(ctx context.Context) error {
	order := f.durationOrder()
	found := f.ruledDurations(order)
	tested, err := f.testDurations(ctx, f.durationCandidates(order, found))
	found = append(found, tested...)
	if err != nil || len(found) == 0 {
		return err
	}
	// A child is peeled before its parent.
	slices.SortFunc(found, func(a, b duration) int {
		return cmp.Compare(slices.Index(order, b.child()), slices.Index(order, a.child()))
	})
	return f.learnDurations(ctx, found)
}

func (d *duration) child() int { return d.Scales[0].Column }

// testDurations returns, for each child, the candidate whose rows are closest, if most are close.
func (f *fitter) testDurations(ctx context.Context, candidates []duration) (found []duration, err error) {
	share := f.purse.shareFor(0.015 * f.rows)
	if len(candidates) == 0 || share > 0.04 {
		return nil, nil
	}
	candidates = candidates[:min(len(candidates), int(0.12/share), maxTimePairs)]
	var requests []curator.TableRequest
	for _, d := range candidates {
		binning := d.closeness()
		requests = append(requests, curator.TableRequest{Grid: grid.Grid{binning}, Charge: f.charge("looking for durations", f.purse.take(share), columnsOf(binning)...)})
	}
	tables, err := f.curator.Tables(ctx, requests)
	if err != nil {
		return nil, err
	}
	var nearness []float64
	for i, d := range candidates {
		child, counts := d.Scales[0].Column, tables[i].Counts
		present, noise := f.rows*(1-f.columns[child].missingShare()), deviationOf(tables[i].Variance)
		near, far := counts[veryClose]+counts[isClose], counts[isFar]
		if near < mostRows*present || near < far+5*noise || counts[orphaned] > orphanShare*present+2*noise {
			continue
		}
		if last := len(found) - 1; last < 0 || found[last].Scales[0].Column != child {
			found, nearness = append(found, d), append(nearness, near+counts[veryClose])
		} else if near+counts[veryClose] > nearness[last] {
			found[last], nearness[last] = d, near+counts[veryClose]
		}
	}
	return found, nil
}

// durationOrder lists the columns that may have a part in a duration. A parent comes before its child, so there is no cycle.
func (f *fitter) durationOrder() (order []int) {
	depths := map[int]int{} // by the longest chain of rules that leads to a column
	for range min(len(f.orders), len(f.varying)) {
		for _, gap := range f.orders {
			depths[gap.A], depths[gap.B] = max(depths[gap.A], depths[gap.B]+1), max(depths[gap.B], 1)
		}
	}
	for _, j := range f.varying {
		if (f.schema.Columns[j].IsTime() || depths[j] > 0) && f.schema.Columns[j].Top <= view.MaxTop {
			order = append(order, j)
		}
	}
	rank := func(j int) float64 {
		rank := math.Floor(f.columns[j].missingShare() / orphanShare)
		if f.focused[j] { // as a parent it is counted as it is
			rank -= 0.5
		}
		return rank
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(depths[a], depths[b])) })
	return order
}

// durationCandidates lists each child's parents together.
func (f *fitter) durationCandidates(order []int, ruled []duration) (candidates []duration) {
	times := slices.DeleteFunc(slices.Clone(order), func(j int) bool { return !f.schema.Columns[j].IsTime() })
	for i, child := range times {
		isTaken := slices.ContainsFunc(ruled, func(d duration) bool { return d.child() == child })
		for _, parent := range slices.Backward(times[max(0, i-4):i]) {
			if d, ok := f.durationOf(child, parent); ok && !isTaken {
				candidates = append(candidates, d)
			}
		}
	}
	return candidates
}

// durationOf reports false for two times whose medians are too far apart for their rows to be close.
func (f *fitter) durationOf(child, parent int) (_ duration, ok bool) {
	a, b, h := f.schema.Columns[child], f.schema.Columns[parent], f.columns[child]
	// All is in the child's codes. Its parent's are ratio times as long, and start lead earlier.
	ratio, lead := wholeIfNear(b.Step()/a.Step()), wholeIfNear((a.Value(0)-b.Value(0))/a.Step())
	spread, zero := h.quantile(0.9)-h.quantile(0.1), math.Ceil(ratio*float64(b.Top)-lead)
	top := float64(a.Top) + lead + zero + 1
	apart := math.Abs(h.quantile(0.5)+lead-ratio*f.columns[parent].quantile(0.5)) / spread
	if apart > 0.5 || closeShare*spread < 2 || zero < 1 || top <= zero || top > view.MaxTop {
		return duration{}, false
	}
	// Code 0 is out of every duration's reach, and marks a row without its parent. The half step keeps rounding off the edges.
	line := view.Line{Weights: []float64{1, -ratio}, Offset: lead + zero + 1 + min(ratio, 1)/2}
	form := view.Form{Scales: []view.Scale{{Column: child}, {Column: parent}}, Line: line, Top: uint64(top) + 1}
	return duration{Form: form, zero: uint64(zero) + 1, window: closeShare * spread, apart: apart, allowed: partition.Range{Low: 1, High: form.Top}}, true
}

// wholeIfNear undoes the rounding of times that were held as days.
func wholeIfNear(x float64) float64 {
	if whole := math.Round(x); whole != 0 && math.Abs(x-whole) < 1e-3 {
		return whole
	}
	return x
}

// The bins of closeness.
const (
	veryClose = iota
	isClose
	isFar
	orphaned
	absent
)

func (d *duration) closeness() *grid.Binning {
	b := &grid.Binning{Column: d.Scales[0].Column, Form: &d.Form, Size: absent + 1, Starts: []uint64{0, 1}, Bins: []int32{orphaned, isFar}}
	for i, gap := range [4]float64{-d.window, -d.window / 16, d.window/16 + 1, d.window + 1} {
		if start, bin := d.after(gap), [4]int32{isClose, veryClose, isClose, isFar}[i]; start == b.Starts[len(b.Starts)-1] {
			b.Bins[len(b.Bins)-1] = bin
		} else {
			b.Starts, b.Bins = append(b.Starts, start), append(b.Bins, bin)
		}
	}
	b.Starts, b.Bins = append(b.Starts, d.Top+1), append(b.Bins, absent)
	return b
}

// after returns the code of a duration.
func (d *duration) after(codes float64) uint64 {
	return uint64(clamp(float64(d.zero)+codes, 1, float64(d.Top)))
}

// learnDurations puts each duration's histogram in its child's place.
func (f *fitter) learnDurations(ctx context.Context, found []duration) error {
	var learners []learner
	for _, d := range found {
		r := newRangeLearner(d.Scales[0].Column, d.Domain(f.schema.Domains()), f.purse.take(min(max(0.05, 0.3/float64(len(f.varying))), 0.15/float64(len(found)))))
		r.form, r.alone, r.edges = &d.Form, append(r.alone, d.zero), []uint64{d.allowed.Low, min(d.allowed.High+1, d.Top)}
		for gap := 4 * d.window; gap > max(1, d.window/1e5); gap /= 4 {
			r.hints = append(r.hints, d.after(-gap), d.after(gap))
		}
		learners = append(learners, r)
	}
	if _, err := f.teach(ctx, learners); err != nil {
		return err
	}
	for i, h := range finishAll(learners, f.rows) {
		f.clearNoise(found[i], h)
		clearFarTails(found[i], h)
		scaleTo(h.masses, f.rows)
		f.peel(measure.Residual{Form: found[i].Form}, h)
	}
	return nil
}

// leftOver is what stays of an emptied atom, since a profile has no empty piece.
const leftOver = 1e-9

// noiseInSide is about the most that noise would put in a whole side of a duration's histogram.
func noiseInSide(h *histogram) float64 { return 3 * math.Sqrt(12) * h.deviation }

// clearFarTails empties what lies far beyond nearly all durations, unless it stands out of the noise. The
// bounds allow a stay of a year, and a handful of those would double the mean of stays that last hours.
func clearFarTails(d duration, h *histogram) {
	const farBeyond = 8
	zero, share := float64(d.zero), min(0.25, max(0.02, noiseInSide(h)/vector.Sum(h.values())))
	reach := farBeyond * max(h.quantile(1-share)-zero, zero-h.quantile(share), 1)
	below, above := d.after(-reach), d.after(reach)
	h.cutAt([]uint64{below, above})
	for _, side := range [2][]float64{h.masses[1:max(1, grid.Piece(h.starts, below))], h.values()[grid.Piece(h.starts, above):]} {
		if vector.Sum(side) < noiseInSide(h) {
			floats.Scale(leftOver, side)
		}
	}
}

// clearNoise empties the codes that a rule forbids. Without one, it empties a side of zero that holds no more than noise would.
func (f *fitter) clearNoise(d duration, h *histogram) {
	h.edges = nil
	zero, noise := grid.Piece(h.starts, d.zero), noiseInSide(h)
	if !d.isRuled {
		for _, side := range [2][]float64{h.masses[min(1, zero):zero], h.values()[zero+1:]} {
			if mass := vector.Sum(side); mass < min(noise, 0.2*vector.Sum(h.values())) {
				floats.Scale(leftOver, side)
			}
		}
		return
	}
	for atom, start := range h.starts[:len(h.values())] {
		isOrphan := start == 0 && f.schema.Columns[d.Scales[1].Column].Nullable
		if !isOrphan && (start < d.allowed.Low || start > d.allowed.High) {
			h.masses[atom] *= leftOver
		}
	}
}
