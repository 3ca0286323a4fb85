package ruled

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/region"
)

// A model has no rows in the cells that a rule forbids whole. But a comparison can cut through a cell, and a full model may
// not hold a rule at all. A row that breaks one gets the least change that mends it, with values from other rows of the model.

const (
	donorRows = 4096
	// A changed value is one of the nearest few that would do, so that they do not pile up on the boundary.
	nearDonors = donorRows / 64
	// Changing a category, or to or from a missing value, costs as much as moving a number past this share of the rows.
	jumpCost = 0.5
)

type repairer struct {
	Rows
	// donors are rows that keep the rules, and values holds each column's codes among them, in order.
	donors, values [][]uint64
	// naming lists, by column, the terms that look at it, and named the columns of each term.
	naming []region.Region
	named  [][]int
}

// apply mends some rows in place.
func (r *repairer) apply(ctx context.Context, codes []uint64, random *rand.Rand) error {
	broken := r.Schema.Broken
	if len(broken) == 0 {
		return nil
	}
	holders := map[int][][]uint64{}
	for row := range slices.Chunk(codes, len(r.Schema.Columns)) {
		if !broken.Has(row) {
			continue
		}
		if r.donors == nil {
			if err := r.prepare(ctx); err != nil {
				return err
			}
		}
		// A changed column is then in no broken term, so it is never changed again.
		for term := broken.First(row); term >= 0; term = broken.First(row) {
			if !r.swapOne(row, &broken[term], codes, holders, random) && !r.changeOne(row, r.named[term], random) {
				r.borrow(row, random)
			}
		}
	}
	return nil
}

func (r *repairer) prepare(ctx context.Context) error {
	s := r.Schema
	r.naming, r.values = make([]region.Region, len(s.Columns)), make([][]uint64, len(s.Columns))
	for _, term := range s.Broken {
		r.named = append(r.named, term.Columns())
		for _, j := range term.Columns() {
			r.naming[j] = append(r.naming[j], term)
		}
	}
	err := r.Model.Sample(ctx, donorRows, 0, func(codes []uint64) error {
		for row := range slices.Chunk(codes, len(s.Columns)) {
			if !s.Broken.Has(row) {
				r.donors = append(r.donors, slices.Clone(row))
			}
		}
		return nil
	})
	if r.donors == nil {
		r.donors = [][]uint64{s.Example}
	}
	for j := range r.values {
		for _, donor := range r.donors {
			r.values[j] = append(r.values[j], donor[j])
		}
		slices.Sort(r.values[j])
	}
	return err
}

// swapOne trades one of two compared values with another of the rows, if that column then breaks no rule in either.
// That keeps the column's distribution, which a change would push to one side. Holders lists, by column, the rows that have a value.
func (r *repairer) swapOne(row []uint64, term *region.Term, codes []uint64, holders map[int][][]uint64, random *rand.Rand) bool {
	const tries, mostCost = 32, 0.4
	if len(term.Gaps) == 0 {
		return false
	}
	var partner []uint64
	column, least := 0, mostCost
	for _, j := range [2]int{term.Gaps[0].A, term.Gaps[0].B} {
		if holders[j] == nil {
			for other := range slices.Chunk(codes, len(row)) {
				if other[j] <= r.Schema.Columns[j].Top {
					holders[j] = append(holders[j], other)
				}
			}
		}
		for i := 0; i < tries && len(holders[j]) > 0; i++ {
			other := holders[j][random.IntN(len(holders[j]))]
			row[j], other[j] = other[j], row[j]
			if !r.naming[j].Has(row) && !r.naming[j].Has(other) {
				if cost := r.costOfMove(j, row[j], other[j]); cost < least {
					partner, column, least = other, j, cost
				}
			}
			row[j], other[j] = other[j], row[j]
		}
	}
	if partner != nil {
		row[column], partner[column] = partner[column], row[column]
	}
	return partner != nil
}

func (r *repairer) rankOf(j int, code uint64) int {
	rank, _ := slices.BinarySearch(r.values[j], code)
	return rank
}

// costOfMove is the share of a column's values that lie between two codes.
func (r *repairer) costOfMove(j int, from, to uint64) float64 {
	return math.Abs(float64(r.rankOf(j, from)-r.rankOf(j, to))) / float64(max(1, r.rankOf(j, r.Schema.Columns[j].Top)))
}

// changeOne gives the cheapest of some columns a code with which it breaks no rule. It reports false if none has one.
func (r *repairer) changeOne(row []uint64, columns []int, random *rand.Rand) bool {
	best, bestCode, bestCost := -1, uint64(0), math.Inf(1)
	for _, j := range columns {
		allowed := region.Between(0, r.Schema.Columns[j].Last())
		for i := range r.naming[j] {
			if breaking := r.naming[j][i].Slice(row, j, allowed); len(breaking) > 0 {
				allowed = allowed.Without(breaking)
			}
		}
		if len(allowed) == 0 {
			continue
		}
		if code, cost := r.propose(j, row[j], allowed, random); cost < bestCost {
			best, bestCode, bestCost = j, code, cost
		}
	}
	if best >= 0 {
		row[best] = bestCode
	}
	return best >= 0
}

// propose returns an allowed code for a column, and what it costs to move there.
func (r *repairer) propose(j int, was uint64, allowed region.Set, random *rand.Rand) (code uint64, cost float64) {
	column, values := r.Schema.Columns[j], r.values[j]
	// stretch returns the donors' values in a range.
	stretch := func(codes partition.Range) []uint64 {
		end, _ := slices.BinarySearchFunc(values, codes.High, func(value, high uint64) int { return cmp.Or(cmp.Compare(value, high), -1) })
		return values[r.rankOf(j, codes.Low):end]
	}
	if present := allowed.And(region.Between(0, column.Top)); column.Ordered && was <= column.Top && len(present) > 0 {
		edge, distance := present.Nearest(was)
		// It goes about as far past the boundary as it fell short, but past few donors.
		beyond := region.Between(edge-min(edge, distance), edge)
		if edge > was {
			beyond = region.Between(edge, edge+min(column.Top-edge, distance))
		}
		code = edge
		if near := stretch(beyond[0]); len(near) > 0 {
			step := random.IntN(min(len(near), nearDonors))
			if edge < was {
				step = len(near) - 1 - step
			}
			code, _ = present.Nearest(near[step])
		}
		return code, r.costOfMove(j, was, code) + 1e-3*random.Float64()
	}
	code, seen := allowed[random.IntN(len(allowed))].Low, 0
	for _, codes := range allowed {
		own := stretch(codes)
		seen += len(own)
		if len(own) > 0 && random.IntN(seen) < len(own) {
			code = own[random.IntN(len(own))]
		}
	}
	return code, jumpCost * (2 - float64(seen)/float64(len(values))) // a common value is the less surprising
}

// borrow copies the columns of each broken term from one donor. That ends, since a term whose columns are all the donor's is not broken.
func (r *repairer) borrow(row []uint64, random *rand.Rand) {
	donor, broken := r.donors[random.IntN(len(r.donors))], r.Schema.Broken
	for term := broken.First(row); term >= 0; term = broken.First(row) {
		for _, j := range r.named[term] {
			row[j] = donor[j]
		}
	}
}
