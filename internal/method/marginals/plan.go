package marginals

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A plan divides the budget, by the schema alone.
type plan struct {
	columns []privacy.Budget // zero for a column with nothing to learn
	rounds  [][]slot
	// varying is the number of columns with more than one code.
	varying int
	// deviation is that of the noise in each cell of a marginal.
	deviation float64
}

// A slot pays for one marginal.
type slot struct {
	choose, count privacy.Budget
}

const (
	// columnsPercent of the budget goes to single columns, and of the rest
	// choicePercent goes to choosing marginals instead of counting them. Under pure ε
	// a small share buys less.
	columnsPercent, choicePercent, pureChoicePercent = 20, 10, 18
	// More marginals mean more noise in each. That grows faster under pure ε.
	marginalsPerColumn, pureMarginalsPerColumn = 4, 2
	maxMarginals                               = 400
	// A round picks one marginal for this many columns, which keeps the number of
	// rounds, and so the time, from growing with the table's width.
	columnsPerPick = 6
)

func newPlan(s *schema.Schema, budget privacy.Budget) (*plan, error) {
	p := &plan{columns: make([]privacy.Budget, len(s.Columns)), deviation: minDeviation}
	var measured, weights []int
	for j, column := range s.Columns {
		if column.Last() > 0 {
			measured, weights = append(measured, j), append(weights, columnWeight(column.Domain))
		}
	}
	p.varying = len(measured)
	if p.varying == 0 { // the rows must still be counted
		measured, weights = []int{0}, []int{1}
	}
	if p.varying >= 2 {
		parts := budget.Split(columnsPercent, 100-columnsPercent)
		if err := p.planRounds(parts[1]); err != nil {
			return nil, err
		}
		budget = parts[0]
	}
	for i, share := range budget.Split(weights...) {
		p.columns[measured[i]] = share
	}
	return p, nil
}

// columnWeight gives more to columns with more to learn.
func columnWeight(domain codec.Domain) int {
	if isFlat(domain) {
		return int(100 * math.Sqrt(float64(min(domain.Last()+1, 100))))
	}
	return 2000
}

func (p *plan) planRounds(budget privacy.Budget) error {
	perColumn, choice := marginalsPerColumn, choicePercent
	if budget.IsPure() {
		perColumn, choice = pureMarginalsPerColumn, pureChoicePercent
	}
	var slots []slot
	for _, share := range budget.Split(slices.Repeat([]int{1}, min(perColumn*p.varying, maxMarginals))...) {
		parts := share.Split(choice, 100-choice)
		slots = append(slots, slot{choose: parts[0], count: parts[1]})
	}
	p.rounds = slices.Collect(slices.Chunk(slots, max(1, min(p.varying, maxMarginals/4)/columnsPerPick)))
	variance, err := curator.TableVariance(slots[0].count)
	p.deviation = deviationOf(variance)
	return err
}

// More cells fit more marginals, and take more time. Past this many for each
// column and each deviation's worth of rows, they gain little.
const leastDefaultCells, cellsPerSignal = 100_000, 40

// capFor returns the most cells that the model may have.
func (p *plan) capFor(rows float64, maxCells int) int {
	if maxCells > 0 {
		return maxCells
	}
	return int(max(leastDefaultCells, min(cellsPerSignal*float64(p.varying)*rows/p.deviation, DefaultMaxCells)))
}
