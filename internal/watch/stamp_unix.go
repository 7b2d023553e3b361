//go:build unix

package watch

import "golang.org/x/sys/unix"

// stampOf returns the stamp of a path or, if link is set, of a symbolic link itself.
func stampOf(path string, link bool) (stamp, bool) {
	stat := unix.Stat
	if link {
		stat = unix.Lstat
	}
	var st unix.Stat_t
	if stat(path, &st) != nil {
		return stamp{}, false
	}
	return stamp{inode: st.Ino, size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano()}, true
}
