package cluster

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// An outbox has the sends that are in progress. Its lock also guards the transport.
type outbox struct {
	mu        sync.Mutex
	transport transport
	queues    [][]*transfer // by destination, oldest first
	busy      []int         // the destinations whose queues are not empty
	spare     []*transfer
	waiting   atomic.Int32 // the length of all queues
}

// A transfer is one frame on its way out.
type transfer struct {
	head     []byte
	requests []request
	pins     runtime.Pinner
	done     func(error)
}

// maxSpare is how many transfers are kept for their buffers.
const maxSpare = 64

// send sends a frame by a route, or through the library if that is nil. If done is not nil,
// it is called when body is free again.
func (c *Cluster) send(to int, r *route, h header, head, body []byte, done func(error)) {
	h.from, h.size = c.index, len(body)
	var queued bool
	var err error
	if r != nil {
		queued, err = c.postToRing(r, h, head, body, done)
	} else {
		queued, err = c.post(to, h, head, body, done)
	}
	if !queued && done != nil {
		done(err)
	}
}

// admit counts a frame that is about to be sent, or says why it cannot be. One of the outboxes is locked.
func (c *Cluster) admit(k kind) error {
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case k.onTree():
	case c.stopped:
		return errClosed
	default:
		c.balance.Add(1)
	}
	return nil
}

func (c *Cluster) stopSending() {
	c.rings.mu.Lock()
	defer c.rings.mu.Unlock()
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	c.stopped = true
}

func (c *Cluster) post(to int, h header, head, body []byte, done func(error)) (queued bool, err error) {
	o := &c.out
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := c.admit(h.kind); err != nil {
		return false, err
	}
	t := o.take()
	joined, piece := cut(len(body))
	t.head, body = append(h.append(t.head[:0], head), body[:joined]...), body[joined:]
	err = t.start(o.transport, t.head, to, tagHead)
	for ; len(body) > 0 && err == nil; body = body[min(len(body), piece):] {
		err = t.start(o.transport, body[:min(len(body), piece)], to, tagBody)
	}
	if err != nil {
		c.cancel(err)
	}
	if err != nil || len(t.requests) == 0 {
		o.recycle(t)
		return false, err
	}
	t.done = done
	if len(o.queues[to]) == 0 {
		o.busy = append(o.busy, to)
	}
	o.queues[to] = append(o.queues[to], t)
	o.waiting.Add(1)
	return true, nil
}

func (t *transfer) start(w transport, data []byte, to, tag int) error {
	t.pins.Pin(&data[0])
	r, err := w.send(data, to, tag)
	if r != 0 {
		t.requests = append(t.requests, r)
	}
	return err
}

func (o *outbox) take() *transfer {
	if len(o.spare) == 0 {
		return new(transfer)
	}
	t := o.spare[len(o.spare)-1]
	o.spare = o.spare[:len(o.spare)-1]
	return t
}

func (o *outbox) recycle(t *transfer) {
	t.pins.Unpin()
	t.requests, t.done = t.requests[:0], nil
	if len(o.spare) < maxSpare {
		o.spare = append(o.spare, t)
	}
}

// completeSends completes the transfers that have finished, or all of them if the cluster
// has failed. It reports whether there were any.
func (c *Cluster) completeSends() bool {
	o := &c.out
	var room [8]func(error)
	dones, ended := room[:0], 0

	o.mu.Lock()
	err := context.Cause(c.ctx)
	o.busy = slices.DeleteFunc(o.busy, func(to int) bool {
		queue := o.queues[to]
		for ; len(queue) > 0 && (err != nil || c.over(queue[0])); queue = queue[1:] {
			if done := queue[0].done; done != nil {
				dones = append(dones, done)
			}
			o.recycle(queue[0])
			queue[0] = nil
			ended++
		}
		if len(queue) == 0 {
			queue = o.queues[to][:0]
		}
		o.queues[to] = queue
		return len(queue) == 0
	})
	last := ended > 0 && o.waiting.Add(int32(-ended)) == 0 && c.stopped
	o.mu.Unlock()

	for _, done := range dones {
		done(err)
	}
	if last {
		c.mu.Lock()
		c.notify()
		c.mu.Unlock()
	}
	return ended > 0
}

// pushSends moves the sends along, but calls no done.
func (c *Cluster) pushSends() {
	if o := &c.rings; o.waiting.Load() > 0 {
		o.mu.Lock()
		o.push(false)
		o.mu.Unlock()
	}
	if o := &c.out; o.waiting.Load() > 0 {
		o.mu.Lock()
		for _, to := range o.busy {
			c.over(o.queues[to][0])
		}
		o.mu.Unlock()
	}
}

func (c *Cluster) over(t *transfer) bool {
	for len(t.requests) > 0 && c.test(t.requests[0]) {
		t.requests = slices.Delete(t.requests, 0, 1)
	}
	return len(t.requests) == 0
}

// test reports whether r has finished. The caller holds the outbox's lock. After a failure
// the library is never called again, so it touches no more buffers.
func (c *Cluster) test(r request) bool {
	if c.ctx.Err() != nil {
		return false
	}
	over, err := c.out.transport.test(r)
	if err != nil {
		c.cancel(err)
	}
	return over && err == nil
}
