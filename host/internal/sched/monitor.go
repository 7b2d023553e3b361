package sched

import "time"

const (
	// tick is how long a task may wait behind one that is astray, give or take as much again.
	tick = 2 * time.Millisecond
	// sliceTicks is how long any task may keep others waiting. Until then it is better left
	// to finish with its data in the cache.
	sliceTicks = 10
)

// monitor finds the cores whose tasks block or compute for long. It runs only while tasks
// wait, so an idle crowd costs nothing.
type monitor struct {
	Alarm
	seen []sighting // by core
}

// sighting is a core's queue as it was a tick ago.
type sighting struct {
	taken, queued uint32
	still         int // ticks in a row without a move
}

// overdue takes the next sighting, and reports whether tasks have waited for too long.
// The core is locked.
func (s *sighting) overdue(k *core) bool {
	moved := k.taken - s.taken
	waited := moved < s.queued
	if s.still++; !waited || moved > 0 {
		s.still = 0
	}
	s.taken, s.queued = k.taken, uint32(k.queued.Load())
	return s.still >= sliceTicks || waited && k.running != nil && k.running.astray.Load() > 0
}

func (c *Crowd) look() {
	m := &c.monitor
	// No worker may start once Run waits for them.
	m.unlessStopped(func() {
		for i := range c.cores {
			k := &c.cores[i]
			k.mu.Lock()
			if m.seen[i].overdue(k) {
				k.relieve()
			}
			k.mu.Unlock()
		}
	})
	if m.Clear(); c.waiting() {
		m.Set()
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
