package sched

// A core sleeps by saying so and then looking at every queue. Whoever adds to a queue
// looks for sleepers afterwards, so one side always sees the other.

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// core is a queue of tasks that are ready, and the right to run one at a time. One
// goroutine has that right, its worker.
type core struct {
	crowd    *Crowd
	index    int
	sleeping atomic.Bool
	wakeup   chan struct{}
	_        cpu.CacheLinePad

	mu         sync.Mutex
	head, tail *Task
	queued     atomic.Int32
	taken      uint32 // how many tasks have ever left the queue
	running    *Task
	worker     uint32 // counts replacements
	_          cpu.CacheLinePad

	polling atomic.Bool
	_       cpu.CacheLinePad

	spinner Spinner
	_       cpu.CacheLinePad
}

func (k *core) push(t *Task) {
	LockBriefly(&k.mu)
	if k.head == nil {
		k.head = t
	} else {
		k.tail.next = t
	}
	k.tail = t
	k.queued.Add(1)
	busy := k.running != nil || k.head != t
	k.mu.Unlock()

	c := k.crowd
	if c.asleep.Load() > 0 && !k.rouse() && busy {
		for i := 0; i < len(c.cores) && !c.cores[i].rouse(); {
			i++
		}
	}
	c.monitor.Set()
}

// pop returns the task that has waited longest, or nil. The core is locked.
func (k *core) pop() *Task {
	t := k.head
	if t != nil {
		k.head, t.next = t.next, nil
		k.queued.Add(-1)
		k.taken++
	}
	return t
}

// work runs tasks until all have ended, or another goroutine has taken its place.
func (k *core) work() {
	k.mu.Lock()
	worker, stole := k.worker, false
	for worker == k.worker {
		t := k.pop()
		if t == nil {
			k.running = nil
			k.mu.Unlock()
			if t = k.idle(stole); k.crowd.over.Load() {
				return
			}
			LockBriefly(&k.mu)
		}
		if stole = t != nil && t.home != k; t == nil {
			continue
		}
		k.running = t
		k.mu.Unlock()
		if t.on.Load() != k {
			t.on.Store(k)
		}
		t.run()
		LockBriefly(&k.mu)
	}
	k.mu.Unlock()
	k.crowd.loose.Add(-1)
}

// idle returns nil when the core has a task of its own or the crowd is over, or else a
// task of another core. Unless it is eager to, it steals only after a few microseconds,
// which is what a task loses by running away from its caches.
func (k *core) idle(eager bool) (stolen *Task) {
	if eager {
		if stolen = k.steal(anyTask); stolen != nil {
			return stolen
		}
	}
	c := k.crowd
	k.polling.Store(true)
	defer k.polling.Store(false)
	for k.spinner.Start(); k.queued.Load() == 0 && !c.over.Load(); {
		if c.idler.Poll(k.index) {
			k.spinner.Start()
		} else if k.spinner.Eager() {
			continue
		} else if stolen = k.steal(anyTask); stolen != nil {
			break
		} else if c.loose.Load() > 0 || !c.idler.MaySpin() || !k.spinner.Linger() {
			k.sleep()
			k.spinner.Start()
		}
	}
	return stolen
}

func anyTask(*Task) bool { return true }

// steal takes the first task from the queue of another core, if it is wanted.
func (k *core) steal(wanted func(*Task) bool) *Task {
	cores := k.crowd.cores
	for i := 1; i < len(cores); i++ {
		if victim := &cores[(k.index+i)%len(cores)]; victim.queued.Load() > 0 {
			LockBriefly(&victim.mu)
			var t *Task
			if victim.head != nil && wanted(victim.head) {
				t = victim.pop()
			}
			victim.mu.Unlock()
			if t != nil {
				return t
			}
		}
	}
	return nil
}

func (k *core) sleep() {
	c, began := k.crowd, time.Now()
	k.polling.Store(false)
	last := int(c.asleep.Add(1)) == len(c.cores)
	k.sleeping.Store(true)
	if c.waiting() || c.over.Load() {
		k.rouse()
	} else if last {
		c.idler.Asleep()
	}
	<-k.wakeup
	k.polling.Store(true)
	k.spinner.Slept(began)
}

// rouse wakes the core, and reports whether it slept.
func (k *core) rouse() bool {
	if !k.sleeping.Load() || !k.sleeping.Swap(false) {
		return false
	}
	k.crowd.asleep.Add(-1)
	k.wakeup <- struct{}{}
	return true
}

// waiting reports whether some task is ready and does not run.
func (c *Crowd) waiting() bool {
	for i := range c.cores {
		if c.cores[i].queued.Load() > 0 {
			return true
		}
	}
	return false
}
