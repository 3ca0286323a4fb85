package marginals

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/method/marginals/density"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/grid"
)

// A plane is a map's fitted rows, on a grid that is far finer than the model's.
type plane struct {
	columns [2]int
	starts  [2][]uint64 // of each column's intervals, with one for a missing value
	masses  []float64
}

const (
	// A column is cut in planeParts, and the model sees planeRungs of them.
	planeParts, planeRungs = 128, 5
	// Below mapSignal, a pass would be no better than a marginal. It needs no more than ampleSignal.
	mapSignal, ampleSignal = 100, 20_000
)

// mapPassShare is less in a wide table, where a map is one pair among many.
func (f *fitter) mapPassShare() float64 { return min(0.02, 0.2/float64(len(f.varying))) }

// boxDeviations says, for each pass, above how many deviations' worth of rows a box is cut.
var boxDeviations = []float64{8, 5, 4, 4, 4, 4}

// measurePlane counts boxes of the grid, pass after pass. Each pass cuts them where the rows seem to
// be, and in other places than the last, so that each tells something new.
func (f *fitter) measurePlane(ctx context.Context, columns [2]int) (*plane, error) {
	p := &plane{columns: columns}
	var axes [2]density.Axis
	var cells grid.Grid
	for k, j := range columns {
		p.starts[k], axes[k] = planeAxis(f.columns[j])
		cells = append(cells, grid.Ranges(j, p.starts[k]))
	}
	census, err := f.curator.Census(ctx, cells)
	if err != nil {
		return nil, err
	}
	share, width := min(f.mapPassShare(), f.purse.shareFor(f.rows/ampleSignal)), len(p.starts[1])
	inner := [2]int{len(axes[0].Masses), len(axes[1].Masses)}
	fit, random := density.New(axes), rand.New(rand.NewPCG(uint64(columns[0]), uint64(columns[1])))
	var deviation float64
	var strips [4]float64 // the rows that lack neither value, the second, the first, and both
	stripOf := func(cell int) int { return 2*min(cell/width/inner[0], 1) + min(cell%width/inner[1], 1) }
	for _, least := range boxDeviations {
		budget := f.purse.take(share)
		deviation, err = deviationFor(budget)
		if err != nil {
			return nil, err
		}
		boxOf, boxes := fit.Boxes(least*max(deviation, 1), random)
		groups := make([]int32, cells.Cells())
		for cell := range groups {
			groups[cell] = int32(boxes - 1 + stripOf(cell))
			if stripOf(cell) == 0 {
				groups[cell] = boxOf[cell/width*inner[1]+cell%width]
			}
		}
		table, err := census.Groups(groups, f.charge("map counts", budget, columns[:]...))
		if err != nil {
			return nil, err
		}
		for strip, count := range table.Counts[boxes:] {
			strips[1+strip] += count / float64(len(boxDeviations))
		}
		if err := fit.Observe(ctx, boxOf, table.Counts[:boxes], max(deviation, 1), least); err != nil {
			return nil, err
		}
	}
	deviation /= math.Sqrt(float64(len(boxDeviations)))
	p.fill(fit.Thinned(deviation), strips, stripOf, deviation, f.rows)
	for k, j := range columns {
		p.reshape(k, f.columns[j], 2*deviation)
	}
	return p, nil
}

// planeAxis cuts a column half by its rows and half by its length, so that both towns and open country have room.
func planeAxis(own *histogram) (starts []uint64, axis density.Axis) {
	low, high, end := own.quantile(0.002), own.quantile(0.998), float64(own.domain.Top)
	low, high = max(0, low-0.05*(high-low)), min(end+1, high+0.05*(high-low))
	var places []float64
	for i := 0.5; i < 8*planeParts; i++ {
		places = append(places, own.quantile(i/(8*planeParts)), low+(high-low)*i/(8*planeParts))
	}
	slices.Sort(places)
	starts = append([]uint64{0, uint64(low), uint64(min(high, end))}, own.edges...)
	for part := 1; part < planeParts; part++ {
		starts = append(starts, uint64(min(places[part*len(places)/planeParts], end)))
	}
	slices.Sort(starts)
	starts = withMissing(slices.Compact(starts), own.domain)
	own.cutAt(starts)
	h, unit := own.pooled(starts), max(own.quantile(0.98)-own.quantile(0.02), 1)
	axis = density.Axis{Masses: h.values(), Deviation: own.deviation}
	for interval := range axis.Masses {
		axis.Lengths = append(axis.Lengths, h.codes(interval).Width()/unit)
	}
	return starts, axis
}

