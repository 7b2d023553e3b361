package main

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// TryWrite writes what a pipe has room for, which spares the runtime a goroutine.
// It leaves errors to Write.
func (o *output) TryWrite(p []byte) int {
	o.reopen.Do(func() {
		// A duplicate would share O_NONBLOCK with the other programs that have the pipe.
		o.nonblocking, _ = unix.Open(fmt.Sprint("/proc/self/fd/", o.file.Fd()), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	})
	n, err := unix.Write(o.nonblocking, p)
	if err != nil {
		return 0
	}
	if o.saw != nil {
		o.saw(p[:n])
	}
	return n
}
