// Package ruled gives a fitted measure its last word: it mends the few rows that break one of the schema's
// rules, works out the computed columns, and draws rows on a condition. It sees no real row.
package ruled

import (
	"context"
	"math/rand/v2"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/schema"
)

// Rows are a model's, as they are written but for the computed columns. A certificate is about these.
type Rows struct {
	Model  measure.Measure
	Schema *schema.Schema
}

// Sample implements measure.Sampler.
func (r Rows) Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	repairs, random := &repairer{Rows: r}, rand.New(rand.NewPCG(seed, 0))
	return r.Model.Sample(ctx, rows, seed, func(codes []uint64) error {
		if err := repairs.apply(ctx, codes, random); err != nil {
			return err
		}
		return emit(codes)
	})
}

// Written are Rows with the computed columns too.
type Written Rows

// Sample implements measure.Sampler.
func (w Written) Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	var written []uint64
	return Rows(w).Sample(ctx, rows, seed, func(codes []uint64) error {
		if w.Schema.Written() == w.Schema {
			return emit(codes)
		}
		written = w.Schema.Compute(written[:0], codes)
		return emit(written)
	})
}
