// Package memory finds how much more memory the process may take, so that work that cannot
// fit ends in an error, and not in a kill by the kernel or a crash of the runtime.
package memory

import (
	"cmp"
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync/atomic"
)

// A limit is one bound on the process's memory.
type limit struct {
	// wording says where it comes from, with a %s for its size. Unlike spare, neither
	// depends on what the process has read.
	wording     string
	size, spare int64
}

func (l limit) String() string {
	if l.size < 1<<30 {
		return fmt.Sprintf(l.wording, fmt.Sprintf("%d MiB", l.size>>20))
	}
	return fmt.Sprintf(l.wording, fmt.Sprintf("%.1f GiB", float64(l.size)/(1<<30)))
}

// A heap is the bytes that Go's runtime has from the system.
type heap struct {
	used     int64 // garbage included
	idle     int64 // held, and free for reuse
	returned int64 // given back, but for their addresses
}

func readHeap() heap {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	total, idle, returned := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
	return heap{total - idle - returned, idle, returned}
}

// restraint is the runtime's limit if Restrain set it. Any other is the user's own cap.
var restraint atomic.Int64

// tightest returns the limit with the least to spare.
func tightest(h heap) limit {
	own := debug.SetMemoryLimit(-1)
	if own == restraint.Load() {
		own = math.MaxInt64
	}
	limits := append(systemLimits(h), limit{"the %s of GOMEMLIMIT", own, own - h.used})
	if math.MaxInt == math.MaxInt32 {
		limits = append(limits, limit{"the %s that a 32-bit program can count on", math.MaxInt32, math.MaxInt32 - h.used - h.returned})
	}
	return slices.MinFunc(limits, func(a, b limit) int { return cmp.Compare(a.spare, b.spare) })
}

// Restrain has garbage collected before it fills the memory that is available, unless
// GOMEMLIMIT is set. It holds for the whole process, so only a command should call it.
func Restrain() {
	if debug.SetMemoryLimit(-1) < math.MaxInt64 {
		return
	}
	h := readHeap()
	if l := tightest(h); l.size < math.MaxInt64 {
		// The collector needs some time to catch up.
		restraint.Store(h.used + max(l.spare-l.spare/8, slack))
		debug.SetMemoryLimit(restraint.Load())
	}
}
