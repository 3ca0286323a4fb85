package marginals

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// Method is the mechanism of this package. A MaxCells of zero is the default cap.
type Method struct{ MaxCells int }

// UsesDelta implements method.Method.
func (Method) UsesDelta() bool { return true }

// Check implements method.Method.
func (Method) Check(*schema.Schema, bool) error { return nil }

// Fit implements method.Method.
func (m Method) Fit(ctx context.Context, c *curator.Curator, budget privacy.Budget, _ uint64) (fitting.Result, error) {
	network, rows, err := fit(ctx, c, c.Schema(), budget, m.MaxCells)
	return fitting.Result{Measure: network, Rows: rows}, err
}

// Footprint implements method.Method.
func (m Method) Footprint(s *schema.Schema, epsilon float64) memory.Footprint {
	const perModelCell, perCandidateCell, perSampledCell, mostOrderedBins, mostUnindexedBits = 40, 16, 16, 256, 17
	var index memory.Part
	columns, bins, finest := float64(len(s.Columns)), 0.0, 1.0
	for _, column := range s.Columns {
		own := float64(column.Last()) + 1
		if column.Ordered || column.Open {
			own = min(own, mostOrderedBins)
		}
		bins, finest = bins+own, finest*own
		if fitting.Bits(column) >= mostUnindexedBits {
			index.PerRow = 8
		}
	}
	signal := epsilon / (10 * math.Sqrt(columns)) // about one row over the noise in a cell
	leastCells, mostCells := min(finest, cmp.Or(float64(m.MaxCells), leastDefaultCells)), min(finest, cmp.Or(float64(m.MaxCells), DefaultMaxCells))
	return memory.Footprint{
		index,
		{PerRow: perModelCell * cellsPerSignal * columns * signal, Least: perModelCell * leastCells, Most: perModelCell * mostCells},
		// The candidates are the tables of all pairs, and of some triples.
		{PerRow: perCandidateCell * columns * columns * 8 * signal, Most: perCandidateCell * min(columns*columns*mostCells, bins*bins/2+2e6, 2.5e7)},
		{PerRow: perSampledCell * columns, Least: perSampledCell * columns * 2e4, Most: perSampledCell * columns * 3e5},
		fitting.Writing(s, runtime.GOMAXPROCS(0)+1),
	}
}
