package main

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/bench/internal/must"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/emd/estimate"
)

// personMean returns the mean over people of each person's mean of a function.
func personMean(people [][]emd.Item, of func(emd.Item) []float64) []float64 {
	mean := make([]float64, len(of(people[0][0])))
	for _, person := range people {
		for _, item := range person {
			floats.AddScaled(mean, 1/float64(len(person)*len(people)), of(item))
		}
	}
	return mean
}

func (b *bench) values() {
	const size = 20
	names, vectors := vocabulary(100, 50)
	people := favourites(10_000, size, names)
	truth := personMean(people, func(item emd.Item) []float64 {
		shares := make([]float64, len(names))
		shares[slices.Index(names, item.String())] = 1
		return shares
	})
	errorOf := func(r *emd.Result) (distance float64) {
		for i, share := range r.Shares {
			if i < len(truth) { // embeddings add the unknown word
				share.Share -= truth[i]
			}
			distance += math.Abs(share.Share) / 2
		}
		return distance
	}
	heading("Frequencies of 100 values: 10,000 people with 20 items each, ε = 1 at 0.1. Total variation distance.", comparison...)
	options := emd.Options{Space: must.Get(emd.Clusters(slices.Collect(slices.Chunk(names, 10)), 0.1)), Statistic: emd.Frequency, Epsilon: "1", Delta: delta, Radius: "0.1"}
	b.compare("clusters: ", b.runs, people, options, errorOf,
		variant{emd.Central, emd.Unbounded, 0, ""}, variant{emd.Local, emd.Unbounded, 0, ""}, variant{emd.Local, emd.Bounded, size, ""},
		variant{emd.Local, emd.Unbounded, size, ""}, variant{emd.Local, emd.Discrete, 1, ""}, variant{emd.Shuffle, emd.Bounded, size, ""})
	options.Space = must.Get(emd.Embeddings(names, vectors))
	b.compare("words: ", b.runs, people, options, errorOf,
		variant{emd.Central, emd.Unbounded, 0, ""}, variant{emd.Local, emd.Unbounded, 0, ""}, variant{emd.Local, emd.Bounded, size, ""}, variant{emd.Shuffle, emd.Bounded, size, ""})
	row("user-level: Hadamard response for each item", median(b.runs, func() float64 { return floats.Distance(hadamard(people, names), truth, 1) / 2 }), 1, "", "", "", "")
}

// hadamard simulates user-level privacy at ε = 1 by Hadamard response on every item, with
// the better of plain and advanced composition. Its coins are not fit for real data.
func hadamard(people [][]emd.Item, names []string) []float64 {
	size := float64(len(people[0]))
	perItem := 1 / size
	for next := perItem; next*math.Sqrt(2*size*math.Log(1e6))+size*next*math.Expm1(next) <= 1; next *= 1.001 {
		perItem = next
	}
	columns := 1 << bits.Len(uint(len(names)))
	sign := func(value, column int) float64 { return float64(1 - bits.OnesCount(uint((value+1)&column))%2*2) }
	counts := make([]float64, columns)
	for _, person := range people {
		for _, item := range person {
			value, column := slices.Index(names, item.String()), rand.IntN(columns)
			for sign(value, column) < 0 && rand.Float64() > math.Exp(-perItem) {
				column = rand.IntN(columns)
			}
			counts[column]++
		}
	}
	shares := make([]float64, len(names))
	for value := range shares {
		for column, count := range counts {
			shares[value] += sign(value, column) * count / (size * float64(len(people)) * math.Tanh(perItem/2))
		}
	}
	return estimate.Project(shares)
}

func (b *bench) means() {
	// A single number's error varies so much that a median needs many runs.
	runs := 20*b.runs + 1
	heading("Means of 1,000 people, ε = 1 at 0.5 km or at 0.1. Euclidean error.", comparison...)
	run := func(label string, people [][]emd.Item, options emd.Options, of func(emd.Item) []float64, variants ...variant) {
		truth := personMean(people, of)
		options.Statistic, options.Epsilon, options.Delta = emd.Mean, "1", delta
		b.compare(label, runs, people, options, func(r *emd.Result) float64 { return floats.Distance(r.Mean, truth, 2) }, variants...)
	}
	central, local := variant{emd.Central, emd.Unbounded, 0, ""}, variant{emd.Local, emd.Unbounded, 0, ""}
	p := city(1000, 0)
	run("position: ", p.people, emd.Options{Space: p.space(), Radius: "0.5"}, func(item emd.Item) []float64 {
		x, y := item.Coordinates()
		return []float64{x, y}
	}, central, local)
	run("distance to the middle: ", p.people, emd.Options{Space: p.space(), Radius: "0.5", Query: emd.DistanceTo(emd.At(16, 16))}, func(item emd.Item) []float64 {
		x, y := item.Coordinates()
		return []float64{math.Hypot(x-16, y-16)}
	}, central, local)

	names, vectors := vocabulary(100, 50)
	run("embedding: ", favourites(1000, 20, names), emd.Options{Space: must.Get(emd.Embeddings(names, vectors)), Radius: "0.1"},
		func(item emd.Item) []float64 { return vectors[slices.Index(names, item.String())] },
		variant{emd.Central, emd.Unbounded, 0, emd.Laplace}, variant{emd.Central, emd.Unbounded, 0, emd.KNorm}, variant{emd.Central, emd.Unbounded, 0, emd.Gaussian}, local)
}
