//go:build unix

package grant

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wrun-dev/wrun/host/internal/osfile"
)

// rename replaces an empty folder as POSIX asks, which [os.Root.Rename] refuses to.
func rename(from, to place) error {
	return from.inParent(func(fromDir int, fromName string) error {
		return to.inParent(func(toDir int, toName string) error { return unix.Renameat(fromDir, fromName, toDir, toName) })
	})
}

// lchtimes is [os.Root.Chtimes] for a symbolic link itself.
func lchtimes(at place, accessed, modified time.Time) error {
	return at.inParent(func(dir int, name string) error {
		var now unix.Stat_t
		if err := unix.Fstatat(dir, name, &now, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		times := []unix.Timespec{now.Atim, now.Mtim}
		for i, t := range []time.Time{accessed, modified} {
			if !t.IsZero() {
				times[i] = unix.NsecToTimespec(t.UnixNano())
			}
		}
		return unix.UtimesNanoAt(dir, name, times, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// inParent runs a system call on the last part of a place. The call must not
// follow a symbolic link, since only the way to the parent is confined.
func (at place) inParent(call func(dir int, name string) error) error {
	dir, err := at.root.OpenFile(filepath.Dir(at.rel), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	return osfile.Control(dir, func(fd uintptr) error { return call(int(fd), filepath.Base(at.rel)) })
}
