package grant

import (
	"syscall"
	"time"
)

func rename(from, to place) error { return from.root.Rename(from.rel, to.rel) }

func lchtimes(place, time.Time, time.Time) error { return syscall.ENOTSUP }
