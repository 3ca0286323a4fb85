package measure

import (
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

// cumulative tilts a row's cumulative shares of the bins from first up to end.
func (t *tilting) cumulative(row int, plain []float32, first, end int32) []float32 {
	products, below := t.products[first:end], float32(0)
	for i, through := range plain[first:end] {
		products[i], below = float64(through-below), through
	}
	factorsOf := func(l *lookup) []float64 { return t.factors[l.places[l.bins[row]]+first:][:len(products)] }
	lookups := t.lookups
	for ; len(lookups) >= 3; lookups = lookups[3:] { // three at a time spare most of the stores
		a, b, c := factorsOf(&lookups[0]), factorsOf(&lookups[1]), factorsOf(&lookups[2])
		for i := range products {
			products[i] *= a[i] * b[i] * c[i]
		}
	}
	for k := range lookups {
		for i, factor := range factorsOf(&lookups[k]) {
			products[i] *= factor
		}
	}
	total := 0.0
	for i, product := range products {
		total += product
		products[i] = total
	}
	if !(1e-300 < total && total < 1e300) {
		return plain
	}
	for i, through := range products {
		t.shares[int(first)+i] = float32(through / total)
	}
	return t.shares
}
