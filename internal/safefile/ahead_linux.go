package safefile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startSaving sends a part of a file on its way to the disk, and does not wait. Commit
// reports any failure.
func startSaving(file *os.File, offset, length int64) {
	unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
