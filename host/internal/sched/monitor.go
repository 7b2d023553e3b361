package sched

import (
	"sync"
	"sync/atomic"
	"time"
)

// tick is how long a task that is ready may wait for its core, give or take as much again.
const tick = 2 * time.Millisecond

// monitor finds the cores whose tasks compute for long or block in a way that the crowd
// cannot see. It runs only while tasks wait, so an idle crowd costs nothing.
type monitor struct {
	armed atomic.Bool

	mu      sync.Mutex
	timer   *time.Timer
	due     []uint32 // by core: what taken would be with all gone that waited a tick ago
	stopped bool
}

// watch has the monitor look soon.
func (c *Crowd) watch() {
	m := &c.monitor
	if m.armed.Load() || m.armed.Swap(true) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.stopped:
	case m.timer == nil:
		m.due, m.timer = make([]uint32, len(c.cores)), time.AfterFunc(tick, c.look)
	default:
		m.timer.Reset(tick)
	}
}

func (m *monitor) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped = true; m.timer != nil {
		m.timer.Stop()
	}
}

func (c *Crowd) look() {
	m := &c.monitor
	m.mu.Lock()
	for i := 0; i < len(c.cores) && !m.stopped; i++ {
		k := &c.cores[i]
		k.mu.Lock()
		if k.head != nil && int32(m.due[i]-k.taken) > 0 {
			k.relieve()
		}
		m.due[i] = k.taken + uint32(k.queued.Load())
		k.mu.Unlock()
	}
	m.mu.Unlock()
	if m.armed.Store(false); c.waiting() {
		c.watch()
	}
}

// relieve leaves all that the core has to Go's scheduler, which can tell blocking from
// computing and shares out time. Each task comes back when it next parks. The core is locked.
func (k *core) relieve() {
	for t := k.pop(); t != nil; t = k.pop() {
		t.letLoose()
	}
	if k.running != nil {
		k.replaceWorker()
	}
}

// replaceWorker lets the running task loose, with the goroutine that runs it. The core is locked.
func (k *core) replaceWorker() {
	k.crowd.loose.Add(1)
	k.running = nil
	k.worker++
	k.crowd.workers.Go(k.work)
}

func (t *Task) letLoose() {
	c := t.crowd
	c.loose.Add(1)
	c.workers.Go(func() {
		defer c.loose.Add(-1)
		t.run()
	})
}
