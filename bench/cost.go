//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A cost is what one process used.
type cost struct {
	cpu, wall float64 // seconds; cpu is user and system time on all cores
	mb        float64 // peak resident memory
}

func (c cost) String() string {
	return fmt.Sprintf("%6.2f CPU s %6.2f s %5.0f MB", c.cpu, c.wall, c.mb)
}

func measure(command *exec.Cmd) (cost, error) {
	start := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%v: %w\n%s", command, err, output)
	}
	state := command.ProcessState
	bytes := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which alone reports bytes
		bytes *= 1024
	}
	return cost{(state.UserTime() + state.SystemTime()).Seconds(), time.Since(start).Seconds(), bytes / 1e6}, nil
}

// medians runs the commands in turn, round after round, so that a change in the
// machine's load falls on all alike.
func (b *bench) medians(commands [][]string) ([]cost, error) {
	runs := make([][]cost, len(commands))
	for range b.runs {
		for i, command := range commands {
			os.Remove(b.output()) // so that none pays for freeing another's output
			os.Remove(b.parquetOutput())
			c, err := measure(exec.Command(command[0], command[1:]...))
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], c)
		}
	}
	medians := make([]cost, len(commands))
	for i, costs := range runs {
		median := func(of func(cost) float64) float64 {
			var values []float64
			for _, c := range costs {
				values = append(values, of(c))
			}
			slices.Sort(values)
			return values[len(values)/2]
		}
		medians[i] = cost{median(func(c cost) float64 { return c.cpu }), median(func(c cost) float64 { return c.wall }), median(func(c cost) float64 { return c.mb })}
	}
	return medians, nil
}
