package sched

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// YieldCore lets another thread, of this process or another, have the core. It is not
// inlined, or Go could hardly ever preempt a loop that does little else.
//
//go:noinline
func YieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// changeCore moves the thread to another of the cores that it may use, if there is one.
func changeCore() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var core uint32
	var allowed unix.CPUSet
	_, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	if errno != 0 || unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	others := allowed
	others.Clear(int(core))
	if unix.SchedSetaffinity(0, &others) == nil {
		_ = unix.SchedSetaffinity(0, &allowed) // What has been allowed still is.
	}
}
