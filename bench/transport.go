//go:build unix

package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/moraine/moraine/bench/internal/must"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

const transportPoints = 4000

// potScript prints POT's distance and the CPU time of emd2 alone. Ours includes
// working out the costs too.
const potScript = `
import sys, time, numpy, ot
a, b = numpy.fromfile(sys.argv[1]).reshape(2, -1, int(sys.argv[2]))
costs, weights = ot.dist(a, b, metric="euclidean"), ot.unif(len(a))
start = time.process_time()
print(ot.emd2(weights, weights, costs, numItermax=10**9), time.process_time() - start)
`

// A layout draws a point for one side of a transport problem.
type layout struct {
	name string
	draw func(random *rand.Rand, side float64) []float64
}

var layouts = []layout{
	{"uniform in 2-D", func(r *rand.Rand, _ float64) []float64 { return []float64{r.Float64(), r.Float64()} }},
	{"clustered in 3-D", func(r *rand.Rand, _ float64) []float64 {
		c := float64(r.IntN(8))
		return []float64{0.1 + 0.1*c + 0.02*r.Float64(), 0.5 + 0.4*math.Sin(c) + 0.02*r.Float64(), 0.1 * r.Float64()}
	}},
	{"shifted in 2-D", func(r *rand.Rand, side float64) []float64 { return []float64{0.7*r.Float64() + 0.2*side, r.Float64()} }},
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func (b *bench) transport() {
	const target = 1.5
	for _, l := range layouts {
		var ratios []float64
		var ours, theirs float64
		for run := range b.runs {
			random := rand.New(rand.NewPCG(uint64(run), 1))
			points, excess := make([][]float64, 2*transportPoints), make([]int64, 2*transportPoints)
			for i := range points {
				side := i / transportPoints
				points[i], excess[i] = l.draw(random, float64(side)), int64(1-2*side)
			}
			path := filepath.Join(b.scratch, "points")
			data, _ := binary.Append(nil, binary.NativeEndian, slices.Concat(points...))
			must.Do(os.WriteFile(path, data, 0o666))
			output, err := exec.Command(b.python, "-c", potScript, path, fmt.Sprint(len(points[0]))).Output()
			var want, seconds float64
			if err == nil {
				_, err = fmt.Sscan(string(output), &want, &seconds)
			}
			if err != nil {
				log.Panicf("%s, which needs the package POT: %v", b.python, err)
			}
			start := cpuTime()
			cost, err := distance.Cost(context.Background(), points, excess)
			used := (cpuTime() - start).Seconds()
			if err != nil || math.Abs(cost/transportPoints-want) > 1e-8 {
				log.Panicf("%s: the distance is %v, and POT's is %v (%v)", l.name, cost/transportPoints, want, err)
			}
			ratios, ours, theirs = append(ratios, used/seconds), ours+used/float64(b.runs), theirs+seconds/float64(b.runs)
		}
		ratio := median(ratios)
		fmt.Printf("%-45s %6.2f CPU s, POT %.2f  %.2f× POT (at most %g×) %s\n", "4000 × 4000 points, "+l.name, ours, theirs, ratio, target, b.verdict(ratio <= target))
	}
}
