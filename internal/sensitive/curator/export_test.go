package curator

import (
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
)

// Within returns a curator of a bare counter, with any budget.
func Within(counter count.Counter, noise Noise, budget privacy.Budget) *Curator {
	return &Curator{forModel: budget, secrets: hide(&secrets{Coded: count.Coded{Counter: counter}, noise: noise})}
}

// AllowValues sets any δ aside.
func (c *Curator) AllowValues(delta privacy.Delta, calls, rowsPerUnit int) {
	c.thresholds = newThresholds(delta, calls, rowsPerUnit)
}
