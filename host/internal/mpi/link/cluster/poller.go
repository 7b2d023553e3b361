package cluster

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/sched"
)

// A poller is the goroutine that polls the library, since MPI has no portable way to sleep
// until a message arrives. Waiting ranks poll while they spin. Otherwise the poller does,
// and backs off for as long as nothing happens.
type poller struct {
	woken      chan struct{}
	rankPolled atomic.Bool // a rank has polled since the poller last did
	// overflowed says that a frame has not fitted into its ring since then. Such a frame needs
	// this process to poll, and its rank may have gone on to compute.
	overflowed atomic.Bool
	// gathers counts those that wait. Ranks may stand still until one ends, so it cannot count on their polls.
	gathers atomic.Int32
}

const (
	idleSpin     = 100 * time.Microsecond
	transferSpin = 100 * time.Millisecond // both ends may have to poll for bytes to move
	shortSleep   = time.Millisecond       // the resolution of Go's timers
	longSleep    = 10 * time.Millisecond
	// sleepDivisor limits a sleep to that fraction of the time spent idle so far.
	sleepDivisor = 16
)

// wake tells the poller that a message is expected, and that no rank is polling.
func (p *poller) wake() {
	p.rankPolled.Store(false)
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

// yield follows a poll with that number. It gives way to other processes, and now and then to
// other goroutines, for which Go wakes a second thread that then competes for the core.
func yield(poll int) {
	if poll%64 == 63 {
		runtime.Gosched()
	}
	sched.YieldCore()
}

// pollFromRank is poll for a rank that waits.
func (c *Cluster) pollFromRank() bool {
	if !c.poller.rankPolled.Load() {
		c.poller.rankPolled.Store(true)
	}
	return c.poll(true)
}

func (c *Cluster) pollLoop() {
	defer c.failAll()
	timer := time.NewTimer(longSleep)
	defer timer.Stop()
	for active, polls := time.Now(), 0; c.ctx.Err() == nil; polls++ {
		sleep := longSleep
		switch idle := time.Since(active); {
		case c.poller.rankPolled.Swap(false) && c.poller.gathers.Load() == 0:
			if active = time.Now().Add(-sleepDivisor * shortSleep); c.poller.overflowed.Swap(false) {
				sleep = shortSleep
			}
		case c.poll(false):
			active = time.Now()
			continue
		case idle < idleSpin || idle < transferSpin && c.out.waiting.Load()+c.rings.waiting.Load() > 0:
			yield(polls)
			continue
		case idle < sleepDivisor*shortSleep:
			nanosleep(idle / sleepDivisor)
			continue
		default:
			sleep = min(idle/sleepDivisor, longSleep)
		}
		timer.Reset(sleep)
		select {
		case <-c.poller.woken:
			active = time.Now()
		case <-timer.C:
		case <-c.ctx.Done():
		}
	}
}

// failAll fails all pending sends and all links, once the cluster has ended.
func (c *Cluster) failAll() {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	c.completeSends()
	c.completeRingSends()
	c.closeRings()
	c.in.bufPin.Unpin()
	if set := c.links.Load(); set != nil {
		for i := range set.links {
			set.links[i].reportLost(context.Cause(c.ctx))
		}
	}
}
