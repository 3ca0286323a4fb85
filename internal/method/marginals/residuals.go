package marginals

import (
	"context"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A column that others predict closely lies on a thin diagonal, which bins would smear. The model
// sees its residual instead: what the prediction leaves over.

const (
	// A residual has this many codes to its deviation, and reaches so many deviations each way.
	residualCodes, residualReach = 256, 16
	atomsPerBin                  = 8
	// Its counts aim at this noise, as a part of the rows.
	residualNoise = 0.003
	// The outermost rows of a column, so many deviations' worth, are too noisy to rank by.
	unrankedDeviations = 10
)

// findResiduals peels the columns that the cloud shows to be predictable, and counts their residuals in one pass.
func (f *fitter) findResiduals(ctx context.Context, c *cloud) error {
	order := f.peelingOrder(c)
	var requests []curator.TableRequest
	for _, r := range order {
		form := c.formOf(r)
		binning := grid.Ranges(form.Scales[0].Column, withMissing(residualRuler.cuts(form.Top, 1), form.Domain(f.schema.Domains())))
		binning.Form = form
		budget := f.purse.take(min(clamp(f.purse.shareFor(residualNoise*f.rows), 0.001, 0.01), 0.1/float64(len(order))))
		requests = append(requests, curator.TableRequest{Grid: grid.Grid{binning}, Charge: f.charge("residual counts", budget, columnsOf(binning)...)})
	}
	tables, err := f.curator.Tables(ctx, requests)
	for i, table := range tables {
		r, binning := order[i], requests[i].Grid[0]
		h := f.residualHistogram(binning, table)
		h.discount = 1 - clamp(math.Sqrt(r.looseness/0.7), 0.1, 1)
		residual := measure.Residual{Form: *binning.Form, Reach: 3 * r.deviation * c.scores[r.child].deviation}
		// A value so heavy that it fills a tail, such as a top code, is no noise.
		if own := f.columns[binning.Column]; own.quantile(0.995)-own.quantile(0.99) > 1 {
			residual.Tail = min(unrankedDeviations*own.deviation/f.rows, 0.1)
		}
		f.peel(residual, h)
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

// residualRuler has a knot at each edge of the bins that a residual is counted in.
var residualRuler = ruler{centre: residualCodes * residualReach, unit: 0.8 * residualCodes}

// residualHistogram fits a curve to the counts. As many rows are missing as in the column itself.
func (f *fitter) residualHistogram(binning *grid.Binning, table curator.Table) *histogram {
	own, deviation := f.columns[binning.Column], deviationOf(table.Variance)
	h := &histogram{domain: binning.Form.Domain(f.schema.Domains()), form: binning.Form, starts: binning.Starts, deviation: deviation}
	for _, count := range table.Counts {
		h.masses = append(h.masses, max(count, 0))
	}
	h.cutAt(residualRuler.cuts(h.domain.Top, atomsPerBin))
	atoms := make([]int, len(h.values()))
	for atom := range atoms {
		atoms[atom] = atom
	}
	masses, _ := h.curveOver(atoms, residualRuler, []*survey{{starts: binning.Starts, counts: table.Counts}}, deviation).fit(h.masses)
	scaleTo(masses, vector.Sum(own.values()))
	h.masses = append(masses, own.masses[len(own.values()):]...)
	return h
}

// restoring returns the network with its residuals. Their ranks are taken from a sample of it.
func (f *fitter) restoring(ctx context.Context, network *measure.Network) (*measure.Network, error) {
	const sampleRows, ranks = 30_000, 257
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
			r.Ranks = append(r.Ranks, numbers[int(r.Level(i, ranks)*float64(len(numbers)-1))])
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
