package linked

import (
	"context"
	"slices"

	"github.com/moraine/moraine/internal/parallel"
)

// Particles are simulated rows of a view. Their own columns are drawn again and again, so that each step can be fitted to the rows so far.
type Particles struct {
	child *Child
	codes []uint64
	bins  []uint16
	draws uint64
	// Particle i has the openings from opens[i] up to the next.
	openings []opening
	opens    []int
	chances  Chances
}

// NewParticles returns none.
func NewParticles(c *Child) *Particles { return &Particles{child: c} }

// Len returns their number.
func (p *Particles) Len() int { return len(p.codes) / len(p.child.ladders) }

func (p *Particles) at(i int) (codes []uint64, bins []uint16) {
	width := len(p.child.ladders)
	return p.codes[i*width:][:width], p.bins[i*width:][:width]
}

// Renew drops the oldest few, and adds rows that have their contexts.
func (p *Particles) Renew(dropped int, rows []uint64) {
	dropped *= len(p.child.ladders)
	p.codes = append(slices.Delete(p.codes, 0, dropped), rows...)
	p.bins = append(slices.Delete(p.bins, 0, dropped), make([]uint16, len(rows))...)
	for i := p.Len() - len(rows)/len(p.child.ladders); i < p.Len(); i++ {
		codes, bins := p.at(i)
		p.child.binContext(bins, codes)
	}
}

// TopBins returns each column's.
func (p *Particles) TopBins() [][]uint16 {
	columns := make([][]uint16, len(p.child.ladders))
	for j := range columns {
		columns[j] = make([]uint16, p.Len())
		for i := range columns[j] {
			columns[j][i] = p.bins[i*len(columns)+j]
		}
	}
	return columns
}

// Chances are those of the particles that have a choice of bins in a step, before its factors.
type Chances struct {
	// Those of particle i are from Starts[i] up to the next start.
	Values []float64
	Starts []int32
	// Settled particles are left with one bin. They have no chances, and their cells come last.
	Settled int

	particles *Particles
	rows      []int32
	firsts    []int32 // the bin of each one's first chance
}

// Cells fills in the cell of a factor that each particle's first chance is in.
func (c *Chances) Cells(f *Factor, cells []int32) []int32 {
	cells = append(cells[:0], c.firsts...)
	width := len(c.particles.child.ladders)
	for k, axis := range f.Given {
		bins, offsets := c.particles.bins[axis.Column:], f.offsets[k]
		for i, row := range c.rows {
			cells[i] += offsets[bins[int(row)*width]]
		}
	}
	return cells
}

// Redraw takes the steps in order, and lets fit set the factors of each just before.
func (p *Particles) Redraw(ctx context.Context, fit func(*Step, *Chances)) {
	p.draws++
	drawers := [2]*drawer{newDrawer(p.child, p.draws, 0), newDrawer(p.child, p.draws, 1)}
	each := func(do func(d *drawer, codes []uint64, bins []uint16, openings []opening)) {
		parallel.Each(len(drawers), func(lane int) {
			drawers[lane].isEven = true
			for i := lane * p.Len() / 2; i < (lane+1)*p.Len()/2; i++ {
				codes, bins := p.at(i)
				do(drawers[lane], codes, bins, p.openings[p.opens[i]:p.opens[i+1]])
			}
		})
	}
	for j, steps := range p.child.steps {
		p.open(&drawers[0].opener, j)
		for _, s := range steps {
			if ctx.Err() == nil {
				fit(s, p.chancesIn(s))
			}
			each(func(d *drawer, _ []uint64, bins []uint16, openings []opening) { d.take(s, bins, openings) })
		}
		each(func(d *drawer, codes []uint64, bins []uint16, openings []opening) {
			codes[j] = d.codeIn(j, bins[j], openings)
		})
	}
}

// open starts a column. A particle at a dead end may take any value.
func (p *Particles) open(o *opener, j int) {
	p.openings, p.opens = p.openings[:0], append(p.opens[:0], 0)
	for i := range p.Len() {
		codes, bins := p.at(i)
		bins[j], p.openings = 0, o.appendOpenings(p.openings, codes, j)
		if len(p.openings) == p.opens[i] {
			p.openings = append(p.openings, opening{Span: p.child.profiles[j].Whole(), weight: 1})
		}
		p.opens = append(p.opens, len(p.openings))
	}
}

func (p *Particles) chancesIn(s *Step) *Chances {
	c := &p.chances
	c.particles, c.Values, c.Starts, c.rows, c.firsts = p, c.Values[:0], append(c.Starts[:0], 0), c.rows[:0], c.firsts[:0]
	var settledRows, settledBins []int32
	for i := range p.Len() {
		_, bins := p.at(i)
		was, start := bins[s.Column], len(c.Values)
		if s.firsts[was+1] == s.firsts[was]+1 {
			continue
		}
		var open int
		c.Values, open = s.weigh(c.Values, was, p.openings[p.opens[i]:p.opens[i+1]])
		if own := c.Values[start:]; open == 1 {
			settledRows, settledBins, c.Values = append(settledRows, int32(i)), append(settledBins, s.firsts[was]+int32(pick(own, 0))), c.Values[:start]
		} else {
			normalize(own)
			c.rows, c.firsts, c.Starts = append(c.rows, int32(i)), append(c.firsts, s.firsts[was]), append(c.Starts, int32(len(c.Values)))
		}
	}
	c.rows, c.firsts, c.Settled = append(c.rows, settledRows...), append(c.firsts, settledBins...), len(settledRows)
	return c
}

// Firsts says which of the step's bins each of the rung before is cut into.
func (s *Step) Firsts() []int32 { return s.firsts }
