package linear

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func reserve(size int) ([]byte, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, start)), size), nil
}

func commit(space []byte) error {
	_, err := windows.VirtualAlloc(address(space), uintptr(len(space)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func release(space []byte) error { return windows.VirtualFree(address(space), 0, windows.MEM_RELEASE) }

func address(space []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(space))) }
