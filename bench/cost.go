//go:build unix

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A cost is what one process used.
type cost struct {
	cpu, wall float64   // seconds; cpu is user and system time on all cores
	mb        float64   // peak resident memory
	rounds    []float64 // the CPU time of each run, if this is their median
}

func (c cost) String() string {
	return fmt.Sprintf("%6.2f CPU s %6.2f s %5.0f MB", c.cpu, c.wall, c.mb)
}

func measure(arguments ...string) cost {
	command, start := exec.Command(arguments[0], arguments[1:]...), time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		log.Panicf("%v: %v\n%s", command, err, output)
	}
	state := command.ProcessState
	bytes := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which alone reports bytes
		bytes *= 1024
	}
	return cost{cpu: (state.UserTime() + state.SystemTime()).Seconds(), wall: time.Since(start).Seconds(), mb: bytes / 1e6}
}

// medians runs the commands in turn, round after round, so that a change in the
// machine's load falls on all alike.
func (b *bench) medians(commands [][]string) []cost {
	runs := make([]struct{ cpu, wall, mb []float64 }, len(commands))
	for range b.runs {
		for i, command := range commands {
			os.Remove(b.output()) // so that none pays for freeing another's output
			os.Remove(b.parquetOutput())
			c := measure(command...)
			r := &runs[i]
			r.cpu, r.wall, r.mb = append(r.cpu, c.cpu), append(r.wall, c.wall), append(r.mb, c.mb)
		}
	}
	medians := make([]cost, len(commands))
	for i, r := range runs {
		medians[i] = cost{cpu: median(r.cpu), wall: median(r.wall), mb: median(r.mb), rounds: r.cpu}
	}
	return medians
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
