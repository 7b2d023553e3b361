// Package sched shares cores among ranks. It knows nothing of what they wait for.
//
// A [Spinner] paces a rank that has a core of its own. A [Crowd] runs more ranks than
// there are cores, as coroutines. Go's scheduler would do, but it takes a global lock for
// each goroutine that it wakes, and moves that goroutine away from its caches.
package sched

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// Cores returns how many threads of this process can run at once.
func Cores() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }

// Idler is what a crowd's cores do when they have no task.
type Idler interface {
	// Poll does a little work on the core with that index, and reports whether there was any.
	Poll(core int) bool
	// MaySpin reports whether a core may go on polling. If not, other goroutines need it.
	MaySpin() bool
	// Asleep says that the last core has stopped polling.
	Asleep()
}

// A Crowd runs tasks on a fixed number of cores. Neighbouring tasks have the same home,
// and run elsewhere only when another core would be idle.
type Crowd struct {
	idler Idler
	cores []core
	tasks []Task

	asleep  atomic.Int32 // cores
	loose   atomic.Int32 // tasks that run without a core; see relieve
	over    atomic.Bool
	monitor monitor
	workers sync.WaitGroup
}

// A Task is a function that gives up its core whenever it waits.
type Task struct {
	crowd *Crowd
	home  *core
	body  func()
	next  *Task // in a core's queue

	yielded bool
	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
	// steps counts the two things that make it ready, which come in either order: it has
	// parked, and it has been woken.
	steps  atomic.Int32
	astray atomic.Int32
	on     atomic.Pointer[core] // where it runs or last ran

	_ cpu.CacheLinePad
}

// NewCrowd returns a crowd of so many tasks and cores. Polls is [Spinner.Polls].
func NewCrowd(tasks, cores, polls int, idler Idler) *Crowd {
	c := &Crowd{idler: idler, cores: make([]core, cores), tasks: make([]Task, tasks)}
	c.monitor = monitor{Alarm: Alarm{Delay: tick, Ring: c.look}, seen: make([]sighting, cores)}
	for i := range c.cores {
		k := &c.cores[i]
		k.crowd, k.index, k.spinner.Polls, k.wakeup = c, i, polls, make(chan struct{}, 1)
	}
	for i := range c.tasks {
		t := &c.tasks[i]
		t.crowd, t.home = c, &c.cores[i*cores/tasks]
		t.on.Store(t.home)
	}
	return c
}

// Task returns the task with that index.
func (c *Crowd) Task(index int) *Task { return &c.tasks[index] }

// Run runs body for the index of each task, and returns when all have ended. It may be
// called once.
func (c *Crowd) Run(body func(index int)) {
	var tasks sync.WaitGroup
	tasks.Add(len(c.tasks))
	for i := range c.tasks {
		t := &c.tasks[i]
		t.body = func() {
			defer tasks.Done()
			body(i)
		}
		t.letLoose()
	}
	for i := range c.cores {
		c.workers.Go(c.cores[i].work)
	}
	tasks.Wait()
	c.monitor.Stop()
	c.over.Store(true)
	c.Rouse()
	c.workers.Wait()
}

// Idle returns the number of cores that poll.
func (c *Crowd) Idle() (n int) {
	for i := range c.cores {
		if c.cores[i].polling.Load() {
			n++
		}
	}
	return n
}

// Rouse has the cores that sleep poll again.
func (c *Crowd) Rouse() {
	for i := range c.cores {
		c.cores[i].rouse()
	}
}

// run runs the task until it parks or ends.
func (t *Task) run() {
	if t.resume == nil {
		// A coroutine is tied to the thread of its maker if that is, and a worker is not.
		t.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
			t.yield = yield
			t.body()
		})
	}
	if _, parked := t.resume(); parked {
		t.Wake()
	}
}

// Park waits for a call of Wake, which may have come already. Only the task's own
// goroutine may park, and not while it is tied to a thread, as it is in a call from C.
func (t *Task) Park() { t.yield(struct{}{}) }

// Wake ends one Park. Any goroutine may call it.
func (t *Task) Wake() {
	if t.steps.Add(1)%2 == 0 {
		t.home.push(t)
	}
}

// Yield lets the tasks that are ready run first. It is a Park.
func (t *Task) Yield() {
	t.yielded = true
	t.Wake()
	t.Park()
	t.yielded = false
}

// Idle says that the task has done nothing but yield for a while. Its core then takes over
// a task that has more to do, if one waits for another core.
func (t *Task) Idle() {
	k := t.on.Load()
	if stolen := k.steal(func(waiting *Task) bool { return !waiting.yielded }); stolen != nil {
		k.push(stolen)
	}
}

// Core returns the index of the core on which the task runs.
func (t *Task) Core() int { return t.on.Load().index }

// Stray begins a stretch in which the task may block in some other way than Park, and
// Return ends it. A nil task does nothing.
func (t *Task) Stray() {
	if t != nil {
		t.astray.Add(1)
	}
}

// Return ends what Stray began.
func (t *Task) Return() {
	if t != nil {
		t.astray.Add(-1)
	}
}

// StepAside says that the task is sure to block in some other way than Park. A nil task
// does nothing.
func (t *Task) StepAside() {
	if t == nil {
		return
	}
	k := t.on.Load()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.running == t {
		k.replaceWorker()
	}
}
