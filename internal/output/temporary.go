package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// temporaryIn returns a fresh hidden name in a folder. First it removes what killed runs on this machine have left there.
func temporaryIn(folder string) string {
	host, _ := os.Hostname()
	space, _ := os.Readlink("/proc/self/ns/pid") // containers may share a name, and not see each other's processes
	machine, _ := os.ReadFile("/etc/machine-id") // and so may machines that share a folder
	prefix := fmt.Sprintf(".moraine-%08x-", crc32.ChecksumIEEE(append(machine, host+space...)))
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), prefix+"%d-", &pid); err == nil && strings.HasSuffix(entry.Name(), ".tmp") && hasEnded(pid) {
			os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
	return filepath.Join(folder, fmt.Sprintf("%s%d-%s.tmp", prefix, os.Getpid(), rand.Text()[:10]))
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return !errors.Is(err, os.ErrPermission)
	}
	defer process.Release()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
