package datatype

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	// stringFrom is the size from which REP MOVSB has made up for its start.
	stringFrom = 2 << 10
	// AMD processors give up its fast way when the target is less than aliasWindow
	// ahead of the source within a page, as two arrays from malloc often are.
	aliasWindow = 64
	pageSize    = 4 << 10
	bounceSize  = 16 << 10
)

// Move is copy for data that another core may read next. REP MOVSB overwrites
// whole cache lines without first fetching them from the core that has them, which
// makes it twice as fast between cores that share no cache. Go's own copy does not
// use it on AMD processors.
func Move(dst, src []byte) {
	if n := min(len(dst), len(src)); n >= stringFrom && cpu.X86.HasERMS {
		moveLarge(dst[:n], src[:n])
	} else {
		copy(dst, src)
	}
}

func moveLarge(dst, src []byte) {
	switch ahead := distance(&dst[0], &src[0]); {
	case min(ahead, -ahead) < uintptr(len(dst)):
		copy(dst, src) // They overlap.
	case (ahead-1)%pageSize >= aliasWindow-1:
		moveString(&dst[0], &src[0], len(dst))
	case len(dst) >= bounceSize:
		bounce(dst, src)
	default:
		copy(dst, src)
	}
}

func distance(to, from *byte) uintptr {
	return uintptr(unsafe.Pointer(to)) - uintptr(unsafe.Pointer(from))
}

// bounce moves through a buffer that is half a page away from both sides.
//
//go:noinline
func bounce(dst, src []byte) {
	var room [bounceSize + pageSize]byte
	via := room[(distance(&dst[0], &room[0])+pageSize/2)%pageSize:][:bounceSize]
	for len(src) > 0 {
		n := copy(via, src)
		moveString(&dst[0], &via[0], n)
		dst, src = dst[n:], src[n:]
	}
}

//go:noescape
func moveString(dst, src *byte, n int)
