package linked

import (
	"math/rand/v2"

	"github.com/moraine/moraine/internal/numeric/vector"
)

// A drawer draws rows of one table, one at a time. Independent draws would add an error near that of the privacy noise,
// so it keeps what each factor's cells are owed, and leans towards paying that.
type drawer struct {
	opener
	random *rand.Rand
	debts  map[*Step][][]float32 // by factor, then cell
	// isEven is unset while the rows that follow one another are of few families: evening those out would tie siblings together.
	isEven bool

	bins            []uint16
	openings        []opening
	chances, leaned []float64
	cells           []int32
}

func newDrawer(c *Child, seed, stream uint64) *drawer {
	return &drawer{opener: opener{Child: c}, random: rand.New(rand.NewPCG(seed, stream)), debts: map[*Step][][]float32{}, bins: make([]uint16, len(c.ladders))}
}

// binContext finds the top bins of a row's context.
func (c *Child) binContext(bins []uint16, row []uint64) {
	for j := len(c.profiles); j < len(row); j++ {
		bins[j] = uint16(c.ladders[j].Binning(c.ladders[j].Top()).Of(row[j]))
	}
}

// complete draws a row's own columns. It reports false if the rules seem to leave it none.
func (d *drawer) complete(row []uint64) bool {
	const tries = 100
	d.binContext(d.bins, row)
	for j, failures := 0, 0; j < len(d.profiles); j++ {
		d.openings = d.appendOpenings(d.openings[:0], row, j)
		if len(d.openings) == 0 {
			if failures++; failures == tries {
				return false
			}
			j = -1
			continue
		}
		d.bins[j] = 0
		for _, s := range d.steps[j] {
			d.take(s, d.bins, d.openings)
		}
		row[j] = d.codeIn(j, d.bins[j], d.openings)
	}
	return true
}

// weigh returns the weights, before any factor, of the bins that one bin of the rung before is cut into, and how many are open.
func (s *Step) weigh(weights []float64, was uint16, openings []opening) (_ []float64, open int) {
	for bin := s.firsts[was]; bin < s.firsts[was+1]; bin++ {
		weight := max(s.spans[bin].Share(), 1e-15) * shareOf(&s.spans[bin], openings)
		weights = append(weights, weight)
		if weight > 0 {
			open++
		}
	}
	return weights, open
}

// take moves a row's bin in the step's column one rung up.
func (d *drawer) take(s *Step, bins []uint16, openings []opening) {
	was := bins[s.Column]
	first := s.firsts[was]
	bins[s.Column] = uint16(first)
	if s.firsts[was+1] == first+1 {
		return
	}
	var open int
	d.chances, open = s.weigh(d.chances[:0], was, openings)
	if open == 1 {
		bins[s.Column] += uint16(pick(d.chances, 0))
		return
	}
	chances := d.chances
	d.cells = vector.Resize(d.cells, len(s.Factors))
	for k := range s.Factors {
		d.cells[k] = s.Factors[k].CellOf(bins) + first
		for i, value := range s.Factors[k].Values[d.cells[k]:][:len(chances)] {
			chances[i] *= float64(value)
		}
		if k%4 == 3 { // before the product can overflow
			normalize(chances)
		}
	}
	normalize(chances)
	if d.isEven {
		bins[s.Column] += uint16(d.pickEvenly(s))
	} else {
		bins[s.Column] += uint16(pick(chances, d.random.Float64()))
	}
}

func normalize(weights []float64) {
	scale := 1 / vector.Sum(weights)
	for i := range weights {
		weights[i] *= scale
	}
}

// pick returns the place at which the weights' running sum passes a point. That place has weight.
func pick(weights []float64, point float64) (place int) {
	for i, weight := range weights {
		if weight > 0 {
			place, point = i, point-weight
			if point < 0 {
				break
			}
		}
	}
	return place
}

// pickEvenly never gives a chance to a bin that has none.
func (d *drawer) pickEvenly(s *Step) int {
	debts, chances := d.debts[s], d.chances
	if debts == nil {
		for _, f := range s.Factors {
			debts = append(debts, make([]float32, len(f.Values)))
		}
		d.debts[s] = debts
	}
	d.leaned = vector.Resize(d.leaned, len(chances))
	leaned := d.leaned
	clear(leaned)
	for k, cell := range d.cells {
		for i, debt := range debts[k][cell:][:len(leaned)] {
			leaned[i] += float64(debt)
		}
	}
	for i, debt := range leaned {
		leaned[i] = chances[i] * (1 + max(debt, 0)) / (1 - min(debt, 0))
	}
	picked := pick(leaned, d.random.Float64()*vector.Sum(leaned))
	for k, cell := range d.cells {
		owed := debts[k][cell:][:len(chances)]
		for i, chance := range chances {
			owed[i] += float32(chance)
		}
		owed[picked]--
	}
	return picked
}

// codeIn draws a code from the open part of a top bin.
func (d *drawer) codeIn(j int, bin uint16, openings []opening) uint64 {
	span := d.profiles[j].Whole()
	if steps := d.steps[j]; len(steps) > 0 {
		span = steps[len(steps)-1].spans[bin]
	}
	d.chances = d.chances[:0]
	for i := range openings {
		d.chances = append(d.chances, openings[i].shareOf(&span))
	}
	span = span.Within(&openings[pick(d.chances, d.random.Float64()*vector.Sum(d.chances))].Span)
	position := d.profiles[j].Quantile(&span, d.random.Float64())
	if order := d.ladders[j].Order; len(order) > 0 {
		return uint64(order[position])
	}
	return position
}
