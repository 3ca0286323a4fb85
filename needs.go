package moraine

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"github.com/moraine/moraine/internal/method/marginals"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// This file foresees the memory that each job takes beside the table, in bytes. The figures
// are measured peaks, rounded up: too low a one risks a crash, and too high a one refuses a
// table that would fit. They see true counts, and decide only whether reading goes on.

const useAnEngine = "Put it in PostgreSQL or Spark and count it there with --engine (see docs/engines.md), or allow Moraine more memory."

const (
	perText   = 100 // to count, class, sort and recode a distinct cell of an open column
	perPerson = 40  // to group a person's rows
)

func (p plan) reserving(ctx context.Context) context.Context {
	epsilon := p.epsilon.Float64() / float64(p.rowsPerUnit())
	remedy := useAnEngine
	if p.MaxCells > marginals.DefaultMaxCells {
		remedy += " A lower --max-cells needs less too."
	}
	return table.For(ctx, table.Purpose{Remedy: remedy, Needs: func(t *table.Table) int64 {
		rows, copies, capping := float64(t.Rows()), 0.0, 0.0
		if t.People != nil {
			people := float64(len(t.People.IDs))
			capping, rows = 5*rows+perPerson*people, min(rows, people*float64(p.MaxRowsPerUser))
			copies += rows * float64(t.RowBytes())
		}
		if texts := t.DistinctTexts(); texts > 0 {
			copies += rows*float64(t.RowBytes()) + perText*float64(texts)
		}
		return int64(copies + max(capping, p.fittingNeeds(t, rows, epsilon)+p.certifyingNeeds(rows)))
	}})
}

func (p plan) fittingNeeds(t *table.Table, rows, epsilon float64) float64 {
	columns, steps, widest := float64(len(t.Columns)), 0.0, 0.0
	for _, column := range t.Schema.Columns {
		bits := math.Log2(float64(column.Last()) + 1)
		steps, widest = steps+math.Ceil(bits)+1, max(widest, bits)
	}
	// The index has a key for each row, and the row's number too if keys are long.
	index := 8 * rows
	if steps > 64 {
		index = 12 * rows
	}
	// A tree has at most some leaves for each noise scale's worth of rows.
	tree := func(leavesPerSignal float64) float64 {
		const perLeaf = 100
		return index + perLeaf*min(rows*min(leavesPerSignal*epsilon, 8), math.Exp2(steps-columns), partition.MaxLeaves) + writingNeeds(rows, columns, 1)
	}
	switch p.Method.resolve(t.Schema) {
	case Marginals:
		// A column with few codes is counted without the index.
		if index = 8 * rows; widest < 17 {
			index = 0
		}
		return index + p.marginalsNeeds(t.Schema, rows, epsilon) + writingNeeds(rows, columns, runtime.GOMAXPROCS(0)+1)
	case Moments:
		const leastFit, mostFit = 130 << 20, 520 << 20
		return index + min(leastFit+50*rows*epsilon, mostFit)
	case PrivTree:
		return tree(0.1)
	case PMM:
		return tree(1)
	}
	return tree(0.45)
}

func (p plan) marginalsNeeds(s *schema.Schema, rows, epsilon float64) float64 {
	const perModelCell, perCandidateCell, perSampledCell, mostOrderedBins = 40, 16, 16, 256
	columns, bins, finest := float64(len(s.Columns)), 0.0, 1.0
	for _, column := range s.Columns {
		own := float64(column.Last()) + 1
		if column.Ordered || column.Open {
			own = min(own, mostOrderedBins)
		}
		bins, finest = bins+own, finest*own
	}
	signal := rows * epsilon / (10 * math.Sqrt(columns)) // about the rows over the noise in a cell
	model := min(finest, cmp.Or(float64(p.MaxCells), max(1e5, min(40*columns*signal, marginals.DefaultMaxCells))))
	// The candidates are the tables of all pairs, and of some triples.
	candidates := min(columns*columns*min(8*signal, model), bins*bins/2+2e6, 2.5e7)
	return perModelCell*model + perCandidateCell*candidates + perSampledCell*columns*min(max(rows, 2e4), 3e5)
}

func (p plan) certifyingNeeds(rows float64) float64 {
	const perRow, most = 300, 60 << 20
	if !p.Certify {
		return 0
	}
	return min(perRow*rows, most)
}

// writingNeeds is for so many blocks of synthetic rows at once.
func writingNeeds(rows, columns float64, blocks int) float64 {
	const perCell, mostPerBlock = 16, 28 << 20
	return min(perCell*rows*columns, float64(blocks)*mostPerBlock)
}

func reservingToCheck(ctx context.Context) context.Context {
	return table.For(ctx, table.Purpose{Remedy: useAnEngine, Needs: func(t *table.Table) int64 {
		if t.People == nil {
			return perText * t.DistinctTexts()
		}
		return perText*t.DistinctTexts() + perPerson*int64(len(t.People.IDs))
	}})
}

// reservingToCompare is for a table that is compared with one of so many rows, which is held already.
func reservingToCompare(ctx context.Context, otherRows int) context.Context {
	const remedy = "Compare a random sample of each table, or allow Moraine more memory. Unlike synth and check, eval has no --engine."
	return table.For(ctx, table.Purpose{Remedy: remedy, Needs: func(t *table.Table) int64 {
		// Each table becomes floats, the real one is resampled, and the figures copy both.
		const copies, perRow = 2, 60
		rows, asFloats := int64(t.Rows()), 8*int64(len(t.Columns)+1)
		return rows*asFloats + (rows+int64(otherRows))*(copies*asFloats+perRow)
	}})
}
