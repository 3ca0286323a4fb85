package marginals

import (
	"math"
	"math/bits"
	"slices"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/grid"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
)

const (
	// Each pass cuts a heavy range into at most maxCuts, so together they can close
	// in on one code in millions.
	rangePasses, firstCuts, maxCuts = 4, 16, 64
	// maxLandmarks bounds the single codes that are checked for a spike.
	maxLandmarks = 1 << 12
	// falseSpikes is how many spikes noise alone is expected to show in a column.
	falseSpikes = 0.05
)

var (
	// A range of this many deviations' worth of rows is worth cutting.
	heavyDeviations = knob("HEAVY", 8)
	probeWeight     = int(knob("PROBE", 60))
)

// A rangeLearner finds the distribution of a column with many codes. It counts
// ranges, cuts the heavy ones, pools the light ones, and counts again.
type rangeLearner struct {
	histogram
	column    int
	budgets   []privacy.Budget // by pass, and then that of the landmarks
	landmarks []uint64
	// alone lists the codes that are always cells of their own.
	alone    []uint64
	binnings []*grid.Binning
	counts   [][]float64
	total    curator.Total
}

func newRangeLearner(index int, column *schema.Column, budget privacy.Budget) *rangeLearner {
	r := &rangeLearner{column: index, landmarks: column.Landmarks(maxLandmarks), alone: []uint64{0, column.Top, column.Last()}}
	r.domain, r.budgets = column.Domain, budget.Split(append(slices.Repeat([]int{100}, rangePasses), probeWeight)...)
	return r
}

func (r *rangeLearner) ask(pass int) []question {
	starts := appendEvenCuts(nil, 0, r.domain.Top, firstCuts)
	if pass > 0 {
		starts = r.nextRanges()
	}
	r.binnings = append(r.binnings, grid.Ranges(r.column, r.withAlone(starts, r.alone)))
	questions := []question{{"range counts", r.binnings[pass], r.budgets[pass]}}
	if pass == 0 {
		questions = append(questions, question{"spike counts", r.landmarkBinning(), r.budgets[rangePasses]})
	}
	return questions
}

