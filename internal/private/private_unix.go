//go:build unix

package private

import (
	"io/fs"
	"os"
	"syscall"
)

func is(info fs.FileInfo, forbidden fs.FileMode) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode()&forbidden == 0
}
