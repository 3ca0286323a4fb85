package main

import (
	"fmt"
	"iter"
	"math"
	"strconv"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/bench/internal/must"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

const (
	syntheticPoints = 20_000
	// Distances are measured on a fine grid, or a middling one for the blurred maps of the
	// local model. A coarse one serves to find the best baseline.
	fineCells, localCells, coarseCells = 160, 96, 64
	// targetRatio is what the storms' map must reach at the smaller radius.
	targetRatio = 0.8
)

// distanceTo returns the earth mover's distance from synthetic points to the real ones, with
// every person weighing the same. Both are first snapped to so many cells a side.
func (b *bench) distanceTo(p population, cells int, points iter.Seq[emd.Item]) float64 {
	const total = 1 << 30
	surplus := make([]float64, cells*cells)
	add := func(point emd.Item, weight float64) {
		x, y := point.Coordinates()
		along := func(value float64) int { return max(0, min(int(value/p.side*float64(cells)), cells-1)) }
		surplus[along(x-p.corner[0])*cells+along(y-p.corner[1])] += weight
	}
	for _, person := range p.people {
		for _, point := range person {
			add(point, 1/float64(len(person)*len(p.people)))
		}
	}
	for point := range points {
		add(point, -1.0/syntheticPoints)
	}
	places, excess, sum := make([][]float64, len(surplus)), make([]int64, len(surplus)), 0.0
	for cell, mass := range surplus { // rounding the running sum keeps the balance
		places[cell] = []float64{float64(cell/cells) / float64(cells), float64(cell%cells) / float64(cells)}
		excess[cell] = int64(math.Round((sum+mass)*total) - math.Round(sum*total))
		sum += mass
	}
	return must.Get(distance.Cost(b.ctx, places, excess)) / total * p.side
}

// synthesize is `moraine synth --user`.
func (b *bench) synthesize(p population, options moraine.Options) iter.Seq[emd.Item] {
	options.User, options.Delta, options.Rows = "person", delta, syntheticPoints
	options.Schema = must.Get(moraine.ParseSchema(fmt.Appendf(nil, "columns: [{name: y, type: number, min: %v, max: %v}, {name: x, type: number, min: %v, max: %v}]",
		p.corner[1], p.corner[1]+p.side, p.corner[0], p.corner[0]+p.side)))
	var rows [][]string
	for id, person := range p.people {
		for _, point := range person {
			x, y := point.Coordinates()
			rows = append(rows, []string{strconv.Itoa(id), fmt.Sprint(y), fmt.Sprint(x)})
		}
	}
	release := must.Get(moraine.Fit(b.ctx, moraine.FromRows([]string{"person", "y", "x"}, rows), options))
	return func(yield func(emd.Item) bool) {
		for cells, err := range release.Rows(b.ctx, moraine.SampleOptions{}) {
			cells = must.Get(cells, err)
			if !yield(emd.At(must.Get(strconv.ParseFloat(cells[1], 64)), must.Get(strconv.ParseFloat(cells[0], 64)))) {
				return
			}
		}
	}
}

var synthMethods = []moraine.Options{
	{Method: moraine.Tree}, {Method: moraine.Marginals}, {Method: moraine.PrivTree}, {Method: moraine.PMM}, {Method: moraine.PrunedPMM},
	{Method: moraine.Moments, Target: moraine.Distance{Name: moraine.W1}}, {Method: moraine.Moments, Target: moraine.Distance{Name: moraine.Laplace}},
}

// bestSynth finds the best method and cap, and then measures them afresh.
func (b *bench) bestSynth(p population, epsilon emd.Epsilon, methods ...moraine.Options) (typical float64, best moraine.Options) {
	lowest := math.Inf(1)
	for _, options := range methods {
		for _, limit := range []int{1, 2, 4, 8, 16, 32} {
			options.Epsilon, options.MaxRowsPerUser = moraine.Epsilon(epsilon), limit
			if rough := median(b.runs, func() float64 { return b.distanceTo(p, coarseCells, b.synthesize(p, options)) }); rough < lowest {
				lowest, best = rough, options
			}
		}
	}
	return median(b.runs, func() float64 { return b.distanceTo(p, fineCells, b.synthesize(p, best)) }), best
}

func (b *bench) centralMaps() {
	populations := []population{city(2000, 0)}
	if b.data != "" {
		populations = []population{storms(b.data), populations[0]}
	}
	for _, p := range populations {
		same, best := b.bestSynth(p, "1", synthMethods...)
		heading(fmt.Sprintf("Central heat map, %s. The best synth --user at ε = 1 is %s with a cap of %d.", p.name, best.Method, best.MaxRowsPerUser),
			"Radius", "δ", "W1", "Worst-case ε", "synth at ε = 1", "Ratio", "synth at the worst-case ε", "Ratio")
		radii := []emd.Distance{"0.1", "0.5", "2"}
		if p.name == "storms" {
			radii = []emd.Distance{"0.34", "1.72", "6.9"}
		}
		errorOf := func(r *emd.Result) float64 { return b.distanceTo(p, fineCells, r.Map.Points(syntheticPoints)) }
		for _, radius := range radii {
			options := emd.Options{Space: p.space(), Statistic: emd.HeatMap, Epsilon: "1", Delta: delta, Radius: radius}
			typical, worst := b.measure(b.runs, p.people, options, errorOf)
			atWorst, _ := b.bestSynth(p, epsilon(worst), synthMethods[0])
			row(radius, delta, typical, worst, same, typical/same, atWorst, typical/atWorst)
			b.missed = b.missed || radius == "0.34" && typical/same > targetRatio

			options.Delta = ""
			typical, worst = b.measure(b.runs, p.people, options, errorOf)
			row(radius, 0, typical, worst, same, typical/same, "", "")
		}
		typical, worst := b.measure(b.runs, p.people, emd.Options{Space: p.space(), Statistic: emd.HeatMap, Epsilon: "1", Delta: delta, Form: emd.UserLevel}, errorOf)
		row("user-level form", delta, typical, worst, same, typical/same, "", "")
	}
}

func (b *bench) localMaps() {
	heading("Heat maps from devices: 20,000 people, ε = 1 at 0.5 km. W1 in km.", comparison...)
	run := func(label string, p population, variants ...variant) {
		errorOf := func(r *emd.Result) float64 { return b.distanceTo(p, localCells, r.Map.Points(syntheticPoints)) }
		b.compare(label, b.runs, p.people, emd.Options{Space: p.space(), Statistic: emd.HeatMap, Epsilon: "1", Delta: delta, Radius: "0.5"}, errorOf, variants...)
	}
	run("1 point each: ", city(20_000, 1), variant{emd.Local, emd.Bounded, 1, ""})
	run("20 points each: ", city(20_000, 20),
		variant{emd.Local, emd.Unbounded, 0, ""}, variant{emd.Local, emd.Bounded, 20, ""}, variant{emd.Local, emd.Unbounded, 1, ""},
		variant{emd.Local, emd.Discrete, 1, ""}, variant{emd.Local, emd.Unbounded, 20, ""}, variant{emd.Shuffle, emd.Bounded, 20, ""})
}
