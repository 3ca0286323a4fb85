// Package measure holds fitted distributions over rows, and samples them.
//
// A measure is built from noisy values alone, so nothing here costs privacy, and
// its randomness may be seeded.
package measure

import (
	"context"

	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/region"
)

// A Measure is a distribution over rows of codes.
type Measure interface {
	Sampler
	// Within conditions it on some columns' codes.
	Within(parts []region.Part) Portion
}

// A Sampler draws rows of codes.
type Sampler interface {
	// Sample draws rows in random order, and passes them to emit in batches, as
	// one row's codes after another's. A batch is valid, and may be changed, only during that call.
	// The same seed gives the same rows, on any number of cores.
	Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error
}

// A Weighted measure is a list of cells.
type Weighted interface {
	Measure
	// Cells yields the cells that have weight, in order. Each is valid until the next.
	Cells(seed uint64, yield func(*Cell) bool)
}

// A Cell is a part of a Weighted measure.
type Cell struct {
	Share  float64           // of the whole measure
	Ranges []partition.Range // by column
	Point  []uint64          // a row drawn from the cell
}

// WeightsPerRow makes whole weights fine enough that their rounding is far below any noise.
const WeightsPerRow = 256
