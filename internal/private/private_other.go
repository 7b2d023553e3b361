//go:build !unix

package private

import "io/fs"

func is(fs.FileInfo, fs.FileMode) bool { return true }
