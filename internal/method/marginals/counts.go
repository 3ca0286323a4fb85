package marginals

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
)

// A count such as days in hospital has a few heavy values and a long, nearly empty tail. Noise that is
// clipped at zero would fill that tail, and multiply the mean. So a run of light values is taken to fall
// away from its heavy banks, and follows its own counts only as far as they stand out of the noise.

// leastTapered values are too few for a tail to matter.
const leastTapered = 8

// A tally is the noisy counts of some ordered values, divided into heavy ones and light runs.
type tally struct {
	counts    []float64
	deviation float64
	runs      []lightRun
	// recounted is set once each heavy value, and each group of a run, has been counted again.
	recounted bool
}

func newTally(counts []float64, deviation float64, isPure bool) *tally {
	t, heavy := &tally{counts: slices.Clone(counts), deviation: deviation}, heavyValues(counts, deviation, isPure)
	for first, end := 0, 1; first < len(counts); first, end = end, end+1 {
		if heavy[first] {
			continue
		}
		for end < len(counts) && !heavy[end] {
			end++
		}
		run := lightRun{tally: t, first: first, end: end}
		for side, bank := range [2]int{first - 1, end} {
			if 0 <= bank && bank < len(counts) {
				run.banks[side] = min(counts[bank], 3*deviation)
			}
		}
		t.runs = append(t.runs, run)
	}
	return t
}

// starts returns where each heavy value and each group begins.
func (t *tally) starts() (starts []uint64) {
	for value := range t.counts {
		isInside := func(r lightRun) bool { return r.first < value && value < r.end && !slices.Contains(r.groups(), value) }
		if !slices.ContainsFunc(t.runs, isInside) {
			starts = append(starts, uint64(value))
		}
	}
	return starts
}

// recount averages in a second count, as noisy as the first, of what begins at each start.
func (t *tally) recount(again []float64) {
	edges := append(t.starts(), uint64(len(t.counts)))
	for i := range len(edges) - 1 {
		group := t.counts[edges[i]:edges[i+1]]
		floats.AddConst((again[i]-vector.Sum(group))/float64(len(group)+1), group)
	}
	t.recounted = true
}

// groupVariance is that of the noise in the total of a group of so many values.
func (t *tally) groupVariance(values int) float64 {
	if t.recounted {
		return t.deviation * t.deviation * float64(values) / float64(values+1)
	}
	return t.deviation * t.deviation * float64(values)
}

// masses are all positive. The values hold about so many rows.
func (t *tally) masses(rows float64) []float64 {
	masses := slices.Clone(t.counts)
	for i, count := range masses {
		masses[i] = max(count, t.deviation/20)
	}
	for _, run := range t.runs {
		run.fit(masses, rows)
	}
	return masses
}

// heavyValues marks the counts that noise alone hardly gives, and the lesser ones that adjoin them.
func heavyValues(counts []float64, deviation float64, isPure bool) []bool {
	values := float64(len(counts))
	threshold := deviation * (math.Sqrt(2*math.Log(50*values)) - 0.5)
	if isPure { // Laplace noise has the longer tail
		threshold = deviation * math.Log(25*values) / math.Sqrt2
	}
	heavy := make([]bool, len(counts))
	for i, count := range counts {
		heavy[i] = count > threshold || i > 0 && heavy[i-1] && count > 2*deviation
	}
	for i := len(counts) - 2; i >= 0; i-- {
		heavy[i] = heavy[i] || heavy[i+1] && counts[i] > 2*deviation
	}
	return heavy
}

// A lightRun is the values from first up to end.
type lightRun struct {
	*tally
	first, end int
	banks      [2]float64 // the heights to fall from, on the left and on the right
}

// groups returns the edges of groups of 2, 4, 8… values from each bank, or of four equal ones without any.
func (r lightRun) groups() []int {
	edges, reach := []int{r.first, r.end}, r.end-r.first
	if r.banks == [2]float64{} {
		edges = append(edges, r.first+reach/4, r.first+reach/2, r.end-reach/4)
	} else if r.banks[0] > 0 && r.banks[1] > 0 {
		edges, reach = append(edges, r.first+reach/2), reach/2
	}
	for distance := 2; distance < reach; distance = 2*distance + 2 {
		if r.banks[0] > 0 {
			edges = append(edges, r.first+distance)
		}
		if r.banks[1] > 0 {
			edges = append(edges, r.end-distance)
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

func (r lightRun) fit(masses []float64, rows float64) {
	edges, shape := r.groups(), slices.Repeat([]float64{max(rows, 1) / float64(r.end-r.first)}, r.end-r.first)
	if r.banks != [2]float64{} {
		shape = r.fallFromBanks(edges)
	}
	copy(masses[r.first:], shape)
	for g := range len(edges) - 1 {
		first, end := edges[g], edges[g+1]
		r.follow(masses[first:end], r.counts[first:end], r.groupVariance(end-first), 1)
	}
}

// fallFromBanks averages cubic decays of many lengths, each by how well it fits the groups' counts.
func (r lightRun) fallFromBanks(edges []int) []float64 {
	var shapes [][]float64
	var fits []float64
	size := r.end - r.first
	for length := 0.5; length <= 8*float64(size); length *= math.Sqrt2 {
		shape, fit := make([]float64, size), 0.0
		for i := range shape {
			shape[i] = r.banks[0]*math.Pow(1+float64(i+1)/length, -3) + r.banks[1]*math.Pow(1+float64(size-i)/length, -3)
		}
		for g := range len(edges) - 1 {
			first, end := edges[g], edges[g+1]
			gap := vector.Sum(r.counts[first:end]) - vector.Sum(shape[first-r.first:end-r.first])
			fit -= 4.5 * math.Log1p(gap*gap/r.groupVariance(end-first)/8) // Student's t, with 8 degrees of freedom
		}
		shapes, fits = append(shapes, shape), append(fits, fit)
	}
	mean, total := make([]float64, size), floats.LogSumExp(fits)
	for k, shape := range shapes {
		floats.AddScaled(mean, math.Exp(fits[k]-total), shape)
	}
	return mean
}

// follow moves the total of some masses towards that of their counts, and then shares it between their
// halves in the same way. The doubt is how wrong the total may be, as a part of itself.
func (t *tally) follow(masses, counts []float64, variance, doubt float64) {
	mass, count := vector.Sum(masses), vector.Sum(counts)
	doubted := doubt * doubt * mass * mass
	moved := max(mass+(count-mass)*doubted/(doubted+variance), mass/20)
	if count-mass > 3.5*math.Sqrt(variance) {
		moved = count
	}
	scaleTo(masses, moved)
	if half := len(masses) / 2; half > 0 {
		perValue := t.deviation * t.deviation
		t.follow(masses[:half], counts[:half], perValue*float64(half), 0.5)
		t.follow(masses[half:], counts[half:], perValue*float64(len(masses)-half), 0.5)
		scaleTo(masses, moved)
	}
}