// withAlone adds the cuts that make each of the codes a range of its own.
func (r *rangeLearner) withAlone(starts, codes []uint64) []uint64 {
	for _, code := range codes {
		if starts = append(starts, code); code < r.domain.Last() {
			starts = append(starts, code+1)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// landmarkBinning has a bin for each landmark, and a last one for all other codes.
func (r *rangeLearner) landmarkBinning() *grid.Binning {
	b := &grid.Binning{Column: r.column, Size: len(r.landmarks) + 1, Starts: r.withAlone([]uint64{0}, r.landmarks)}
	for _, start := range b.Starts {
		bin, isLandmark := slices.BinarySearch(r.landmarks, start)
		if !isLandmark {
			bin = len(r.landmarks)
		}
		b.Bins = append(b.Bins, int32(bin))
	}
	return b
}

// appendEvenCuts appends the starts of about equal parts of the codes low to high.
func appendEvenCuts(starts []uint64, low, high uint64, parts int) []uint64 {
	if high-low < uint64(parts) {
		parts = int(high-low) + 1
	}
	for i := range uint64(parts) {
		upper, lower := bits.Mul64(high-low, i)
		lower, carry := bits.Add64(lower, i, 0)
		offset, _ := bits.Div64(upper+carry, lower, uint64(parts))
		starts = append(starts, low+offset)
	}
	return starts
}

// nextRanges cuts each heavy atom, and pools runs of light ones.
func (r *rangeLearner) nextRanges() (starts []uint64) {
	heavy := max(heavyDeviations*r.deviation, sum(r.masses)/2048)
	pooled := math.Inf(1)
	for atom, mass := range r.masses {
		if mass >= heavy {
			starts, pooled = appendEvenCuts(starts, r.starts[atom], r.last(atom), int(min(math.Ceil(mass/heavy), maxCuts))), math.Inf(1)
		} else if pooled += mass; pooled > heavy {
			starts, pooled = append(starts, r.starts[atom]), mass
		}
	}
	return starts
}

func (r *rangeLearner) learn(answers []curator.Table) {
	ranges, binning := answers[0], r.binnings[len(r.counts)]
	r.counts, r.deviation = append(r.counts, ranges.Counts), deviationOf(ranges.Variance)
	r.total.Add(sum(ranges.Counts), len(ranges.Counts), ranges.Variance)
	if r.starts == nil {
		r.starts, r.masses = binning.Starts, slices.Repeat([]float64{1}, binning.Size)
	}
	r.cutAt(binning.Starts)
	scale(r.masses, max(r.total.Rows(), 1)/sum(r.masses))
	r.fit()
	if len(answers) > 1 {
		r.addSpikes(answers[1])
	}
}

// addSpikes sets apart the landmarks that hold far more rows than noise explains.
// Ranges alone close in on a spike only if it is very heavy.
func (r *rangeLearner) addSpikes(counts curator.Table) {
	odds := math.Log(float64(len(r.landmarks)) / falseSpikes)
	deviations := math.Sqrt(2 * odds)
	if r.budgets[0].IsPure() { // Laplace noise has the longer tail
		deviations = odds / math.Sqrt2
	}
	spikes := map[uint64]float64{}
	for i, code := range r.landmarks {
		// Where codes are dense, every one is heavy, and none is a spike.
		atom := grid.Piece(r.starts, code)
		if counts.Counts[i] > 2*r.masses[atom]/r.width(atom)+deviations*deviationOf(counts.Variance) {
			spikes[code], r.alone = counts.Counts[i], append(r.alone, code)
		}
	}
	r.cutAt(r.withAlone(nil, r.alone))
	for code, count := range spikes {
		r.masses[grid.Piece(r.starts, code)] = count
	}
	r.fit()
}

// cutAt cuts the atoms at more starts. Each part inherits mass by its width.
func (h *histogram) cutAt(starts []uint64) {
	old := *h
	h.starts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.starts, starts))))
	h.masses = make([]float64, len(h.starts))
	for atom, start := range h.starts {
		parent := grid.Piece(old.starts, start)
		h.masses[atom] = old.masses[parent] * h.width(atom) / old.width(parent)
	}
}

// fit moves the atoms' masses towards all the counts so far, by multiplicative
// steps, so that none becomes negative.
func (r *rangeLearner) fit() {
	const steps = 60
	cells, fitted := make([][]int32, len(r.counts)), make([][]float64, len(r.counts))
	for pass, binning := range r.binnings[:len(r.counts)] {
		fitted[pass] = make([]float64, binning.Size)
		for _, start := range r.starts {
			cells[pass] = append(cells[pass], binning.Of(start))
		}
	}
	for range steps {
		for pass := range fitted {
			clear(fitted[pass])
			for atom, cell := range cells[pass] {
				fitted[pass][cell] += r.masses[atom]
			}
		}
		for atom := range r.masses {
			var gap, size float64
			for pass := range fitted {
				cell := cells[pass][atom]
				gap, size = gap+r.counts[pass][cell]-fitted[pass][cell], size+fitted[pass][cell]+r.deviation
			}
			// The floor lets an atom that noise has emptied come back.
			r.masses[atom] = max(r.masses[atom]*math.Exp(max(-1, min(gap/size, 1))), r.deviation*1e-6)
		}
	}
}

func (r *rangeLearner) finish(rows float64) *histogram {
	// Masses well below the noise are mostly noise, and are thinned.
	s := r.deviation
	for atom, m := range r.masses {
		r.masses[atom] = m*m*m/(m*m+s*s/4) + s/1000
	}
	scale(r.masses, rows/sum(r.masses))

	// Light atoms let the ladder cut near any quantile.
	var starts []uint64
	for atom, mass := range r.masses {
		starts = appendEvenCuts(starts, r.starts[atom], r.last(atom), int(math.Ceil(mass/(rows/512))))
	}
	r.cutAt(starts)
	r.deviation /= math.Sqrt2 // most ranges were counted more than once
	return &r.histogram
}
