package measure

import (
	"math"

	"github.com/moraine/moraine/internal/query/grid"
)

const (
	// Above this many rows, spreading alone leaves an error well below the noise.
	maxBalancedRows = 300_000
	// A step watches so many columns at most, and fewer if rows × columns would pass watchWork.
	// So the time grows only linearly with the table's width.
	mostWatched, watchWork = 32, 2_400_000
	// watchedRung keeps enough rows in each bin of a watched ordered column.
	watchedRung = 4
	// A higher pull evens the counts out sooner, and bends the model more.
	balancePull = 8
	// A chance this near to 0 or 1 is left as it is.
	certain = 1e-5
	// Rows are visited in shuffled runs of this many, which share their cache lines.
	balanceRun = 128
)

func columnsToWatch(rows int64) int {
	if rows > maxBalancedRows {
		return 0
	}
	return int(min(mostWatched, watchWork/max(rows, 1)))
}

// A fork is a choice between the bins before a cut and those from it on. It is known by that cut.
// Zero stands for no fork: only one bin is left.
type forks struct {
	roots []int32    // by the row's bin before the step
	next  [][2]int32 // by fork, then side
}

// forksOf halves each open range of bins again and again, by the coarsest cut, nearest to the middle.
func forksOf(ladder *grid.Ladder, known, rung int) forks {
	f, rungOf := forks{next: make([][2]int32, ladder.Size(rung))}, make([]int, ladder.Size(rung)+1)
	for coarse := rung; coarse > known; coarse-- {
		for _, cut := range ladder.Firsts(rung, coarse) {
			rungOf[cut] = coarse
		}
	}
	var halve func(first, end int32) int32
	halve = func(first, end int32) (best int32) {
		offCentre := func(cut int32) int32 { return max(2*cut-first-end, first+end-2*cut) }
		for cut := first + 1; cut < end; cut++ {
			if best == 0 || rungOf[cut] < rungOf[best] || rungOf[cut] == rungOf[best] && offCentre(cut) < offCentre(best) {
				best = cut
			}
		}
		if best > 0 {
			f.next[best] = [2]int32{halve(first, best), halve(best, end)}
		}
		return best
	}
	firsts := ladder.Firsts(rung, known)
	for bin := range len(firsts) - 1 {
		f.roots = append(f.roots, halve(firsts[bin], firsts[bin+1]))
	}
	return f
}

// A lookup finds where a row's cells begin, in a table with some for each bin of a column.
type lookup struct {
	bins   []uint16 // by row
	places []int32  // by bin
}

func (d *drawing) lookup(by grid.Axis, start, stride int32) lookup {
	places := d.ladders[by.Column].Coarsen(d.reached[by.Column], by.Rung)
	for bin, coarse := range places {
		places[bin] = start + coarse*stride
	}
	return lookup{d.bins[by.Column], places}
}

// fill writes the places of some rows, a stride apart. Inlined, its loop would run out of registers.
//
//go:noinline
func (l *lookup) fill(into []int32, stride, first, rows int) {
	places, at := l.places, 0
	for _, bin := range l.bins[first:][:rows] {
		into[at] = places[bin]
		at += stride
	}
}

// watch returns the lookups of the columns last drawn, in one table from start on, and its end. It adds those
// that tilt the step: balancing would else even out the very differences that the tilts make.
func (d *drawing) watch(s *step, watched int, start int32) (lookups []lookup, end int32) {
	rungs, fine := make([]int, len(d.ladders)), int32(d.ladders.Size(s.target()))
	for _, column := range d.drawn[max(0, len(d.drawn)-watched):] {
		rungs[column] = d.reached[column]
		if len(d.ladders[column].Order) == 0 {
			rungs[column] = min(rungs[column], watchedRung)
		}
	}
	for _, tilt := range s.Tilts {
		rungs[tilt.By.Column] = max(rungs[tilt.By.Column], tilt.By.Rung)
	}
	for column, rung := range rungs {
		if axis := (grid.Axis{Column: column, Rung: rung}); rung > 0 && column != s.target().Column {
			lookups = append(lookups, d.lookup(axis, start, fine))
			start += int32(d.ladders.Size(axis)) * fine
		}
	}
	return lookups, start
}

// balance takes a step so that each side of each fork is drawn as often as expected: in all, in each
// context, and beside each bin of the watched columns. Each such group of rows keeps a debt for each
// fork, of rows expected less rows drawn, and a row leans towards the side that its groups owe.
func (d *drawing) balance(s *step, watched int) {
	target := s.target()
	firsts, bins, fine := d.choices(s), d.bins[target.Column], int32(d.ladders.Size(target))
	forks, tilted := forksOf(d.ladders[target.Column], s.knownOfTarget(), target.Rung), d.newTilting(s)
	lookups, end := d.watch(s, watched, fine+int32(len(s.Weights)))
	d.debts = append(d.debts[:0], make([]float32, end)...)
	width := 2 + len(lookups) // a row's groups: all rows, its context, and the watched bins
	debts, runGroups, pull := d.debts, make([]int32, balanceRun*width), balancePull/float32(width)

	runs := d.sorted[:(len(bins)+balanceRun-1)/balanceRun]
	d.random.permute(runs)
	for _, run := range runs {
		first := int(run) * balanceRun
		rows := min(balanceRun, len(bins)-first)
		// Column by column, since the same row of many columns would fight for one set of the cache.
		for k := range lookups {
			lookups[k].fill(runGroups[2+k:], width, first, rows)
		}
		for i := range rows {
			row, groups := first+i, runGroups[i*width:][:width]
			was, context := bins[row], d.contexts[row]*fine
			fork, bin := forks.roots[was], firsts[was]
			cumulative := s.cumulative[context:][:fine]
			groups[1] = fine + context
			if fork != 0 && tilted != nil {
				cumulative = tilted.cumulative(row, cumulative, bin, firsts[was+1])
			}
			for ends := [2]float32{0, 1}; fork != 0; {
				at, owed := cumulative[fork-1], debts[fork:]
				chance, point := (ends[1]-at)/(ends[1]-ends[0]), float32(int32(d.random.next()>>40))/(1<<24)
				side := isBelow(point, chance)
				if certain < chance && chance < 1-certain {
					after, before := lean(chance, pull*sumAt(owed, groups))
					side = isBelow(point*(after+before), after)
					change := chance - float32(side)
					for _, group := range groups {
						owed[group] += change
					}
				}
				ends[1-side], bin, fork = at, bin+(fork-bin)*side, forks.next[fork][side]
			}
			bins[row] = uint16(bin)
		}
	}
}

// sumAt keeps four sums, so that no addition waits for the one before.
func sumAt(values []float32, places []int32) float32 {
	var a, b, c, d float32
	for ; len(places) >= 4; places = places[4:] {
		a, b, c, d = a+values[places[0]], b+values[places[1]], c+values[places[2]], d+values[places[3]]
	}
	for _, place := range places {
		a += values[place]
	}
	return a + b + (c + d)
}

// isBelow returns 1 or 0, with no branch to mispredict.
func isBelow(a, b float32) (yes int32) {
	if a < b {
		yes = 1
	}
	return yes
}

// lean multiplies a chance's odds by about e^by, with a quartic for the exponential.
func lean(chance, by float32) (after, before float32) {
	size := math.Float32frombits(math.Float32bits(by) &^ (1 << 31))
	up, down := 1+(size+by)/8, 1+(size-by)/8
	up, down = up*up, down*down
	return chance * up * up, (1 - chance) * down * down
}
