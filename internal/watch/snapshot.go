package watch

import (
	"hash/maphash"
	"io"
	"os"
	"time"
)

type kind int

const (
	missing kind = iota // or unreadable, or a device or a pipe
	file
	folder
)

// content is what counts of a path.
type content struct {
	kind kind
	hash uint64
}

// stamp is what the file system records of a path. While it stays the same,
// the content need not be read again.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed int64 // in nanoseconds since 1970
}

// near reports whether the stamp may have been made at or after t. File times
// come from a clock that lags by up to a tick, and some file systems keep only
// every other second.
func (s stamp) near(t time.Time) bool {
	slack := 16 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		slack = 2 * time.Second
	}
	return s.changed >= t.Add(-slack).UnixNano()
}

// snapshot is the state of a path at one time. The zero value is a missing one.
type snapshot struct {
	content
	stamp stamp
	racy  bool // read so soon after a write that another could leave the same stamp
}

var seed = maphash.MakeSeed()

func (s snapshot) blank() bool {
	return s.kind == missing || s.kind == file && s.stamp.size == 0
}

// refresh returns the present state of the path of which s is an earlier one.
func (s snapshot) refresh(path string) snapshot {
	start := time.Now()
	now, ok := stampOf(path, false)
	switch {
	case !ok:
		return snapshot{}
	case now == s.stamp && !s.racy:
		return s
	}
	c, err := read(path)
	if err != nil {
		return snapshot{}
	}
	return snapshot{content: c, stamp: now, racy: now.near(start)}
}

func read(path string) (content, error) {
	var h maphash.Hash
	h.SetSeed(seed)
	info, err := os.Stat(path)
	if err != nil {
		return content{}, err
	}
	if info.IsDir() {
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if !isScratch(entry.Name()) {
				_, _ = h.WriteString(entry.Name() + "/") // it cannot fail
			}
		}
		return content{folder, h.Sum64()}, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would block, or eat its data
		return content{}, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return content{}, err
	}
	defer f.Close()
	_, err = io.Copy(&h, f)
	return content{file, h.Sum64()}, err
}
