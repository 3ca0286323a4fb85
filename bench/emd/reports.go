package main

import (
	"bytes"
	"io"
	"runtime"
	"time"

	"github.com/moraine/moraine/bench/internal/must"
	"github.com/moraine/moraine/emd"
)

// reports times devices and the aggregator, and requires its memory to stay flat.
func (b *bench) reports() {
	const batch, allowedGrowth = 10_000, 1 << 20
	heading("Reports of a heat map, on one core.", "Plan", "Bytes a report", "µs to randomize", "Reports", "Seconds to aggregate", "Live heap, MB")
	p := city(batch, 0)
	for _, v := range []variant{{emd.Local, emd.Discrete, 1, ""}, {emd.Local, emd.Unbounded, 0, ""}} {
		plan := must.Get(emd.NewPlan(emd.Options{Space: p.space(), Statistic: emd.HeatMap, Epsilon: "1", Radius: "0.5", Form: v.form, Items: v.items}, 1_000_000))
		device, start := must.Get(plan.Accept(emd.Limit{WorstEpsilon: "1000"})), time.Now()
		var lines []byte
		for _, person := range p.people {
			lines = append(lines, must.Get(device.Randomize(person))...)
		}
		each, firstHeap := time.Since(start).Seconds()*1e6/batch, 0.0
		for _, batches := range []int{10, 100} {
			streams := make([]io.Reader, batches)
			for i := range streams {
				streams[i] = bytes.NewReader(lines)
			}
			aggregator, start := must.Get(plan.NewAggregator(emd.AggregatorOptions{})), time.Now()
			must.Do(aggregator.AddLines(b.ctx, io.MultiReader(streams...)))
			seconds := time.Since(start).Seconds()
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			heap := float64(memory.HeapAlloc) - float64(cap(lines))
			if firstHeap == 0 {
				firstHeap = heap
			}
			b.missed = b.missed || heap > firstHeap+allowedGrowth
			row(v, len(lines)/batch, each, aggregator.Counts().Accepted, seconds, heap/1e6)
		}
		runtime.KeepAlive(lines)
	}
}
