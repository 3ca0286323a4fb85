// Package linked is the measure of linked tables: a network for the root, and for each other table a model
// of its own columns given their context. It draws whole families, and sees no real row.
package linked

import (
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema"
)

// A Child draws a row of a view column by column, and each column rung by rung. Inside its last bin, a column follows its profile.
type Child struct {
	// Anchors, if there are any, choose between whole broods. Each has no step, and its values are logarithms.
	Anchors []Factor
	// Horizon is the code of the order at which sequences seem to end, or zero if that is not known.
	Horizon uint64

	table    *schema.Table
	ladders  grid.Ladders // of all the view's columns
	profiles []*measure.Profile
	steps    [][]*Step // by own column
	// forbidden lists the terms that each own column is the last to bear on.
	forbidden []region.Region
}

// A Step narrows a column to a bin of the next rung. A bin's weight is its share of the profile, times its value in every factor.
type Step struct {
	grid.Axis
	Factors []Factor
	spans   []measure.Span // by bin
	// firsts says which bins each of the rung before is cut into.
	firsts []int32
}

// A Factor is a table over some columns that are known before a step, and then the step's own bins.
type Factor struct {
	Given  grid.Scope
	Values []float32
	// offsets holds, for each given axis, how far each of that column's top bins moves a cell.
	offsets [][]int32
}

// NewChild returns the model of a table whose own columns are independent. Those have profiles.
func NewChild(t *schema.Table, ladders grid.Ladders, profiles []*measure.Profile) *Child {
	c := &Child{table: t, ladders: ladders, profiles: profiles, steps: make([][]*Step, len(profiles)), forbidden: termsByLastColumn(t)}
	for j, profile := range profiles {
		for rung := 1; rung <= ladders[j].Top(); rung++ {
			s, starts := &Step{Axis: grid.Axis{Column: j, Rung: rung}, firsts: ladders[j].Firsts(rung, rung-1)}, ladders[j].Starts[rung]
			for bin := range starts {
				s.spans = append(s.spans, profile.SpanOf(partition.RangeFrom(starts, bin, t.View.Columns[j].Last())))
			}
			c.steps[j] = append(c.steps[j], s)
		}
	}
	return c
}

// NewFactor returns a factor of a step, without values.
func (c *Child) NewFactor(s *Step, given grid.Scope) Factor { return c.newFactor(given, len(s.spans)) }

func (c *Child) newFactor(given grid.Scope, bins int) Factor {
	f := Factor{Given: given}
	for i, axis := range given {
		ladder, stride := c.ladders[axis.Column], int32(c.ladders.Cells(given[i+1:])*bins)
		offsets := ladder.Coarsen(ladder.Top(), axis.Rung)
		for bin := range offsets {
			offsets[bin] *= stride
		}
		f.offsets = append(f.offsets, offsets)
	}
	return f
}

// CellOf returns where the values for a row begin.
func (f *Factor) CellOf(bins []uint16) (cell int32) {
	for i, offsets := range f.offsets {
		cell += offsets[bins[f.Given[i].Column]]
	}
	return cell
}

// MostFactor bounds a factor's values both ways, so that each leaves every bin a chance.
const MostFactor = 1e6
