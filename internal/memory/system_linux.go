package memory

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

func systemLimits(h heap) []limit {
	const helperThreads = 8
	cThreads := 0
	if runtime.NumCgoCall() > 0 { // the C library is linked in, and starts the threads
		cThreads = runtime.GOMAXPROCS(0) + helperThreads
	}
	return limitsBelow(os.DirFS("/"), h, int64(cThreads))
}

// limitsBelow reads /proc and /sys below a root, for a process that will come to have cThreads
// threads of the C library's. A limit that cannot be read is left out.
func limitsBelow(root fs.FS, h heap, cThreads int64) (limits []limit) {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name)
		return string(text)
	}
	machine := read("proc/meminfo")
	if available, ok := numberAfter(machine, "MemAvailable:"); ok {
		total, _ := numberAfter(machine, "MemTotal:")
		swap, _ := numberAfter(machine, "SwapFree:")
		limits = append(limits, limit{"what is free of this machine's %s", total << 10, (available+swap)<<10 + h.idle})
	}

	// These count addresses, which the runtime takes in steps and never gives back.
	ulimits := read("proc/self/limits")
	for _, u := range []struct {
		name, usage, wording string
		step, perThread      int64 // a thread of the C library's has a stack, and an arena for malloc
	}{
		{"Max address space", "VmSize:", "the %s of `ulimit -v`", 64 << 20, 72 << 20},
		{"Max data size", "VmData:", "the %s of `ulimit -d`", 4 << 20, 8 << 20},
	} {
		if size, ok := numberAfter(ulimits, u.name); ok {
			status := read("proc/self/status")
			used, _ := numberAfter(status, u.usage)
			threads, _ := numberAfter(status, "Threads:")
			left := size - used<<10 - max(0, cThreads-threads)*u.perThread
			limits = append(limits, limit{u.wording, size, left/u.step*u.step + h.idle + h.returned})
		}
	}

	for line := range strings.Lines(read("proc/self/cgroup")) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		version := cgroupV2
		if strings.Contains(","+controllers+",", ",memory,") {
			version = cgroupV1
		} else if controllers != "" {
			continue
		}
		// Every group above binds too. In a container, the only one to be seen may be at the top.
		for group = path.Clean("/" + group); ; group = path.Dir(group) {
			if l, ok := version.limit(func(name string) string { return read(path.Join(version.mount, group, name)) }); ok {
				l.spare += h.idle
				limits = append(limits, l)
			}
			if group == "/" {
				break
			}
		}
	}
	return limits
}

// A cgroupVersion names the files of a control group.
type cgroupVersion struct {
	mount, most, usage string
	statPrefix         string // of the figures that cover the groups below too
}

var (
	cgroupV1 = cgroupVersion{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}
	cgroupV2 = cgroupVersion{"sys/fs/cgroup", "memory.max", "memory.current", ""}
)

func (v cgroupVersion) limit(read func(name string) string) (limit, bool) {
	const unlimited = 1 << 60
	size, ok := numberAfter(read(v.most), "")
	if !ok || size >= unlimited {
		return limit{}, false
	}
	// The usage includes cached files, such as the table's own, which the kernel drops when it must.
	used, _ := numberAfter(read(v.usage), "")
	stat := read("memory.stat")
	active, _ := numberAfter(stat, v.statPrefix+"active_file ")
	inactive, _ := numberAfter(stat, v.statPrefix+"inactive_file ")
	return limit{"what is free of the %s of this container or cgroup", size, size - max(0, used-active-inactive)}, true
}

// numberAfter finds the first line that starts with a label, and reads the next word.
func numberAfter(text, label string) (int64, bool) {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, label); found {
			for word := range strings.FieldsSeq(rest) {
				number, err := strconv.ParseInt(word, 10, 64)
				return number, err == nil
			}
		}
	}
	return 0, false
}
