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

// taperCounts returns positive masses for the noisy counts of ordered values, which hold about so many rows.
func taperCounts(counts []float64, deviation, rows float64, isPure bool) []float64 {
	heavy, masses := heavyValues(counts, deviation, isPure), slices.Clone(counts)
	for first, end := 0, 1; first < len(counts); first, end = end, end+1 {
		if heavy[first] {
			continue
		}
		for end < len(counts) && !heavy[end] {
			end++
		}
		run := lightRun{counts: counts[first:end], masses: masses[first:end], deviation: deviation}
		for side, bank := range [2]int{first - 1, end} {
			if 0 <= bank && bank < len(counts) {
				run.banks[side] = min(counts[bank], 3*deviation)
			}
		}
		run.fit(rows)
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

type lightRun struct {
	counts, masses []float64
	deviation      float64
	banks          [2]float64 // the heights to fall from, on the left and on the right
}

func (r *lightRun) fit(rows float64) {
	edges := r.groups()
	if r.banks == [2]float64{} {
		copy(r.masses, slices.Repeat([]float64{max(rows, 1) / float64(len(r.masses))}, len(r.masses)))
	} else {
		r.fallFromBanks(edges)
	}
	for g := range len(edges) - 1 {
		r.follow(edges[g], edges[g+1], 1)
	}
}

// groups returns the edges of groups of 2, 4, 8… values from each bank.
func (r *lightRun) groups() []int {
	size := len(r.counts)
	edges, reach := []int{0, size}, size
	if r.banks[0] > 0 && r.banks[1] > 0 {
		edges, reach = append(edges, size/2), size/2
	}
	for distance := 2; distance < reach; distance = 2*distance + 2 {
		if r.banks[0] > 0 {
			edges = append(edges, distance)
		}
		if r.banks[1] > 0 {
			edges = append(edges, size-distance)
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

// fallFromBanks averages cubic decays of many lengths, each by how well it fits the groups' counts.
func (r *lightRun) fallFromBanks(edges []int) {
	var shapes [][]float64
	var fits []float64
	for length := 0.5; length <= 8*float64(len(r.counts)); length *= math.Sqrt2 {
		shape, fit := make([]float64, len(r.counts)), 0.0
		for i := range shape {
			shape[i] = r.banks[0]*math.Pow(1+float64(i+1)/length, -3) + r.banks[1]*math.Pow(1+float64(len(shape)-i)/length, -3)
		}
		for g := range len(edges) - 1 {
			first, end := edges[g], edges[g+1]
			gap := (vector.Sum(r.counts[first:end]) - vector.Sum(shape[first:end])) / r.deviation
			fit -= 4.5 * math.Log1p(gap*gap/float64(end-first)/8) // Student's t, with 8 degrees of freedom
		}
		shapes, fits = append(shapes, shape), append(fits, fit)
	}
	clear(r.masses)
	total := floats.LogSumExp(fits)
	for k, shape := range shapes {
		floats.AddScaled(r.masses, math.Exp(fits[k]-total), shape)
	}
}

// follow moves the mass of some values towards their count, and then shares it between their halves in
// the same way. The doubt is how wrong the mass may be, as a part of itself.
func (r *lightRun) follow(first, end int, doubt float64) {
	masses := r.masses[first:end]
	mass, count := vector.Sum(masses), vector.Sum(r.counts[first:end])
	variance, doubted := float64(end-first)*r.deviation*r.deviation, doubt*doubt*mass*mass
	moved := max(mass+(count-mass)*doubted/(doubted+variance), mass/20)
	if count-mass > 3.5*math.Sqrt(variance) {
		moved = count
	}
	scaleTo(masses, moved)
	if len(masses) > 1 {
		r.follow(first, (first+end)/2, 0.5)
		r.follow((first+end)/2, end, 0.5)
		scaleTo(masses, moved)
	}
}
