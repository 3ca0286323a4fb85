// Package fitting is what the methods share: what they return, and the memory that they all need.
package fitting

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/schema"
)

// A Result is what a method found.
type Result struct {
	Measure measure.Measure
	// Rows estimates the table's number of rows.
	Rows    float64
	Moments *release.MomentFit
	// FreeCertificate, if set, bounds the error of a sample of so many rows, and spends nothing.
	FreeCertificate func(rows int64) *release.Certificate
}

// ErrInEngine refuses a method whose questions an engine cannot answer.
func ErrInEngine(cause error) error {
	return message.BadOption(cause, "With --engine, use tree, privtree or marginals, or moments with --target w1, smooth, matern, laplace, ntk or sliced on up to 4 columns.")
}

// Bits returns the base-2 logarithm of a column's number of codes.
func Bits(column *codec.Column) float64 { return math.Log2(float64(column.Last()) + 1) }

// Index is the memory for counting the cells of a tree over all columns: a key for each
// row, and the row's number too if keys are long.
func Index(s *schema.Schema) memory.Part {
	var steps float64
	for _, column := range s.Columns {
		steps += math.Ceil(Bits(column)) + 1
	}
	if steps > 64 {
		return memory.Part{PerRow: 12}
	}
	return memory.Part{PerRow: 8}
}

// Writing is the memory for so many blocks of synthetic rows at once.
func Writing(s *schema.Schema, blocks int) memory.Part {
	const perCell, mostPerBlock = 16, 28 << 20
	return memory.Part{PerRow: perCell * float64(len(s.Columns)), Most: float64(blocks) * mostPerBlock}
}

// Auto names the method that suits a schema: a tree for up to three columns, or for four
// with no category.
func Auto(s *schema.Schema) release.Method {
	hasCategory := slices.ContainsFunc(s.Columns, func(c *codec.Column) bool { return !c.Ordered })
	if len(s.Columns) > 0 && len(s.Columns) <= 3 || len(s.Columns) == 4 && !hasCategory {
		return "tree"
	}
	return "marginals"
}
