package marginals

import (
	"math"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A purse hands out shares of a budget. What is left at the end pays for the marginals.
type purse struct {
	whole, left privacy.Budget
	// deviation is that of a count bought with the whole budget.
	deviation float64
}

func newPurse(budget privacy.Budget) (*purse, error) {
	variance, err := curator.TableVariance(budget)
	return &purse{whole: budget, left: budget, deviation: math.Sqrt(variance)}, err
}

// take returns a share of the whole, but never more than half of what is left.
func (p *purse) take(share float64) privacy.Budget {
	const parts = 100_000
	wanted := max(1, min(int(math.Round(share*parts)), parts/2))
	taken := p.whole.Split(wanted, parts-wanted)[0]
	if half := p.left.Split(1, 1)[0]; !taken.Within(half) {
		taken = half
	}
	p.left = p.left.Minus(taken)
	return taken
}

// shareFor returns the share that buys counts with some deviation.
func (p *purse) shareFor(deviation float64) float64 {
	if p.whole.IsPure() {
		// At a large ε, integer noise is far smaller than this, but only while it is not divided.
		return math.Sqrt2 / p.whole.Epsilon.Float64() / deviation
	}
	return math.Pow(p.deviation/deviation, 2)
}

func clamp(x, least, most float64) float64 { return max(least, min(x, most)) }
