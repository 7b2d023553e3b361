// Package osfile has the operations on an open file that package os lacks.
package osfile

import (
	"errors"
	"os"
	"syscall"
)

// Control runs a system call on the file's descriptor, again if a signal cuts in.
func Control(file *os.File, call func(fd uintptr) error) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var outcome error
	err = conn.Control(func(fd uintptr) {
		for outcome = call(fd); errors.Is(outcome, syscall.EINTR); {
			outcome = call(fd)
		}
	})
	return errors.Join(err, outcome)
}

// Allocate makes the file long enough to hold a range. Where the file system can,
// it also reserves the room.
func Allocate(file *os.File, offset, length int64) error {
	if length == 0 {
		return nil
	}
	if err := reserve(file, offset, length); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	info, err := file.Stat()
	if err != nil || info.Size() >= offset+length {
		return err
	}
	return file.Truncate(offset + length)
}
