// Package sched shares cores among ranks. It knows nothing of what they wait for.
//
// A [Spinner] paces a rank that has a core of its own. A [Scheduler] runs more ranks than
// there are cores, as coroutines. Go's scheduler would do, but it takes a global lock for
// each goroutine that it wakes, and moves that goroutine away from its caches.
//
// An Alarm's lock comes before a core's, and nobody holds those of two cores.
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

// Idler is what a scheduler's cores do when they have no task.
type Idler interface {
	// Poll does a little work on the core with that index, and reports whether there was any.
	Poll(core int) bool
	// MaySpin reports whether a core may go on polling. If not, other goroutines need it.
	MaySpin() bool
	// Asleep says that the last core has stopped polling.
	Asleep()
}

// A Scheduler runs tasks on a fixed number of cores. Neighbouring tasks have the same home,
// and run elsewhere only when another core would be idle.
type Scheduler struct {
	idler Idler
	cores []core
	tasks []Task

	asleep   atomic.Int32 // cores
	detached atomic.Int32 // tasks that run without a core; see detachAll
	over     atomic.Bool
	monitor  monitor
	workers  sync.WaitGroup
}

// A Task is a function that gives up its core whenever it waits.
type Task struct {
	scheduler *Scheduler
	home      *core
	body      func()
	next      *Task // in a core's queue

	yielded bool
	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
	// steps counts its parks and its wakeups, which come in either order. It is ready
	// when the count becomes even.
	steps    atomic.Int32
	blocking atomic.Int32
	on       atomic.Pointer[core] // where it runs or last ran

	_ cpu.CacheLinePad
}

// New returns a scheduler of so many tasks and cores. Polls is [Spinner.Polls].
func New(tasks, cores, polls int, idler Idler) *Scheduler {
	s := &Scheduler{idler: idler, cores: make([]core, cores), tasks: make([]Task, tasks)}
	s.monitor = monitor{Alarm: Alarm{Delay: tick, Ring: s.check}, seen: make([]sample, cores)}
	for i := range s.cores {
		k := &s.cores[i]
		k.scheduler, k.index, k.spinner.Polls, k.wakeup = s, i, polls, make(chan struct{}, 1)
	}
	for i := range s.tasks {
		t := &s.tasks[i]
		t.scheduler, t.home = s, &s.cores[i*cores/tasks]
		t.on.Store(t.home)
	}
	return s
}

// Task returns the task with that index.
func (s *Scheduler) Task(index int) *Task { return &s.tasks[index] }

// Run runs body for the index of each task, and returns when all have ended. It may be
// called once.
func (s *Scheduler) Run(body func(index int)) {
	var tasks sync.WaitGroup
	tasks.Add(len(s.tasks))
	for i := range s.tasks {
		t := &s.tasks[i]
		t.body = func() {
			defer tasks.Done()
			body(i)
		}
		t.detach()
	}
	for i := range s.cores {
		s.workers.Go(s.cores[i].work)
	}
	tasks.Wait()
	s.monitor.Stop()
	s.over.Store(true)
	s.WakeCores()
	s.workers.Wait()
}

// IdleCores returns the number of cores that poll.
func (s *Scheduler) IdleCores() (n int) {
	for i := range s.cores {
		if s.cores[i].polling.Load() {
			n++
		}
	}
	return n
}

// WakeCores has the cores that sleep poll again.
func (s *Scheduler) WakeCores() {
	for i := range s.cores {
		s.cores[i].wake()
	}
}

// run runs the task until it parks or ends.
func (t *Task) run() {
	if t.resume == nil {
		// A coroutine that is made on a locked thread can run only there. Workers are never
		// locked, and the caller of Run may be.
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

// Steal is for a task that has done nothing but yield for a while. Its core then takes over
// a task that has more to do, if one waits for another core.
func (t *Task) Steal() {
	k := t.on.Load()
	if stolen := k.steal(func(waiting *Task) bool { return !waiting.yielded }); stolen != nil {
		k.push(stolen)
	}
}

// Core returns the index of the core on which the task runs.
func (t *Task) Core() int { return t.on.Load().index }

// Neighbors returns about how many other tasks have the same home. A nil task has none.
func (t *Task) Neighbors() int {
	if t == nil {
		return 0
	}
	return (len(t.scheduler.tasks) - 1) / len(t.scheduler.cores)
}

// EnterBlocking begins a stretch in which the task may block in some other way than Park, such
// as a system call. If it does, its core soon goes on without it. A nil task does nothing.
func (t *Task) EnterBlocking() {
	if t != nil {
		t.blocking.Add(1)
	}
}

// ExitBlocking ends what EnterBlocking began.
func (t *Task) ExitBlocking() {
	if t != nil {
		t.blocking.Add(-1)
	}
}

// HandOff gives the task's core to other tasks at once, because the task is about to block
// in some other way than Park. A nil task does nothing.
func (t *Task) HandOff() {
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
