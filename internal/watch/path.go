package watch

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// interest is the events that may mean a change to a Watch's paths.
type interest struct {
	names   map[string]bool // any event of these
	folders map[string]bool // where they are; true if every entry counts
}

func (in interest) equal(other interest) bool {
	return maps.Equal(in.names, other.names) && maps.Equal(in.folders, other.folders)
}

func (in interest) add(path string) {
	for _, name := range route(path) {
		in.names[name] = true
		if parent := filepath.Dir(name); !in.folders[parent] {
			in.folders[parent] = false
		}
		if info, err := os.Lstat(name); err == nil && info.IsDir() {
			in.folders[name] = true
			delete(in.names, name) // its own times do not count
		}
	}
}

// route lists the entries that decide what an absolute path holds: each
// symbolic link on the way, and last the target or the first part that is missing.
func route(path string) []string {
	const maxLinks = 40
	var links []string
	at, rest := splitRoot(path)
	for rest != "" && len(links) < maxLinks {
		var part string
		part, rest, _ = strings.Cut(rest, string(filepath.Separator))
		next := filepath.Join(at, part)
		info, err := os.Lstat(next)
		if err != nil {
			return append(links, next)
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			at = next
			continue
		}
		links = append(links, next)
		target, err := os.Readlink(next)
		if err != nil {
			return links
		}
		if filepath.IsAbs(target) {
			at, target = splitRoot(target)
		}
		rest = target + string(filepath.Separator) + rest
	}
	return append(links, at)
}

func splitRoot(path string) (root, rest string) {
	n := len(filepath.VolumeName(path)) + 1
	return path[:n], path[n:]
}

// changedSince reports whether what a path holds may have changed since t.
func changedSince(path string, t time.Time) bool {
	for _, name := range route(path) {
		s, ok := stampOf(name, true)
		if !ok {
			s, _ = stampOf(filepath.Dir(name), true) // a deletion leaves its time here
		}
		if s.near(t) {
			return true
		}
	}
	return false
}

// isScratch reports whether a name is that of a hidden file or an editor's backup.
func isScratch(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~")
}
