package measure

import (
	"context"

	"github.com/moraine/moraine/internal/query/grid"
)

// A Draft is a sample whose steps are given one at a time, so that each can be fitted to the rows so far.
type Draft struct{ drawing }

// NewDraft returns rows that are on rung 0 of every column.
func NewDraft(ladders grid.Ladders, rows int, seed uint64) *Draft {
	d := new(Draft)
	d.start(&Network{ladders: ladders}, rows, newRandom(seed, 0, 0))
	return d
}

// Rows returns their number.
func (d *Draft) Rows() int { return len(d.order) }

// Reached returns the rung that a column has been drawn to.
func (d *Draft) Reached(column int) int { return d.reached[column] }

// TopBins returns each column's bins, once all steps are taken.
func (d *Draft) TopBins() [][]uint16 { return d.bins }

// Take draws a step. Balancing is slower, and evens out its pairs with the earlier columns.
func (d *Draft) Take(ctx context.Context, next Conditional, isBalanced bool) error {
	s, ok := d.newStep(next, d.reached)
	if !ok {
		return errNetwork
	}
	watched := 0
	if isBalanced {
		watched = mostWatched
	}
	d.take(&s, watched)
	return ctx.Err()
}

// Chances are each row's, in a step that is not yet taken.
type Chances struct {
	draft  *Draft
	target grid.Axis
	// Row i is open to the bins from firsts[was[i]] up to the next first. Their chances are listed row after row.
	was     []uint16
	firsts  []int32
	chances []float32
}

// Chances returns those of the next step, without its tilts.
func (d *Draft) Chances(next Conditional) (*Chances, error) {
	s, ok := d.newStep(next, d.reached)
	if !ok {
		return nil, errNetwork
	}
	d.findContexts(&s)
	c, fine := &Chances{draft: d, target: s.target(), was: d.bins[s.target().Column], firsts: d.choices(&s)}, int32(d.ladders.Size(s.target()))
	for row, was := range c.was {
		below := float32(0)
		for _, through := range s.cumulative[d.contexts[row]*fine:][c.firsts[was]:c.firsts[was+1]] {
			c.chances, below = append(c.chances, through-below), through
		}
	}
	return c, nil
}

// An Expectation is the table that a step would give, with the variance of independent draws.
type Expectation struct{ Counts, Variances []float64 }

// Expect returns the table of an axis that has been reached, and of one that the step reaches or passes.
func (c *Chances) Expect(by, own grid.Axis) Expectation {
	ladder, size := c.draft.ladders[own.Column], c.draft.ladders.Size(own)
	groups, parts := ladder.Firsts(own.Rung, c.draft.reached[own.Column]), ladder.Firsts(c.target.Rung, own.Rung)
	l, cells := c.draft.lookup(by, 0, int32(size)), size*c.draft.ladders.Size(by)
	e, next := Expectation{Counts: make([]float64, cells), Variances: make([]float64, cells)}, 0
	for row, was := range c.was {
		place := l.places[l.bins[row]]
		for bin := groups[was]; bin < groups[was+1]; bin++ {
			chance := c.chances[next]
			next++
			for range parts[bin+1] - parts[bin] - 1 {
				chance += c.chances[next]
				next++
			}
			e.Counts[place+bin] += float64(chance)
			e.Variances[place+bin] += float64(chance * (1 - chance))
		}
	}
	return e
}

// Tilt multiplies the chances by a tilt's factors.
func (c *Chances) Tilt(tilt Tilt) {
	l, rest := c.draft.lookup(tilt.By, 0, int32(c.draft.ladders.Size(c.target))), c.chances
	for row, was := range c.was {
		factors := tilt.Factors[l.places[l.bins[row]]:][c.firsts[was]:c.firsts[was+1]]
		chances, total := rest[:len(factors)], float32(0)
		for i, factor := range factors {
			total += chances[i] * factor
		}
		scale := 1 / total
		for i, factor := range factors {
			chances[i] *= factor * scale
		}
		rest = rest[len(factors):]
	}
}
