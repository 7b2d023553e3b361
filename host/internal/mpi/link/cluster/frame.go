package cluster

import (
	"bytes"
	"errors"
	"fmt"

	wire "github.com/wrun-dev/wrun/host/internal/mpi/transport"
)

// A transport is the part of MPI that carries bytes. Only one goroutine at a time
// may use it. Memory that it is given must be pinned until the request is over.
type transport interface {
	// send starts to send data. It returns no request if that is over already.
	send(data []byte, to, tag int) (request, error)
	// receive starts to receive a message from a process, or from anyProcess.
	receive(buf []byte, from, tag int) (request, error)
	// test makes progress and reports whether r is over, which also frees it.
	test(r request) (bool, error)
	// close cancels the receive r, if there is one, and shuts the library down.
	close(r request) error
}

// A request is a transfer under way, or 0 for none.
type request uintptr

const anyProcess = -1

// A frame is one message with a header, a head and the start of the body. The rest of the body
// follows in pieces: see cut. MPI keeps the order of each tag.
const (
	tagHead = 1
	tagBody = 2

	maxHeader = 32
	// maxHead is more than the head of a link's frame takes.
	maxHead = 32 << 10
	// smallPiece, with a head, is within Open MPI's eager limit for TCP. Such pieces wait for no
	// handshake, and one is read while the next is written. But the library copies them once
	// more, which costs more than it saves for a body of over maxSmallPieces.
	smallPiece     = 63 << 10
	maxSmallPieces = 5
	// largePiece fits MPI's int, and is small enough to arrive well within any timeout.
	largePiece = 32 << 20
	// maxBody is twice what a guest has.
	maxBody = 8 << 30
	// version must be raised when the format of a frame changes.
	version = 4
)

// cut returns how much of a body goes with its head, and the size of the pieces that follow.
func cut(size int) (joined, piece int) {
	if size > maxSmallPieces*smallPiece {
		return 0, largePiece
	}
	pieces := max((size+smallPiece-1)/smallPiece, 1)
	piece = (size + pieces - 1) / pieces
	return piece, piece
}

type kind uint8

const (
	kindFrame kind = iota // of a link
	kindMessage
	kindHeartbeat
	kindReport // news for the root to spread
	// These go along the tree.
	kindNews
	kindGather
	kindTally // the gather with which Close ends
	kinds
)

func (k kind) onTree() bool { return k >= kindNews }

var errClosed = errors.New("this process has left the job")

type header struct {
	kind  kind
	world uint32 // the number of the world whose link it is
	from  int
	size  int // of the body
}

// magic begins every frame.
const magic = "wr" + string(rune(version))

func (h header) append(dst, head []byte) []byte {
	return wire.AppendBytes(wire.Append(append(dst, magic...), int64(h.kind), int64(h.world), int64(h.from), int64(h.size)), head)
}

// parseHeader reads the start of buf, in a job of count processes.
func parseHeader(buf []byte, count int) (h header, head, rest []byte, err error) {
	rest, ok := bytes.CutPrefix(buf, []byte(magic))
	d := wire.Decoder{Rest: rest}
	h = header{kind(d.Within(0, int(kinds))), uint32(d.Number()), d.Within(0, count), d.Within(0, maxBody+1)}
	if head = d.Bytes(); ok && !d.Bad {
		return h, head, d.Rest, nil
	}
	return header{}, nil, nil, fmt.Errorf("another process of the job is not this version of wrun: it sent % x", buf[:min(len(buf), maxHeader)])
}
