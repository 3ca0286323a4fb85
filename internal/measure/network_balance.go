package measure

import "math"

const (
	// Above this many rows, spreading alone leaves an error well below the noise.
	maxBalancedRows = 300_000
	// balanceWork bounds rows × bins × watched columns, at a few seconds' worth.
	balanceWork = 2e9
	// watchedRung keeps enough rows in each bin of a watched ordered column.
	watchedRung = 4
	// A higher pull evens the counts out sooner, and bends the model more.
	balancePull, maxPull = 4, 8
)

// columnsToWatch returns how many other columns balance can afford to keep even.
func (n *Network) columnsToWatch(rows int64) int {
	if rows > maxBalancedRows {
		return 0
	}
	choices := 1.0
	for i := range n.steps {
		firsts := n.choices(&n.steps[i])
		choices += float64(firsts[len(firsts)-1]) / float64(len(firsts)-1)
	}
	return int(min(balanceWork/(float64(rows)*choices), float64(len(n.ladders))))
}

// A shortfall is, for each group of rows and each bin, the rows expected so far less the
// rows drawn.
type shortfall struct {
	group   func(row uint32) int32
	amounts []float32
}

// balance takes a step so that each bin is drawn as often as expected: in all, in
// each context, and beside each bin of the columns drawn before. It leans each
// row's probabilities towards the bins that its groups are short of.
func (d *drawing) balance(s *step, watched int) {
	firsts, target := d.choices(s), s.target().Column
	bins, fine := d.bins[target], firsts[len(firsts)-1]
	shortfalls := []shortfall{
		{func(uint32) int32 { return 0 }, make([]float32, fine)},
		{func(row uint32) int32 { return d.contexts[row] }, make([]float32, len(s.Weights))},
	}
	for _, column := range d.drawn[max(0, len(d.drawn)-watched):] {
		if column == target {
			continue
		}
		ladder, rung, others := d.ladders[column], d.reached[column], d.bins[column]
		if len(ladder.Order) == 0 {
			rung = min(rung, watchedRung)
		}
		coarse := ladder.Coarsen(d.reached[column], rung)
		shortfalls = append(shortfalls, shortfall{func(row uint32) int32 { return coarse[others[row]] }, make([]float32, int32(ladder.Size(rung))*fine)})
	}

	pull := balancePull / float32(len(shortfalls))
	ofRow, chanceSpace, leanSpace := make([][]float32, len(shortfalls)), make([]float32, fine), make([]float32, fine)
	d.random.permute(d.order)
	for _, row := range d.order {
		first, end := firsts[bins[row]], firsts[bins[row]+1]
		bins[row] = uint16(first)
		if end-first == 1 {
			continue
		}
		chances, leaned := chanceSpace[:end-first], leanSpace[:end-first]
		clear(leaned)
		for k, shortfall := range shortfalls {
			ofRow[k] = shortfall.amounts[shortfall.group(row)*fine+first:][:len(leaned)]
			for i, amount := range ofRow[k] {
				leaned[i] += amount
			}
		}
		var below, total float32
		for i, through := range s.cumulative[d.contexts[row]*fine+first:][:len(chances)] {
			chances[i], below = through-below, through
			total += chances[i] * float32(math.Exp(float64(max(-maxPull, min(pull*leaned[i], maxPull)))))
			leaned[i] = total
		}
		pick, point := 0, d.random.fraction()*float64(total)
		for pick < len(leaned)-1 && float64(leaned[pick]) <= point {
			pick++
		}
		bins[row] += uint16(pick)
		chances[pick]--
		for _, amounts := range ofRow {
			for i, chance := range chances[:len(amounts)] {
				amounts[i] += chance
			}
		}
	}
}
