// Package parallel spreads work over all cores in two shapes: independent
// jobs, and a stream whose order must be kept.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls job(0) to job(n-1), in any order, and waits for them.
func Each(n int, job func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// Sum cuts 0 to n into stretches of the given length, and adds up what job returns for
// each. The order of the sum does not depend on the number of cores.
func Sum(n, stretch int, job func(first, end int) float64) (sum float64) {
	if 0 < n && n <= stretch {
		return job(0, n)
	}
	parts := make([]float64, (n+stretch-1)/stretch)
	Each(len(parts), func(i int) { parts[i] = job(i*stretch, min((i+1)*stretch, n)) })
	for _, part := range parts {
		sum += part
	}
	return sum
}

// Stretches is Sum, for a job that has no result.
func Stretches(n, stretch int, job func(first, end int)) {
	Sum(n, stretch, func(first, end int) float64 { job(first, end); return 0 })
}

// maxLanes bounds the memory of a Stream. With more lanes than this, the
// stages that run one at a time set the pace anyway.
const maxLanes = 32

// Stream passes jobs through three stages. Load and finish see one job at a
// time, in the same order; work runs on all cores. A Job value is reused for
// later jobs, so it can own its buffers and memory stays flat.
//
// Load reports false at the end of the stream. Of several errors, the one
// earliest in the stream is returned.
func Stream[Job any](ctx context.Context, load func(*Job) (bool, error), work func(*Job), finish func(*Job) error) error {
	var (
		loading sync.Mutex
		ended   atomic.Bool
		failure error // passed from job to job with the turn to finish
	)
	lastTurn := make(chan struct{})
	close(lastTurn)

	step := func(job *Job) bool {
		loading.Lock()
		if ended.Load() {
			loading.Unlock()
			return false
		}
		loaded, err := false, ctx.Err()
		if err == nil {
			loaded, err = load(job)
		}
		loaded = loaded && err == nil
		if !loaded {
			ended.Store(true)
		}
		myTurn, nextTurn := lastTurn, make(chan struct{})
		lastTurn = nextTurn
		loading.Unlock()

		if loaded {
			work(job)
		}
		<-myTurn
		defer close(nextTurn)
		if failure == nil && loaded {
			err = finish(job)
		}
		if failure == nil && err != nil {
			failure = err
			ended.Store(true)
		}
		return true
	}

	// One lane more than cores keeps them busy while a lane waits its turn.
	var lanes sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)+1, maxLanes) {
		lanes.Go(func() {
			for job := new(Job); step(job); {
			}
		})
	}
	lanes.Wait()
	return failure
}
