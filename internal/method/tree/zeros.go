package tree

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// Amounts and counts are often mostly zero. A leaf would spread those rows over its width, and so turn "none" into "some".

// A pile is the rows in which one column is zero.
type pile struct {
	column int
	domain codec.Domain
	code   uint64
	// rows is noisy, with this deviation.
	rows, deviation float64
}

func (p pile) isIn(codes partition.Range) bool { return codes.Low <= p.code && p.code <= codes.High }

// likelyPiles returns the columns in which, by the coarse counts, many rows share a leaf with zero and with other values.
func likelyPiles(s *schema.Schema, joint *treeFit) (piles []pile) {
	const leastShare = 0.05
	for j, column := range s.Columns {
		if code, reading := column.Encode([]byte("0")); column.Ordered && !column.IsTime() && reading == codec.Kept {
			piles = append(piles, pile{column: j, domain: column.Domain, code: code})
		}
	}
	return slices.DeleteFunc(piles, func(p pile) bool {
		// A profile that was learned may show already that zero is rare.
		if pieces := joint.profiles[p.column].Pieces; pieces.Weights[grid.Piece(pieces.Starts, p.code)] < leastShare*floats.Sum(pieces.Weights) {
			return true
		}
		mixed := 0.0
		joint.shape.VisitLeaves(func(at *partition.Cursor) {
			if codes := at.Range(p.column); p.isIn(codes) && codes.Low < codes.High {
				mixed += joint.masses[at.Node()]
			}
		})
		return mixed < leastShare*joint.masses[partition.Root]
	})
}

// countZeros pays from the budget of the joint tree's fine counts.
func (f *fitter) countZeros(ctx context.Context, s *schema.Schema, joint *treeFit) ([]pile, error) {
	// Each column gets one part. The fine counts keep these, or so many for each column that they lose a seventh at most.
	const leastRestParts, restPartsPerColumn = 20, 6
	piles := likelyPiles(s, joint)
	if len(piles) == 0 {
		return nil, nil
	}
	shares := joint.budgets[fineRound].Split(append([]int{max(leastRestParts, restPartsPerColumn*len(piles))}, slices.Repeat([]int{1}, len(piles))...)...)
	joint.budgets[fineRound] = shares[0]
	var requests []curator.TableRequest
	for i, p := range piles {
		charge := privacy.Charge{Step: "zeros", Columns: []string{s.Columns[p.column].Name}, Budget: shares[1+i]}
		requests = append(requests, curator.TableRequest{Grid: grid.Grid{grid.Ranges(p.column, p.cutOut([]uint64{0}))}, Charge: charge})
	}
	tables, err := f.curator.Tables(ctx, requests)
	for i, table := range tables {
		piles[i].rows, piles[i].deviation = table.Counts[requests[i].Grid[0].Of(piles[i].code)], math.Sqrt(table.Variance)
	}
	return piles, err
}

// cutOut adds to the starts of some pieces, so that zero is a piece of its own.
func (p pile) cutOut(starts []uint64) []uint64 {
	starts = append(slices.Clone(starts), p.code)
	if p.code < p.domain.Last() {
		starts = append(starts, p.code+1)
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// A leaf is a node, and its codes in a pile's column.
type leaf struct {
	node partition.Node
	partition.Range
}

// restore gives the finished tree about as many zeros as were counted, if it clearly has fewer.
// Zero gains weight in the column's profile, and its leaves gain any rows that they lack.
func (p pile) restore(joint *treeFit, fine curator.LeafCounts) (err error) {
	// Zero gets at most 2^heaviest times the weight of the whole profile, so that floats can still divide the rest.
	const clearly, lightest, heaviest, stepsPerBit = 3, -64, 10, 16
	profile := joint.profiles[p.column]
	shareOf := func(codes partition.Range) float64 { span := profile.SpanOf(codes); return span.Share() }
	var holders, others []leaf
	var shares []float64 // of the profile, in each holder
	held, own := 0.0, shareOf(partition.Range{Low: p.code, High: p.code})
	joint.shape.VisitLeaves(func(at *partition.Cursor) {
		if l, mass := (leaf{at.Node(), at.Range(p.column)}), joint.masses[at.Node()]; mass > 0 && p.isIn(l.Range) {
			holders, shares, held = append(holders, l), append(shares, shareOf(l.Range)), held+mass
		} else if !p.isIn(l.Range) && l.High <= p.domain.Top { // missing values stay as they are
			others = append(others, l)
		}
	})
	zerosWith := func(weight float64) (rows float64) {
		for i, l := range holders {
			rows += joint.masses[l.node] * (own + weight) / (shares[i] + weight)
		}
		return rows
	}
	weightAt := func(step int) float64 { return math.Exp2(lightest + float64(step)/stepsPerBit) }
	if held == 0 || p.rows < zerosWith(weightAt(0))+clearly*p.deviation {
		return nil
	}
	aim := min(p.rows, held-p.deviation/2) // the noise may hide some small values
	weight := weightAt(sort.Search((heaviest-lightest)*stepsPerBit, func(step int) bool { return zerosWith(weightAt(step)) >= aim }))
	if lacking := p.rows - held; lacking > clearly*p.deviation {
		gain := 1 + p.takeBack(lacking, others, joint.masses, fine)/held
		for _, l := range holders {
			joint.masses[l.node] *= gain
		}
	}
	joint.profiles[p.column], err = measure.NewProfile(p.addTo(profile.Pieces, weight), p.domain)
	return err
}

// takeBack takes up to so many rows from the leaves into which they leaked. An estimate is never negative, so it
// overstates leaves that are nearly empty. The raw counts do not, and summed over like values they show by how much.
func (p pile) takeBack(rows float64, from []leaf, masses []float64, raw curator.LeafCounts) (taken float64) {
	remoteness := func(l leaf) int { return bits.Len64(max(l.High, p.code) - min(l.Low, p.code)) }
	var there, excess [65]float64 // by remoteness
	for _, l := range from {
		place, _ := slices.BinarySearch(raw.Leaves, l.node)
		there[remoteness(l)] += masses[l.node]
		excess[remoteness(l)] += masses[l.node] - float64(raw.Counts[place])
	}
	for i := range excess {
		excess[i] = max(0, min(excess[i], there[i]))
	}
	leaked := floats.Sum(excess[:])
	taken = min(rows, leaked)
	for _, l := range from {
		if i := remoteness(l); excess[i] > 0 {
			masses[l.node] *= 1 - excess[i]/there[i]*(taken/leaked)
		}
	}
	return taken
}

// addTo returns the pieces with more weight at zero, as a multiple of all that they have.
func (p pile) addTo(old measure.Pieces, weight float64) measure.Pieces {
	pieces := measure.Pieces{Starts: p.cutOut(old.Starts)}
	for i, start := range pieces.Starts {
		k := grid.Piece(old.Starts, start)
		part := partition.RangeFrom(pieces.Starts, i, p.domain.Last()).Width() / partition.RangeFrom(old.Starts, k, p.domain.Last()).Width()
		pieces.Weights = append(pieces.Weights, part*old.Weights[k])
	}
	pieces.Weights[grid.Piece(pieces.Starts, p.code)] += weight * floats.Sum(old.Weights)
	return pieces
}
