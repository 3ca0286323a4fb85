package memory

import (
	"reflect"
	"syscall"
)

const pageBytes = 2 << 20

// advise is only a hint, so its failure does not matter.
func advise[T any](slice []T, size uintptr) {
	if size >= 2*pageBytes {
		start := reflect.ValueOf(slice).Pointer()
		first, end := (start+pageBytes-1)&^(pageBytes-1), (start+size)&^(pageBytes-1)
		syscall.Syscall(syscall.SYS_MADVISE, first, end-first, syscall.MADV_HUGEPAGE)
	}
}
