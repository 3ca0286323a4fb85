package marginals

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

const (
	// All the pairs' tables, and all the triples', share this many cells, but each
	// may have leastCells. That bounds memory and time on a wide table.
	pairCells, tripleCells, leastCells = 1 << 24, 2_000_000, 4096
	// A round looks at no more pairs and triples than this, drawn at random.
	maxPairs, maxTriples = 5000, 2000
	// The model's tables are estimated from a sample of about the table's size, or
	// more for a small table, or less if rows × tables would pass tallyWork.
	leastSample, mostSample, tallyWork = 20_000, 300_000, 150_000_000
)

// A pool holds the marginals that may be picked: every column, every pair, and the
// triples in which two of the three pairs have been measured.
type pool struct {
	ladders  grid.Ladders
	columns  []int   // that vary
	maxCells [3]int  // by the number of columns, less one
	linked   [][]int // by column, those measured with it
	families map[columnSet]*grid.Family
}

// A columnSet lists up to three columns in ascending order, and then -1.
type columnSet [3]int

func newPool(m *model, modelCells int) *pool {
	p := &pool{ladders: m.ladders, linked: make([][]int, len(m.ladders)), families: map[columnSet]*grid.Family{}}
	for j, ladder := range m.ladders {
		if ladder.Top() > 0 {
			p.columns = append(p.columns, j)
		}
	}
	// A table with many more cells than this for each deviation's worth of rows would
	// be all noise.
	const cellsPerSignal = 8
	useful, d := int(min(float64(modelCells), cellsPerSignal*m.rows/m.deviation)), len(p.columns)
	share := func(cells, tables int) int { return min(useful, max(leastCells, cells/max(tables, 1))) }
	p.maxCells = [3]int{useful, share(pairCells, d*(d-1)/2), share(tripleCells, d*(d-1)*(d-2)/6)}
	return p
}

// link notes that a scope's columns have been measured together.
func (p *pool) link(scope grid.Scope) {
	for _, a := range scope {
		for _, b := range scope {
			if a != b && !slices.Contains(p.linked[a.Column], b.Column) {
				p.linked[a.Column] = append(p.linked[a.Column], b.Column)
			}
		}
	}
}

// sets returns a round's singles, pairs and triples.
func (p *pool) sets(round uint64) (sets [3][]columnSet) {
	seen := map[columnSet]bool{}
	for i, a := range p.columns {
		sets[0] = append(sets[0], columnSet{a, -1, -1})
		for _, b := range p.columns[i+1:] {
			sets[1] = append(sets[1], columnSet{a, b, -1})
		}
		for k, b := range p.linked[a] {
			for _, c := range p.linked[a][k+1:] {
				triple := columnSet{a, b, c}
				slices.Sort(triple[:])
				if !seen[triple] {
					sets[2], seen[triple] = append(sets[2], triple), true
				}
			}
		}
	}
	random := rand.New(rand.NewPCG(round, 0)) // public: it need not be unpredictable
	for size, most := range [3]int{len(p.columns), maxPairs, maxTriples} {
		if list := sets[size]; len(list) > most {
			random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
			sets[size] = list[:most]
		}
	}
	return sets
}

// family starts from the top rungs, and lowers the column with the most bins until
// the table is small enough.
func (p *pool) family(set columnSet, size int) *grid.Family {
	if p.families[set] == nil {
		var scope grid.Scope
		for _, column := range set[:size] {
			scope = append(scope, grid.Axis{Column: column, Rung: p.ladders[column].Top()})
		}
		for p.ladders.Cells(scope) > p.maxCells[size-1] {
			widest := -1
			for i, axis := range scope {
				if axis.Rung > 1 && (widest < 0 || p.ladders.Size(axis) > p.ladders.Size(scope[widest])) {
					widest = i
				}
			}
			if widest < 0 {
				break
			}
			scope[widest].Rung--
		}
		p.families[set] = p.ladders.Family(scope)
	}
	return p.families[set]
}

// guess returns what the model expects in each of a round's marginals.
func (p *pool) guess(m *model, round uint64) ([]curator.Guess, error) {
	var guesses []curator.Guess
	for i, sets := range p.sets(round) {
		for _, set := range sets {
			// Singles, pairs and triples are equally likely, and so are the sets of
			// each kind, however many resolutions they have.
			family := p.family(set, i+1)
			guesses = append(guesses, curator.Guess{Family: family, Prior: uint32(math.MaxUint32 / uint64(len(sets)*family.Len()))})
		}
	}
	network, err := m.network()
	if err != nil {
		return nil, err
	}
	size := int(max(min(leastSample, 20*m.rows+100), min(m.rows, mostSample, tallyWork/float64(len(guesses)))))
	sample := p.binSample(network.Bins(size, round), guesses)
	penalty := newPenalty(m, size)

	// Each core keeps its buffers for a long run of guesses.
	const runs = 16
	parallel.Each(runs, func(run int) {
		var counts, scratch []int64
		for i := run; i < len(guesses); i += runs {
			guess := &guesses[i]
			cells := guess.Family.Grid()
			guess.Sample, guess.RowsPerSample = make([]int32, cells.Cells()), m.rows/float64(size)
			grid.Tally(cells, guess.Sample, func(binning *grid.Binning) []int32 { return sample[binning] })
			counts = counts[:0]
			for _, count := range guess.Sample {
				counts = append(counts, int64(count))
			}
			guess.Penalties = make([]float64, guess.Family.Len())
			guess.Family.Walk(counts, &scratch, func(member int, table []int64) { guess.Penalties[member] = penalty.of(table) })
		}
	})
	return guesses, nil
}

// binSample returns the sampled rows' bins in every binning that the guesses use.
func (p *pool) binSample(topBins [][]uint16, guesses []curator.Guess) map[*grid.Binning][]int32 {
	sample := map[*grid.Binning][]int32{}
	for _, guess := range guesses {
		for _, axis := range guess.Family.Member(0) {
			ladder := p.ladders[axis.Column]
			if binning := ladder.Binning(axis.Rung); sample[binning] == nil {
				bins, coarse := make([]int32, len(topBins[axis.Column])), ladder.Coarsen(ladder.Top(), axis.Rung)
				for row, bin := range topBins[axis.Column] {
					bins[row] = coarse[bin]
				}
				sample[binning] = bins
			}
		}
	}
	return sample
}

// A penalty is the error that would be left in a table even after measuring it.
// Without it, the finest tables would always seem the most wrong.
type penalty struct {
	deviation, rowsPerSample float64
	bySmallCount             [512]float64
}

// penaltyFactor is half the mean size of Gaussian noise, in deviations: the fit
// removes the rest. Higher favours coarser tables.
const penaltyFactor = 0.4

func newPenalty(m *model, sampleSize int) *penalty {
	p := &penalty{deviation: m.deviation, rowsPerSample: m.rows / float64(sampleSize)}
	for count := range p.bySmallCount {
		p.bySmallCount[count] = p.ofCell(int64(count))
	}
	return p
}

// ofCell allows for the privacy noise and for the sample's own. A cell expected to
// be empty is charged little, because the fit keeps it near empty.
func (p *penalty) ofCell(count int64) float64 {
	rows := float64(count) * p.rowsPerSample
	return min(penaltyFactor*math.Sqrt(p.deviation*p.deviation+0.5*rows*p.rowsPerSample), rows+0.05*p.deviation)
}

func (p *penalty) of(table []int64) (total float64) {
	for _, count := range table {
		if uint64(count) < uint64(len(p.bySmallCount)) {
			total += p.bySmallCount[count]
		} else {
			total += p.ofCell(count)
		}
	}
	return total
}
