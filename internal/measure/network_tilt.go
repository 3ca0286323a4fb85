package measure

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/grid"
)

// A Tilt multiplies a step's weights, by the row's bin in one more column. So a step can depend on
// many columns, where a table of them all would be too large.
type Tilt struct {
	By grid.Axis
	// Factors has, for each bin of By, one for each bin of the step's target.
	Factors []float32
}

// A factor lies from 1/MaxTilt to MaxTilt.
const MaxTilt = 1e4

func (n *Network) tiltsFit(s *step, reached []int) bool {
	return !slices.ContainsFunc(s.Tilts, func(t Tilt) bool {
		return t.By.Column < 0 || t.By.Column >= len(reached) || t.By.Rung < 0 || t.By.Rung > reached[t.By.Column] ||
			len(t.Factors) != n.ladders.Size(t.By)*n.ladders.Size(s.target()) ||
			slices.ContainsFunc(t.Factors, func(f float32) bool { return !(1/MaxTilt <= f && f <= MaxTilt) })
	})
}

// A tilting applies one step's tilts, row by row.
type tilting struct {
	lookups  []lookup
	factors  []float64
	products []float64
	shares   []float32
}

func (d *drawing) newTilting(s *step) *tilting {
	if len(s.Tilts) == 0 {
		return nil
	}
	fine := d.ladders.Size(s.target())
	t := &tilting{products: make([]float64, fine), shares: make([]float32, fine)}
	for _, tilt := range s.Tilts {
		t.lookups = append(t.lookups, d.lookup(tilt.By, int32(len(t.factors)), int32(fine)))
		for _, factor := range tilt.Factors {
			t.factors = append(t.factors, float64(factor))
		}
	}
	return t
}

// totals returns a row's running totals of its tilted chances of the bins from first up to end.
func (t *tilting) totals(row int, plain []float32, first, end int32) []float64 {
	products, below := t.products[first:end], float32(0)
	for i, through := range plain[first:end] {
		products[i], below = float64(through-below), through
	}
	for _, l := range t.lookups {
		for i, factor := range t.factors[l.places[l.bins[row]]+first:][:len(products)] {
			products[i] *= factor
		}
	}
	total := 0.0
	for i, product := range products {
		total += product
		products[i] = total
	}
	if !(1e-300 < total && total < 1e300) {
		for i, through := range plain[first:end] {
			products[i] = float64(through)
		}
	}
	return products
}

// cumulative tilts a row's cumulative shares of those bins.
func (t *tilting) cumulative(row int, plain []float32, first, end int32) []float32 {
	totals := t.totals(row, plain, first, end)
	for i, through := range totals {
		t.shares[int(first)+i] = float32(through / totals[len(totals)-1])
	}
	return t.shares
}

// finish ends a row's search at once.
func (t *tilting) finish(s *search, row int, cumulative []float32) {
	totals := t.totals(row, cumulative[s.base:], s.at-s.base, s.at-s.base+s.left)
	point := float64(math.Float32frombits(uint32(s.point))) * totals[len(totals)-1]
	for _, through := range totals[:len(totals)-1] {
		s.at += int32(^math.Float64bits(point-through) >> 63) // with no branch to mispredict
	}
}
