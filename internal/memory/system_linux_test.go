package memory

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestLimitsAreReadFromProcAndSys(t *testing.T) {
	const mib = 1 << 20
	size := func(mibs int) string { return fmt.Sprint(mibs*mib, "\n") }
	for name, c := range map[string]struct {
		files map[string]string
		want  string // each limit, with its spare MiB
	}{
		"nothing": {nil, ""},
		"machine": {map[string]string{"proc/meminfo": "MemTotal:  8388608 kB\nMemFree: 1 kB\nMemAvailable:  1048576 kB\nSwapFree: 2048 kB\n"},
			"what is free of this machine's 8.0 GiB: 1027;"},
		"ulimits": {map[string]string{
			"proc/self/limits": "Max data size  " + fmt.Sprint(500*mib) + " unlimited bytes\nMax address space  " + fmt.Sprint(2048*mib) + " unlimited bytes\n",
			"proc/self/status": "VmSize:\t 1048576 kB\nVmData:\t 102400 kB\nThreads:\t8\n"},
			"the 2.0 GiB of `ulimit -v`: 843;the 500 MiB of `ulimit -d`: 395;"},
		"no ulimits": {map[string]string{"proc/self/limits": "Max data size  unlimited unlimited bytes\n"}, ""},
		"version 2, bound from above": {map[string]string{
			"proc/self/cgroup":               "0::/a/b\n",
			"sys/fs/cgroup/a/b/memory.max":   "max\n",
			"sys/fs/cgroup/a/memory.max":     size(600),
			"sys/fs/cgroup/a/memory.current": size(550),
			"sys/fs/cgroup/a/memory.stat":    "file 1\ninactive_file " + size(300) + "active_file " + size(100)},
			"what is free of the 600 MiB of this container or cgroup: 451;"},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup": "5:cpu,cpuacct:/x\n4:memory:/docker/abc\n0::/\n",
			"sys/fs/cgroup/memory/x/memory.limit_in_bytes": size(1),
			"sys/fs/cgroup/memory/memory.limit_in_bytes":   size(256),
			"sys/fs/cgroup/memory/memory.usage_in_bytes":   size(100),
			"sys/fs/cgroup/memory/memory.stat":             "inactive_file " + size(1) + "total_inactive_file " + size(40)},
			"what is free of the 256 MiB of this container or cgroup: 197;"},
		"version 1, unlimited": {map[string]string{"proc/self/cgroup": "4:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n"}, ""},
	} {
		root, got := fstest.MapFS{}, ""
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		for _, l := range limitsBelow(root, heap{idle: mib, returned: 10 * mib}, 10) {
			got += fmt.Sprintf("%v: %d;", l, l.spare/mib)
		}
		if got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
