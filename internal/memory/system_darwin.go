package memory

import "golang.org/x/sys/unix"

// macOS compresses and swaps other programs' memory to make room, so what is free says little.
func systemLimits(h heap) []limit {
	total, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return nil
	}
	return []limit{{"this machine's %s", int64(total), int64(total) - h.used}}
}
