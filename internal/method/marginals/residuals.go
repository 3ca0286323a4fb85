package marginals

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A column that others predict closely lies on a thin diagonal, which bins would smear. The model
// sees its residual instead: what the prediction leaves over.

const (
	// A residual has this many codes to its deviation, and reaches so many deviations each way.
	residualCodes, residualReach = 256, 16
	// It is counted in so many bins on each side, which widen outwards, and each is then cut in atoms.
	residualBins, atomsPerBin = 14, 8
)

// findResiduals peels the columns that the cloud shows to be predictable, and counts their residuals in one pass.
func (f *fitter) findResiduals(ctx context.Context, c *cloud) error {
	order := f.peelingOrder(c)
	var requests []curator.TableRequest
	for _, r := range order {
		binning := grid.Ranges(c.scores[r.child].Column, residualStarts(f.columns[c.scores[r.child].Column].domain.Nullable))
		binning.Form = c.formOf(r)
		budget := f.purse.take(min(clamp(f.purse.shareFor(0.003*f.rows), 0.001, 0.01), 0.1/float64(len(order))))
		requests = append(requests, curator.TableRequest{Grid: grid.Grid{binning}, Charge: f.charge("residual counts", budget, columnsOf(binning)...)})
	}
	tables, err := f.curator.Tables(ctx, requests)
	for i, table := range tables {
		r, binning := order[i], requests[i].Grid[0]
		debugf("peel %v t=%.3f coef %.2f log %v", requests[i].Charge.Columns, r.looseness, r.coefficients, binning.Form.Scales)
		h := f.residualHistogram(binning, table)
		if r.looseness < tune("tight2", 0.15) { // an error in so tight a residual hardly shows in the real columns
			h.mostRungs = int(tune("rungs2", 2))
		} else if r.looseness < tight {
			h.mostRungs = int(tune("rungs3", 3))
		}
		f.peel(measure.Residual{Form: *binning.Form, Reach: 3 * r.deviation * c.scores[r.child].deviation}, h)
	}
	return err
}

func (f *fitter) peel(r measure.Residual, h *histogram) {
	j := r.Scales[0].Column
	r.Own = f.columns[j].pieces()
	f.residuals, f.columns[j] = append(f.residuals, r), h
}

func (c *cloud) formOf(r regression) *view.Form {
	const middle = residualCodes * residualReach
	perScore := residualCodes / r.deviation
	scores, weights, offset := []score{c.scores[r.child]}, []float64{perScore}, middle-perScore*c.means[r.child]
	for k, parent := range r.parents {
		weight := -perScore * r.coefficients[k]
		scores, weights, offset = append(scores, c.scores[parent]), append(weights, weight), offset-weight*c.means[parent]
	}
	scales, line := lineOf(scores, weights, offset)
	return &view.Form{Scales: scales, Line: line, Top: 2*middle - 1, Fallback: middle}
}

func residualStarts(isNullable bool) []uint64 {
	starts := []uint64{0}
	for i := 1 - residualBins; i < residualBins; i++ {
		starts = append(starts, uint64(residualCodes*(residualReach+0.8*math.Sinh(float64(i)/4))))
	}
	if isNullable {
		starts = append(starts, 2*residualCodes*residualReach)
	}
	return starts
}

// residualHistogram tapers the counts, and slopes each bin as its neighbours do.
func (f *fitter) residualHistogram(binning *grid.Binning, table curator.Table) *histogram {
	own := f.columns[binning.Column]
	h := &histogram{domain: binning.Form.Domain(f.schema.Domains()), form: binning.Form, starts: binning.Starts, deviation: deviationOf(table.Variance)}
	present := vector.Sum(own.values())
	h.masses = taperCounts(table.Counts[:2*residualBins], h.deviation, present, f.purse.whole.IsPure())
	scaleTo(h.masses, present)
	h.masses = append(h.masses, own.masses[len(own.values()):]...)

	bins := *h
	centre := func(codes partition.Range) float64 { return float64(codes.Low) + codes.Width()/2 }
	logDensity := func(bin int) float64 { return math.Log(bins.masses[bin] / bins.codes(bin).Width()) }
	var cuts []uint64
	for bin := range 2 * residualBins {
		cuts = appendEvenCuts(cuts, bins.codes(bin), atomsPerBin)
	}
	h.cutAt(cuts)
	for bin := range 2 * residualBins {
		before, after := max(bin-1, 0), min(bin+1, 2*residualBins-1)
		steepest := 4 / bins.codes(bin).Width()
		slope := clamp((logDensity(after)-logDensity(before))/(centre(bins.codes(after))-centre(bins.codes(before))), -steepest, steepest)
		atoms := h.masses[bin*atomsPerBin:][:atomsPerBin]
		for i := range atoms {
			atoms[i] *= math.Exp(slope * (centre(h.codes(bin*atomsPerBin+i)) - centre(bins.codes(bin))))
		}
		scaleTo(atoms, bins.masses[bin])
	}
	return h
}

// restoring returns the network with its residuals. Their ranks are taken from a sample of it.
func (f *fitter) restoring(ctx context.Context, network *measure.Network) (*measure.Network, error) {
	const sampleRows, ranks = 60_000, 257
	var sample []uint64
	if slices.ContainsFunc(f.residuals, func(r measure.Residual) bool { return r.Reach > 0 }) {
		err := network.Sample(ctx, int64(min(sampleRows, 20*f.rows+100)), 0, func(codes []uint64) error {
			sample = append(sample, codes...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	var restorers []*measure.Restorer
	domains := f.schema.Domains()
	for _, r := range slices.Backward(f.residuals) {
		var numbers []float64
		for row := range slices.Chunk(sample, len(domains)) {
			if number, ok := r.Number(row, domains); ok && r.Reach > 0 && row[r.Scales[0].Column] <= r.Top {
				numbers = append(numbers, number)
			}
		}
		slices.Sort(numbers)
		for i := 0; i < ranks && len(numbers) > 0; i++ {
			r.Ranks = append(r.Ranks, numbers[int(measure.RankLevel(i, ranks)*float64(len(numbers)-1))])
		}
		restorer, err := measure.NewRestorer(r, domains)
		if err != nil {
			return nil, err
		}
		restorer.Restore(sample, 0)
		restorers = append(restorers, restorer)
	}
	return network.Restoring(restorers), nil
}
