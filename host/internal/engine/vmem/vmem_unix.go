//go:build unix

package vmem

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// HugeFrom is the offset from which a memory asks for huge pages. What lies
// before it, a C guest's stack and a small heap, is touched too sparsely.
const HugeFrom = 10 << 20

// TailSize is the length in bytes of a region's tail.
const TailSize = 128 << 10

// Headroom is what a Limited region leaves to the rest of the process. Go's
// runtime ends the process when it gets no more memory.
const Headroom = 256 << 20

const (
	hugePage  = 2 << 20
	readWrite = unix.PROT_READ | unix.PROT_WRITE

	// Where addresses are scarce, each region has a slot in a part of the address
	// space that the system hands out last.
	firstSlot = 16 << 40
	slotSize  = 8 << 30
	slots     = 8192
)

// mapping is what a region maps besides its usable memory.
type mapping struct {
	// Tail follows the span, and is shut at first. A Pool does not wipe it.
	Tail unsafe.Pointer
	// Reserved says that the whole span is mapped, so that any access past Size
	// faults. Otherwise only the usable memory and the tail are.
	Reserved bool
	// Limited says that ulimit -v or -d is set, so that growing must leave Headroom.
	Limited bool

	start    unsafe.Pointer
	length   uintptr
	tailOpen bool
}

// limitOn returns the process's limit on a resource, if it is low enough to matter.
func limitOn(resource int) (uint64, bool) {
	var limit unix.Rlimit
	err := unix.Getrlimit(resource, &limit)
	return limit.Cur, err == nil && limit.Cur < slots*slotSize
}

// Scarce reports whether the address space is limited, so that new regions are
// not Reserved.
func Scarce() bool {
	_, scarce := limitOn(unix.RLIMIT_AS)
	return scarce
}

func limits() string {
	var set []string
	if limit, ok := limitOn(unix.RLIMIT_AS); ok {
		set = append(set, fmt.Sprintf("ulimit -v limits the address space to %d MiB", limit>>20))
	}
	if limit, ok := limitOn(unix.RLIMIT_DATA); ok {
		set = append(set, fmt.Sprintf("ulimit -d limits writable memory to %d MiB", limit>>20))
	}
	return cmp.Or(strings.Join(set, ", and "), "too many instances for the machine's memory or for vm.max_map_count")
}

func reserve(span uint64) (*Region, error) {
	if Scarce() {
		return claimSlot()
	}
	// Aligning leaves a gap before the memory, which guards it from below.
	length := uintptr(hugePage + span + TailSize)
	start, err := unix.MmapPtr(-1, 0, nil, length, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	base := unsafe.Add(start, hugePage-uintptr(start)%hugePage)
	m := mapping{Tail: unsafe.Add(base, span), Reserved: true, start: start, length: length}
	_, m.Limited = limitOn(unix.RLIMIT_DATA)
	return &Region{Base: base, mapping: m}, nil
}

// claimSlot finds a free slot. Mapping its tail is the claim, so unused addresses
// do not count against the limit.
func claimSlot() (r *Region, err error) {
	for range 100 {
		base := unsafe.Add(nil, firstSlot+rand.Uint64N(slots)*slotSize)
		tail := unsafe.Add(base, uint64(slotSize-TailSize))
		if err = mapAt(tail, TailSize, unix.PROT_NONE); err == nil {
			return &Region{Base: base, mapping: mapping{Tail: tail, Limited: true, start: tail, length: TailSize}}, nil
		}
	}
	return nil, err
}

// mapAt maps at exactly that address, unless something else is there.
func mapAt(address unsafe.Pointer, length uintptr, protection int) error {
	got, err := unix.MmapPtr(-1, 0, address, length, protection, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil && got != address {
		_ = unix.MunmapPtr(got, length) // it was just mapped
		return unix.ENOMEM
	}
	return err
}

// probing keeps probes apart, which would otherwise take the Headroom many times over.
var probing sync.Mutex

// Probe fails unless that many more bytes can be mapped, and leave Headroom. Only
// a writable mapping counts against ulimit -d.
func Probe(length uintptr) error {
	probing.Lock()
	defer probing.Unlock()
	length += Headroom
	p, err := unix.MmapPtr(-1, 0, nil, length, readWrite, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return err
	}
	return unix.MunmapPtr(p, length)
}

func (r *Region) commit(size uint64) (err error) {
	whole := unsafe.Slice((*byte)(r.Base), size)
	more := whole[r.Size:]
	if r.Limited {
		if err := Probe(uintptr(len(more))); err != nil {
			return err
		}
	}
	if r.Reserved {
		err = unix.Mprotect(more, readWrite)
	} else {
		err = mapAt(unsafe.Pointer(&more[0]), uintptr(len(more)), readWrite)
	}
	if err == nil && size > HugeFrom {
		adviseHuge(whole[max(r.Size, HugeFrom):])
	}
	return err
}

func (r *Region) decommit(size uint64) error {
	from, length := unsafe.Add(r.Base, size), uintptr(r.Size-size)
	if !r.Reserved {
		return unix.MunmapPtr(from, length)
	}
	_, err := unix.MmapPtr(-1, 0, from, length, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_FIXED)
	return err
}

// retainable is how many bytes retract may be given.
func (r *Region) retainable() uint64 {
	if !r.Reserved {
		return 0
	}
	return maxRetained
}

// retract is Shrink for pages that hold only zeros. They stay resident, and stay tracked.
func (r *Region) retract(size uint64) error {
	if size == r.Size {
		return nil
	}
	if err := unix.Mprotect(r.Bytes()[size:], unix.PROT_NONE); err != nil {
		return err
	}
	r.Size, r.Guard = size, min(r.Guard, size)
	return nil
}

// OpenTail makes the tail readable, and its second half writable.
func (r *Region) OpenTail() error {
	if r.tailOpen {
		return nil
	}
	// With different protections the halves are two mappings from the start, so
	// ShutTail cannot fail for want of one.
	tail := unsafe.Slice((*byte)(r.Tail), TailSize)
	err := cmp.Or(unix.Mprotect(tail[:TailSize/2], unix.PROT_READ), unix.Mprotect(tail[TailSize/2:], readWrite))
	r.tailOpen = err == nil
	return err
}

// ShutTail makes any access to the first half of the tail fault.
func (r *Region) ShutTail() error {
	r.tailOpen = false
	return unix.Mprotect(unsafe.Slice((*byte)(r.Tail), TailSize/2), unix.PROT_NONE)
}

// ShutStart makes any access to the first length bytes fault. Snapshots leave those out.
func (r *Region) ShutStart(length uint64) error {
	r.Guard = length
	return unix.Mprotect(r.Bytes()[:length], unix.PROT_NONE)
}

func (r *Region) free() {
	// Unmapping whole mappings fails only for bad arguments.
	if !r.Reserved && r.Size > 0 {
		_ = unix.MunmapPtr(r.Base, uintptr(r.Size))
	}
	_ = unix.MunmapPtr(r.start, r.length)
}
