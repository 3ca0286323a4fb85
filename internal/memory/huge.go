package memory

import (
	"reflect"
	"runtime"
)

// collectBytes is a size at which filling a slice takes longer than a collection usually does.
const collectBytes = 32 << 20

// Make is make([]T, length), with two economies for a long slice.
//
// It collects garbage first. The runtime would wait until the heap had doubled, which beside
// a large table is never. And it asks for huge pages, where the system gives those only on
// request: they take far fewer faults to fill, and fewer address look-ups to read.
func Make[T any](length int) []T {
	size := uintptr(length) * reflect.TypeFor[T]().Size()
	if size >= collectBytes {
		runtime.GC()
	}
	slice := make([]T, length)
	advise(slice, size)
	return slice
}
