package memory

import (
	"reflect"
	"runtime"

	"golang.org/x/sys/windows"
)

var globalMemoryStatus = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	Length, Load                 uint32
	TotalPhys, AvailPhys         uint64
	TotalPageFile, AvailPageFile uint64 // what may be committed, in memory and on disk together
	_                            [3]uint64
}

func systemLimits(h heap) []limit {
	status := &memoryStatus{Length: uint32(reflect.TypeFor[memoryStatus]().Size())}
	var pinner runtime.Pinner // keeps it off the stack, which may move
	pinner.Pin(status)
	defer pinner.Unpin()
	if ok, _, _ := globalMemoryStatus.Call(reflect.ValueOf(status).Pointer()); ok == 0 {
		return nil
	}
	return []limit{{"what is free of this machine's %s of memory and page file", int64(status.TotalPageFile), int64(status.AvailPageFile) + h.idle}}
}
