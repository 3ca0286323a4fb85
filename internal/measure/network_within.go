package measure

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/region"
)

// Conditioning goes through the steps backwards. Each passes to an earlier one how likely its rows are to end in
// the portion, and leans its own weights that way. On a junction tree that is exact. Where a step has tilts, or
// no earlier one sees all that it depends on, a row's weight makes up the difference.

// A prospect is the chance of ending in the portion, by a row's bins in a scope.
type prospect struct {
	scope   grid.Scope
	chances []float64
}

// A correction is a step whose rows need a weight: their true prospect, over the one that it passed on.
type correction struct {
	*step
	ahead  []float64 // the prospect after it, by its cells
	passed prospect
}

// A conditioning holds the prospects that wait for each step.
type conditioning struct {
	*Network
	waiting     [][]prospect
	share       float64
	corrections []correction
}

// Within implements Measure. The codes of a residual's column are the residual's own.
func (n *Network) Within(parts []region.Part) Portion {
	c := &conditioning{Network: n, waiting: make([][]prospect, len(n.steps)), share: 1}
	narrowed := &Network{ladders: n.ladders, profiles: slices.Clone(n.profiles), steps: slices.Clone(n.steps)}
	for _, part := range parts {
		j, positions := part.Column, positionsOf(n.ladders[part.Column], part.Codes)
		narrowed.profiles[j] = n.profiles[j].within(positions)
		c.pass(n.prospectOf(j, positions))
	}
	for i := len(n.steps) - 1; i >= 0 && c.share > 0; i-- {
		if len(c.waiting[i]) > 0 {
			narrowed.steps[i] = c.leaned(&n.steps[i], c.waiting[i])
		}
	}
	if !(c.share > 1e-200) {
		return Portion{}
	}
	portion := Portion{Measure: narrowed, Share: c.share}
	if len(c.corrections) > 0 {
		portion.Weigh = c.weigh
	}
	return portion
}

func positionsOf(ladder *grid.Ladder, codes region.Set) (positions region.Set) {
	if len(ladder.Order) == 0 {
		return codes
	}
	for position, code := range ladder.Order {
		if codes.Has(uint64(code)) {
			positions = append(positions, region.Only(uint64(position))...)
		}
	}
	return positions.Or(nil)
}

func (n *Network) prospectOf(column int, positions region.Set) (p prospect) {
	top, profile := n.ladders[column].Top(), n.profiles[column]
	if top > 0 {
		p.scope = grid.Scope{{Column: column, Rung: top}}
	}
	rest := profile.Whole()
	for _, start := range n.ladders[column].Starts[top][1:] {
		halves := profile.Cut(&rest, start)
		p.chances, rest = append(p.chances, profile.shareIn(halves[partition.Left], positions)), halves[partition.Right]
	}
	p.chances = append(p.chances, profile.shareIn(rest, positions))
	return p
}

// pass hands a prospect to the step that draws the last of its bins, averaged over any that the step does not see.
// It is scaled to a highest chance of 1, and returned as it was handed on, but unscaled.
func (c *conditioning) pass(p prospect) prospect {
	last := -1
	for _, axis := range p.scope {
		last = max(last, slices.IndexFunc(c.steps, func(s step) bool { return s.target().Column == axis.Column && s.target().Rung >= axis.Rung }))
	}
	if last >= 0 && !c.steps[last].Scope.Covers(p.scope) {
		seen := p.scope.Shared(c.steps[last].Scope)
		sums := make([]float64, c.ladders.Cells(seen))
		grid.Sum(c.ladders.Project(p.scope, seen), p.chances, sums)
		floats.Scale(float64(len(sums))/float64(len(p.chances)), sums)
		p = prospect{scope: seen, chances: sums}
	}
	highest := slices.Max(p.chances)
	c.share *= highest
	if last >= 0 && highest > 0 {
		c.waiting[last] = append(c.waiting[last], prospect{scope: p.scope, chances: floats.ScaleTo(make([]float64, len(p.chances)), 1/highest, p.chances)})
	}
	return p
}

// leaned returns a step with its weights times the prospects, and passes its own prospect on.
func (c *conditioning) leaned(s *step, waiting []prospect) step {
	ahead := slices.Repeat([]float64{1}, len(s.Weights))
	for _, p := range waiting {
		onto := c.ladders.Project(s.Scope, p.scope)
		for o, outer := range onto.Outer {
			for i, inner := range onto.Inner {
				ahead[o*len(onto.Inner)+i] *= p.chances[outer+inner]
			}
		}
	}
	leaned, firsts, before := *s, c.choices(s), prospect{scope: slices.Clone(s.Scope[:len(s.Scope)-1])}
	if known := s.knownOfTarget(); known > 0 {
		before.scope = append(before.scope, grid.Axis{Column: s.target().Column, Rung: known})
	}
	leaned.Weights = make([]float32, len(s.Weights))
	var chances []float64
	for start := 0; start < len(ahead); start += int(firsts[len(firsts)-1]) {
		for bin := range len(firsts) - 1 {
			from, to := start+int(firsts[bin]), start+int(firsts[bin+1])
			chances = s.appendChances(chances[:0], from, to)
			reached := floats.Dot(chances, ahead[from:to])
			for i := 0; i < len(chances) && reached > 0; i++ {
				leaned.Weights[from+i] = float32(chances[i] * ahead[from+i] / reached)
			}
			before.chances = append(before.chances, reached)
		}
	}
	leaned.accumulate(firsts)
	if passed := c.pass(before); len(s.Tilts) > 0 || !slices.Equal(passed.scope, before.scope) {
		c.corrections = append(c.corrections, correction{step: s, ahead: ahead, passed: passed})
	}
	return leaned
}

// appendChances appends those of the cells that one draw chooses between, without the tilts.
func (s *step) appendChances(chances []float64, from, to int) []float64 {
	total := 0.0
	for _, weight := range s.Weights[from:to] {
		total += float64(weight)
	}
	for _, weight := range s.Weights[from:to] {
		if total > 0 {
			chances = append(chances, float64(weight)/total)
		} else {
			chances = append(chances, 1/float64(to-from))
		}
	}
	return chances
}

func (c *conditioning) weigh(row []uint64) float64 {
	cellIn := func(scope ...grid.Axis) (cell int) {
		for _, axis := range scope {
			cell = cell*c.ladders.Size(axis) + int(c.ladders[axis.Column].Binning(axis.Rung).Of(row[axis.Column]))
		}
		return cell
	}
	var buffer [64]float64
	weight := 1.0
	for _, s := range c.corrections {
		fine, was := c.ladders.Size(s.target()), cellIn(grid.Axis{Column: s.target().Column, Rung: s.knownOfTarget()})
		start, first, end := cellIn(s.Scope[:len(s.Scope)-1]...)*fine, int(c.choices(s.step)[was]), int(c.choices(s.step)[was+1])
		chances := s.appendChances(buffer[:0], start+first, start+end)
		for _, tilt := range s.Tilts {
			for i, factor := range tilt.Factors[cellIn(tilt.By)*fine:][first:end] {
				chances[i] *= float64(factor)
			}
		}
		weight *= floats.Dot(chances, s.ahead[start+first:start+end]) / floats.Sum(chances) / s.passed.chances[cellIn(s.passed.scope...)]
	}
	if !(weight < 1e100) { // a row that only rounding let in
		return 0
	}
	return weight
}
