//go:build cgo && (amd64 || arm64)

package wasmtime

import (
	"cmp"
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// moveToDisk replaces a read-only mapping with one of a file that has the same bytes and no name. It then
// takes no memory until it is read, and no descriptor. Other threads may use it meanwhile. Its first
// codeSize bytes can be run.
func moveToDisk(mapping []byte, codeSize int) error {
	// /tmp is often in memory.
	file, err := os.CreateTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "wrun-code-")
	if err != nil {
		if file, err = os.CreateTemp("", "wrun-code-"); err != nil {
			return err
		}
	}
	defer file.Close()
	removed := os.Remove(file.Name())
	if _, err := file.Write(mapping); err != nil || removed != nil {
		return errors.Join(err, removed)
	}
	replace := func(from, to, access int) error {
		if from >= to {
			return nil
		}
		_, err := unix.MmapPtr(int(file.Fd()), int64(from), unsafe.Pointer(&mapping[from]), uintptr(to-from), access, unix.MAP_PRIVATE|unix.MAP_FIXED)
		return err
	}
	page := os.Getpagesize()
	rest := (codeSize + page - 1) / page * page
	// On a noexec mount, Linux refuses before it has touched the old pages.
	return errors.Join(replace(0, rest, unix.PROT_READ|unix.PROT_EXEC), replace(rest, len(mapping), unix.PROT_READ))
}
