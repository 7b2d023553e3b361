//go:build unix

package wasi

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/wrun-dev/wrun/host/internal/osfile"
)

// openToAppend is no flag here, since package os would refuse WriteAt on such a
// file for good. setAppend does its work.
const openToAppend = 0

// setAppend has the system put each write at the end of the file, or cease to.
func setAppend(file *os.File, on bool) error {
	return osfile.Control(file, func(fd uintptr) error {
		flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
		if err != nil {
			return err
		}
		if flags &^= unix.O_APPEND; on {
			flags |= unix.O_APPEND
		}
		_, err = unix.FcntlInt(fd, unix.F_SETFL, flags)
		return err
	})
}