// fill lays the fitted density out on the whole grid. A row that lacks one value has the other as all rows do.
func (p *plane) fill(fitted []float64, strips [4]float64, stripOf func(int) int, deviation, rows float64) {
	width := len(p.starts[1])
	p.masses = make([]float64, len(p.starts[0])*width)
	for cell := range p.masses {
		if stripOf(cell) == 0 {
			p.masses[cell], fitted = fitted[0], fitted[1:]
		}
	}
	across, down, total := p.margin(0), p.margin(1), vector.Sum(p.masses)
	for cell := range p.masses {
		if strip := stripOf(cell); strip > 0 {
			count := max(strips[strip], deviation/10)
			thinned := count * count * count / (count*count + deviation*deviation)
			p.masses[cell] = thinned * [4]float64{0, across[cell/width] / total, down[cell%width] / total, 1}[strip]
		}
	}
	scaleTo(p.masses, rows)
}

func (p *plane) margin(k int) []float64 {
	margin, width := make([]float64, len(p.starts[k])), len(p.starts[1])
	for cell, mass := range p.masses {
		margin[[2]int{cell / width, cell % width}[k]] += mass
	}
	return margin
}

// reshape gives a column the plane's margin. Inside an interval it keeps its own shape.
func (p *plane) reshape(k int, h *histogram, deviation float64) {
	was, margin := h.pooled(p.starts[k]).masses, p.margin(k)
	for atom, start := range h.starts {
		interval := grid.Piece(p.starts[k], start)
		h.masses[atom] = max(h.masses[atom]*margin[interval]/was[interval], 1e-9)
	}
	h.cuts, h.deviation = p.starts[k], min(h.deviation, max(deviation, minDeviation))
}

// table sums the plane in coarser intervals, with the second column's last or, if turned, first.
func (p *plane) table(starts [2][]uint64, isTurned bool) []float64 {
	table, width := make([]float64, len(starts[0])*len(starts[1])), len(p.starts[1])
	for cell, mass := range p.masses {
		i, j := grid.Piece(starts[0], p.starts[0][cell/width]), grid.Piece(starts[1], p.starts[1][cell%width])
		if isTurned {
			table[j*len(starts[0])+i] += mass
		} else {
			table[i*len(starts[1])+j] += mass
		}
	}
	return table
}

// observeMaps starts the model from each plane, and holds it there.
func (f *fitter) observeMaps() {
	ladders := f.model.ladders
	for _, p := range f.maps {
		a, b := p.columns[0], p.columns[1]
		scope := grid.Scope{{Column: a, Rung: ladders[a].Top()}, {Column: b, Rung: ladders[b].Top()}}
		for !f.limit.Fits(scope) && lowerWidest(ladders, scope, nil) {
		}
		target := p.table([2][]uint64{ladders[a].Starts[scope[0].Rung], ladders[b].Starts[scope[1].Rung]}, false)
		across, down := projected(ladders, target, scope, scope[:1]), projected(ladders, target, scope, scope[1:])
		// From a factor of 1, the slack would leave rows in the empty cells.
		factor := make([]float64, len(target))
		for cell, mass := range target {
			factor[cell] = mass * f.rows / (across[cell/len(down)] * down[cell%len(down)])
		}
		f.model.add(&measurement{scope: scope, factor: factor, target: target, slack: min(0.5, f.model.slackFor(f.model.deviation))})
		f.admit(scope)
		f.pool.mapped[columnSet{a, b, -1}] = true
	}
}

// extend gives the plane's columns one more rung, of all their intervals, and returns the two steps that draw it.
func (p *plane) extend(ladders grid.Ladders, columns []*histogram) (steps []measure.Conditional, err error) {
	a, b := p.columns[0], p.columns[1]
	coarse := grid.Axis{Column: b, Rung: ladders[b].Top()}
	var fine [2]grid.Axis
	for k, j := range p.columns {
		ladders[j], err = grid.NewLadder(j, columns[j].domain, grid.Rungs{Starts: append(slices.Clone(ladders[j].Starts), p.starts[k])})
		if err != nil {
			return nil, err
		}
		fine[k] = grid.Axis{Column: j, Rung: ladders[j].Top()}
	}
	return []measure.Conditional{
		{Scope: grid.Scope{coarse, fine[0]}, Weights: narrowed(p.table([2][]uint64{ladders[a].Starts[fine[0].Rung], ladders[b].Starts[coarse.Rung]}, true))},
		{Scope: fine[:], Weights: narrowed(p.masses)},
	}, nil
}
