package transport

import (
	"context"
	"math"
)

// A problem with more than leastToThin nodes on each side is first solved on one in
// every thinning of them.
const leastToThin, thinning = 200, 3

// firstGuess returns arcs that are likely to carry flow, judging by the potentials of
// a thinned problem. They only save time: any arcs would lead to the optimum.
func (p Problem) firstGuess(ctx context.Context) ([]arc, error) {
	sources, sinks := len(p.Supplies), len(p.Demands)
	if min(sources, sinks) <= leastToThin {
		return nil, nil
	}
	small := Problem{Supplies: thin(p.Supplies), Demands: thin(p.Demands)}
	for source := 0; source < sources; source += thinning {
		for sink := 0; sink < sinks; sink += thinning {
			small.Costs = append(small.Costs, p.Costs[source*sinks+sink])
		}
	}
	solved, err := small.optimal(ctx)
	if err != nil {
		return nil, err
	}
	// Each node gets the potential at which its best arc to the other side breaks even.
	guess := &simplex{potentials: make([]int64, sources+sinks)}
	ofSources, ofSinks := guess.potentials[:sources], guess.potentials[sources:]
	for sink := range ofSinks {
		ofSinks[sink] = math.MaxInt64
	}
	for source := range ofSources {
		row, potential := p.Costs[source*sinks:][:sinks], int64(math.MinInt64)
		for k, known := range solved.potentials[len(small.Supplies):solved.root] {
			potential = max(potential, known-int64(row[k*thinning]))
		}
		for sink, cost := range row {
			ofSinks[sink] = min(ofSinks[sink], potential+int64(cost))
		}
		ofSources[source] = potential - 2*MaxCost // so that every node offers its best arcs
	}
	return p.promising(guess, nil), nil
}

// thin pools amounts in runs, and scales them to a fixed total.
func thin(amounts []int64) (pooled []int64) {
	const total = 1 << 40
	var whole, soFar float64
	for _, amount := range amounts {
		whole += float64(amount)
	}
	runs, given := int64((len(amounts)+thinning-1)/thinning), int64(0)
	for i, amount := range amounts {
		soFar += float64(amount)
		if (i+1)%thinning == 0 || i+1 == len(amounts) {
			upTo := int64(soFar/whole*float64(total-runs)) + int64(len(pooled)+1) // each gets one at least
			pooled, given = append(pooled, upTo-given), upTo
		}
	}
	return pooled
}
