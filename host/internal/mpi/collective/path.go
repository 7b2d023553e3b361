package collective

import (
	"math/bits"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/mpi/progress"
)

// Path is a way to do a collective. All give the same bits.
type Path uint8

const (
	// Direct is the general path in one process. When all ranks have come, their buffers
	// are read and written in place, in parts that the waiting ranks share if it is large.
	Direct Path = iota
	// Polled is for small blocking calls of ranks that spin. Each publishes a copy of its
	// part, and works out its own result when it sees those of all: see polled.go.
	Polled
	// Copied is for small blocking calls of ranks that share cores, in which all give and take.
	// Each leaves a copy, so a core serves its own ranks and touches nothing of the others'.
	Copied
	// Ahead is for a rank that only gives, and gives little. It leaves a copy and goes on.
	Ahead
	// Hypercube is Direct after an exchange between processes in log P rounds: see exchange.go.
	Hypercube
	// Bulk is Hypercube for large data, which then goes straight to where it is needed: see bulk.go.
	Bulk
)

const (
	// A rank publishes at most chunkBytes on the Polled path, and reads at most smallBytes.
	// On the Copied path it leaves at most smallBytes, and all together at most copiedBytes.
	smallBytes  = 32 << 10
	copiedBytes = 1 << 20
	// A block goes in bulk if the rounds of an exchange could carry so many bytes of it.
	bulkBytes = 128 << 10
	// A vector that is cut into segments has to be so much longer for each process past two.
	segmentBytes = 2 << 10
	// A call that runs ahead gives at most aheadLimit bytes. A rank may be so many calls or
	// bytes ahead of the others.
	aheadLimit = 16 << 10
	maxAhead   = 128
	aheadBytes = 256 << 10
	// stageLimit is the largest operand that stays in its rank's cache while it is copied.
	stageLimit = 512 << 10
)

// choose returns the path for a call, given whether it may still be Polled. No other function
// chooses one. An operation is Copied only if all its calls are, and Bulk if any is.
func (call *Call) choose(polls bool) Path {
	m, s, size := call.member, call.shape, call.Send.Len()
	byHost := !call.Reduces || call.kernel != nil
	read := call.Recv.Len()
	if call.Reduces {
		read = size * int64(m.Size())
	}
	gives := s.send&atRoot != 0 && call.isRoot() || s.recv&atRoot != 0 && !call.isRoot() && !m.Spans()
	switch {
	case polls && byHost && call.Send.partLen() <= chunkBytes && read <= smallBytes:
		return Polled
	case m.IsInter() && m.Spans():
		return Hypercube
	case m.IsInter():
		return Direct
	case gives && call.blocking && size <= aheadLimit && m.rank.mayRunAhead(size):
		return Ahead
	case m.Spans() && byHost && call.bulky(size):
		return Bulk
	case m.Spans():
		return Hypercube
	case m.Process.Oversubscribed() && call.blocking && byHost && !call.Send.Varies && !s.scans && s.send&s.recv&atEach != 0 &&
		0 < size && size <= smallBytes && size*int64(m.Size()) <= copiedBytes && (!call.Reduces || size <= chunkBytes):
		return Copied
	}
	return Direct
}

// large reports whether so many bytes are worth a transfer of their own.
func (c *Context) large(size int64) bool {
	return size*int64(bits.Len(uint(len(c.Processes)-1))) >= bulkBytes
}

// bulky reports whether so many bytes of the call go in bulk. A broadcast or a reduction then
// needs a transfer between every two processes, so its threshold grows with their number.
func (call *Call) bulky(size int64) bool {
	c := call.member.context
	if call.kind == abi.CollBcast || call.shape.reduces && !call.shape.scans {
		return size >= bulkBytes+segmentBytes*int64(len(c.Processes)-2)
	}
	return c.large(size)
}

func (r *Rank) mayRunAhead(size int64) bool {
	if len(r.ahead) > 0 && r.ahead[len(r.ahead)/2].Over() {
		r.ahead = progress.Sweep(r.ahead)
	}
	return len(r.ahead) < maxAhead && int64(len(r.ahead))*size < aheadBytes
}

// stage copies a middling operand of a rank that spins. Every core reads a part of it, and a
// line that another core has read is slow for the program to write again.
func (call *Call) stage() {
	if size := call.Send.Data.Len(); call.kernel != nil && call.member.context.spins() && !call.member.Spans() &&
		chunkBytes < size && size <= min(stageLimit, 64*stageLimit/int64(call.Rank.Open())) {
		call.scratch.Stage(&call.Send.Data)
	}
}
