package vmem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

type mapping struct{}

func limits() string { return "too many instances for the machine's memory" }

func reserve(span uint64) (*Region, error) {
	base, err := windows.VirtualAlloc(0, uintptr(max(span, 1)), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, err
	}
	return &Region{Base: unsafe.Add(nil, base)}, nil
}

func (r *Region) commit(size uint64) error {
	_, err := windows.VirtualAlloc(uintptr(r.Base)+uintptr(r.Size), uintptr(size-r.Size), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func (r *Region) decommit(size uint64) error {
	return windows.VirtualFree(uintptr(r.Base)+uintptr(size), uintptr(r.Size-size), windows.MEM_DECOMMIT)
}

func (*Region) retainable() uint64 { return 0 }

func (r *Region) retract(size uint64) error { return r.Shrink(size) }

func (r *Region) free() {
	_ = windows.VirtualFree(uintptr(r.Base), 0, windows.MEM_RELEASE) // fails only for bad arguments
}

func (*Region) wipe() bool { return false }
