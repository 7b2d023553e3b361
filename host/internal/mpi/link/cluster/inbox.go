package cluster

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/wrun-dev/wrun/host/internal/mpi/link/shm"
	"github.com/wrun-dev/wrun/host/internal/sched"
)

// An inbox receives one frame at a time, on whichever goroutine holds its lock.
type inbox struct {
	mu      sync.Mutex
	buf     []byte
	request request     // the receive into buf
	rest    []byte      // what follows the head in buf
	from    int         // the sender of the current frame
	ring    *shm.Reader // from which its body comes, unless that is the library
	head    []byte      // a copy of its head, while a ring goes on to its body
	skips   int         // how many polls of ranks may yet pass over the library
	linked  bool        // links are known to use the library
	pieces  []request   // the receives of its body that are not over
	read    func(dst []byte) error
	bufPin  runtime.Pinner
	bodyPin runtime.Pinner
}

func (c *Cluster) openInbox() {
	c.in.buf = make([]byte, maxHeader+maxHead+smallPiece)
	c.in.bufPin.Pin(&c.in.buf[0])
	c.in.read = c.readBody
}

// libraryEvery is how often ranks poll the library while no link uses it. Such a poll takes
// as long as a message through a ring does.
const libraryEvery = 256

// poll completes finished sends, and delivers frames that have arrived. It reports
// whether it did either. It does nothing while another goroutine is polling.
func (c *Cluster) poll(byRank bool) bool {
	in := &c.in
	if !in.mu.TryLock() {
		return false
	}
	defer in.mu.Unlock()
	found := c.rings.waiting.Load() > 0 && c.completeRingSends()
	found = c.out.waiting.Load() > 0 && c.completeSends() || found
	found = c.file != nil && c.pollRings() || found
	if in.skips--; byRank && !in.linked && in.skips > 0 {
		return found
	}
	if in.skips = libraryEvery; !c.headArrived() {
		return found
	}
	h, head, rest, err := parseHeader(in.buf, c.count)
	if in.rest = rest; err == nil {
		in.linked = in.linked || h.kind == kindFrame
		err = c.dispatch(h, head)
	}
	if err != nil {
		c.cancel(err)
	}
	return true
}

// headArrived starts the receive of a frame's first message if there is none, and reports
// whether it is over.
func (c *Cluster) headArrived() bool {
	in := &c.in
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	if in.request == 0 {
		in.request = c.receive(in.buf, anyProcess, tagHead)
	}
	if !c.test(in.request) {
		return false
	}
	in.request = 0
	return true
}

func (c *Cluster) arrived(r request) bool {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	return c.test(r)
}

// receive starts a receive, unless the cluster has failed. The outbox is locked.
func (c *Cluster) receive(buf []byte, from, tag int) request {
	if c.ctx.Err() != nil {
		return 0
	}
	r, err := c.out.transport.receive(buf, from, tag)
	if err != nil {
		c.cancel(err)
	}
	return r
}

func (c *Cluster) dispatch(h header, head []byte) error {
	if !h.kind.onTree() {
		defer c.balance.Add(-1)
	}
	if h.from == c.previous() && !c.heard.Load() {
		c.heard.Store(true)
	}
	c.in.from = h.from
	switch h.kind {
	case kindHeartbeat:
		return nil
	case kindFrame:
		return c.deliver(h, head)
	}
	data, err := c.copyBody(h.size)
	if err != nil {
		return err
	}
	return c.accept(h.kind, h.from, data)
}

// copyBody reads the body of the current frame into new memory.
func (c *Cluster) copyBody(size int) ([]byte, error) {
	body := make([]byte, size)
	return body, c.readBody(body)
}

// readBody reads the body of the current frame.
func (c *Cluster) readBody(dst []byte) error {
	if c.in.ring != nil {
		return c.readFromRing(c.in.ring, dst)
	}
	in := &c.in
	joined, piece := cut(len(dst))
	if joined == len(dst) {
		copy(dst, in.rest)
		return nil
	}
	in.bodyPin.Pin(&dst[0])
	defer in.bodyPin.Unpin()
	c.out.mu.Lock()
	in.pieces = in.pieces[:0]
	for part := range slices.Chunk(dst[joined:], piece) {
		in.pieces = append(in.pieces, c.receive(part, in.from, tagBody))
	}
	c.out.mu.Unlock()
	copy(dst[:joined], in.rest)
	for _, r := range in.pieces {
		if err := c.awaitBody(func() bool { return c.arrived(r) }); err != nil {
			return err
		}
	}
	return nil
}

// awaitBody polls for a part of a body. Its sender may be waiting in the same way for this
// process, so the sends go on meanwhile.
func (c *Cluster) awaitBody(come func() bool) error {
	var began time.Time
	for polls := 0; !come(); polls++ {
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		if c.pushSends(); polls < sched.BusyPolls && !c.sharesCores.Load() {
			continue
		}
		if began.IsZero() {
			began = time.Now()
		}
		if time.Since(began) > transferSpin {
			time.Sleep(shortSleep)
		} else {
			yield(polls)
		}
	}
	// Heartbeats are held up by this body, so each part counts as one.
	if !c.heard.Load() {
		c.heard.Store(true)
	}
	return nil
}
