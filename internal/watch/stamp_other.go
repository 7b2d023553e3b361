//go:build !unix

package watch

import "os"

// stampOf returns the stamp of a path or, if link is set, of a symbolic link itself.
func stampOf(path string, link bool) (stamp, bool) {
	stat := os.Stat
	if link {
		stat = os.Lstat
	}
	info, err := stat(path)
	if err != nil {
		return stamp{}, false
	}
	modified := info.ModTime().UnixNano()
	return stamp{size: info.Size(), modified: modified, changed: modified}, true
}
