package measure

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/region"
)

// A Portion is a measure's rows that have given codes in some columns. Rounding may let a few others in.
type Portion struct {
	// Measure is nil if there are none. That of a network draws residuals in their columns' places.
	Measure Measure
	// Share is their part of the whole, once it is multiplied by their mean weight.
	Share float64
	// Weigh, if set, returns the weight of a row that the portion drew. Otherwise all weigh 1.
	Weigh func(row []uint64) float64
}

// within returns the profile with all but nothing outside some codes.
func (p *Profile) within(codes region.Set) *Profile {
	last, starts := p.Whole().High, slices.Clone(p.Starts)
	for _, r := range codes {
		starts = append(starts, r.Low, min(r.High, last-1)+1)
	}
	slices.Sort(starts)
	pieces, total := Pieces{Starts: slices.Compact(starts)}, 0.0
	for i, start := range pieces.Starts {
		weight := 0.0
		if parent := grid.Piece(p.Starts, start); codes.Has(start) {
			weight = p.Weights[parent] * partition.RangeFrom(pieces.Starts, i, last).Width() / p.pieces[parent].Width()
		}
		pieces.Weights, total = append(pieces.Weights, weight), total+weight
	}
	for i, weight := range pieces.Weights {
		pieces.Weights[i] = max(weight/max(total, 1e-300), 1e-200)
	}
	narrowed, err := NewProfile(pieces, codec.Domain{Top: last})
	if err != nil { // as only a column of one code could cause
		return p
	}
	return narrowed
}

// shareIn returns how much of a span's probability lies in some codes.
func (p *Profile) shareIn(span Span, codes region.Set) (share float64) {
	for _, r := range codes.And(region.Set{span.Range}) {
		part := span
		if r.Low > part.Low {
			part = p.Cut(&part, r.Low)[partition.Right]
		}
		if r.High < part.High {
			part = p.Cut(&part, r.High+1)[partition.Left]
		}
		share += span.ShareOf(&part)
	}
	return share
}

// portionWeight is the total that a portion's whole weights are scaled to.
const portionWeight = 1 << 44

// Within implements Measure.
func (t *Tree) Within(parts []region.Part) Portion {
	walker, masses, total := NewWalker(t.shape.Cursor(), t.profiles), make([]float64, t.shape.Len()), 0.0
	var visit func(partition.Side, float64)
	visit = func(partition.Side, float64) {
		node := walker.Node()
		isApart := func(part region.Part) bool { return !part.Codes.Meets(walker.Range(part.Column)) }
		switch {
		case t.weights[node] == 0 || slices.ContainsFunc(parts, isApart):
		case !t.shape.IsLeaf(node):
			walker.Halves(visit)
		default:
			masses[node] = float64(t.weights[node]) / float64(t.weights[partition.Root])
			for _, part := range parts {
				masses[node] *= t.profiles[part.Column].shareIn(walker.spans[part.Column], part.Codes)
			}
			total += masses[node]
		}
	}
	visit(0, 0)
	if !(total > 1e-200) {
		return Portion{}
	}
	profiles := slices.Clone(t.profiles)
	for _, part := range parts {
		profiles[part.Column] = profiles[part.Column].within(part.Codes)
	}
	floats.Scale(portionWeight/WeightsPerRow/total, masses)
	return Portion{Measure: NewTree(t.shape, masses, profiles), Share: total}
}

// Within implements Measure. A box whose side keeps several stretches becomes several boxes.
func (b *Boxes) Within(parts []region.Part) Portion {
	sides, stretches := slices.Clone(b.sides), make([][][]uint32, len(parts)) // by part, then by side
	for k, part := range parts {
		sides[part.Column] = nil
		for _, side := range b.sides[part.Column] {
			var places []uint32
			for _, stretch := range part.Codes.And(region.Set{side}) {
				places, sides[part.Column] = append(places, uint32(len(sides[part.Column]))), append(sides[part.Column], stretch)
			}
			stretches[k] = append(stretches[k], places)
		}
	}
	picks := make([]uint32, len(sides))
	var divide func(box, k int, share float64, use func(share float64))
	divide = func(box, k int, share float64, use func(float64)) {
		if k == len(parts) {
			use(share)
			return
		}
		j := parts[k].Column
		for _, picks[j] = range stretches[k][b.picks[box*len(sides)+j]] {
			divide(box, k+1, share*sides[j][picks[j]].Width()/b.side(box, j).Width(), use)
		}
	}
	each := func(use func(share float64)) {
		for box := range len(b.starts) - 1 {
			copy(picks, b.picks[box*len(sides):])
			divide(box, 0, float64(b.starts[box+1]-b.starts[box])/float64(b.total()), use)
		}
	}
	narrowed, total := NewBoxes(sides), 0.0
	each(func(share float64) { total += share })
	if !(total > 1e-200) {
		return Portion{}
	}
	each(func(share float64) { narrowed.Add(uint64(share/total*portionWeight), picks) })
	return Portion{Measure: narrowed, Share: total}
}
