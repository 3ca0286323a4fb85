package linked

import (
	"math"
	"math/rand/v2"

	"github.com/moraine/moraine/internal/query/grid"
)

// Shake does for the children what varied.Shaken does for one table. It gives each own column a weak, random relation
// with every column that is known before it.
func (m *Model) Shake(strength float64, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 4))
	for _, c := range m.Children[1:] {
		for j, steps := range c.steps {
			for given := 0; given < len(c.ladders) && len(steps) > 0; given++ {
				if top := c.ladders[given].Top(); top > 0 && (given < j || given >= len(c.steps)) {
					steps[0].Factors = append(steps[0].Factors, c.randomFactor(steps[0], grid.Axis{Column: given, Rung: min(top, 2)}, strength, random))
				}
			}
		}
	}
}

func (c *Child) randomFactor(s *Step, given grid.Axis, strength float64, random *rand.Rand) Factor {
	f, bins, rows := c.NewFactor(s, grid.Scope{given}), len(s.spans), c.ladders.Size(given)
	logs, means := make([]float64, rows*bins), make([]float64, bins)
	for cell := range logs {
		logs[cell] = math.Sqrt2 * strength * random.NormFloat64()
		means[cell%bins] += logs[cell] / float64(rows)
	}
	for cell, log := range logs { // less the means, which would move the column itself
		f.Values = append(f.Values, float32(math.Exp(log-means[cell%bins])))
	}
	return f
}
