package osfile

import (
	"os"

	"golang.org/x/sys/unix"
)

func reserve(file *os.File, offset, length int64) error {
	return Control(file, func(fd uintptr) error { return unix.Fallocate(int(fd), 0, offset, length) })
}
