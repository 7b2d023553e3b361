package progress

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/wrun-dev/wrun/host/internal/sched"
)

// Caller is whoever uses a rank. It owns the memory of the requests that it starts.
type Caller interface {
	// Waits returns the context that ends the caller's waits. Steady says that it runs on
	// the goroutine that [Process.Run] gave the rank, and is not tied to a thread.
	Waits() (ctx context.Context, steady bool)
}

// Poller has messages that others leave for a rank without waking it.
type Poller interface {
	// Poll delivers some of them, and reports whether there were any.
	Poll() bool
	// Drain delivers all of them.
	Drain()
}

// Rank is one thread of a job. Its fields are grouped by who writes them, so that a rank
// that is busy does not disturb the caches of those that send to it.
type Rank struct {
	// What others read often, and anyone writes seldom.
	Process       *Process
	Index, Number int    // in the process, and in the job
	Poller        Poller // may be nil
	state         atomic.Uint64
	gone          atomic.Bool
	task          *sched.Task
	parks         bool // it sleeps as a task, and not on wakeup
	wakeup        chan struct{}
	_             cpu.CacheLinePad

	// What others write to end or to shorten a wait.
	need atomic.Int32 // how many watched requests must end before a wakeup
	helper
	idle   atomic.Bool // it has polled in vain since Stalled last looked
	broken atomic.Pointer[error]
	_      cpu.CacheLinePad

	// The turn. A rank of a job has one thread anyway, and locks only when its caller changes.
	shared  bool // callers may come from several goroutines
	caller  Caller
	mu      sync.Mutex
	callers map[Caller]struct{} // that may have requests
	asleep  bool
	awoke   chan struct{} // closed when a sleep ends, if another caller waits for that

	// The rest belongs to whoever has the turn.
	Spinner   sched.Spinner
	done      <-chan struct{} // of the context that wakes the rank
	unwatch   func() bool
	waiting   string
	vain      int        // polls since the last that found something
	open      int        // requests that have not been recycled
	orphans   []*Request // nobody waits for these
	sweepAt   int
	compounds FreeList[Compound]
	_         cpu.CacheLinePad
}

// Task returns what runs the rank, or nil unless the process is oversubscribed.
func (r *Rank) Task() *sched.Task { return r.task }

// Holder returns the caller that need not enter, because it was the last to use a rank of a job.
func (r *Rank) Holder() Caller {
	if r.shared {
		return nil
	}
	return r.caller
}

// Enter waits until no other caller is using the rank.
func (r *Rank) Enter(caller Caller) error {
	r.mu.Lock()
	for r.asleep {
		if r.awoke == nil {
			r.awoke = make(chan struct{})
		}
		ctx, _ := caller.Waits()
		awoke := r.awoke
		r.mu.Unlock()
		select {
		case <-awoke:
		case <-ctx.Done():
			return &AbortError{context.Cause(ctx)}
		}
		r.mu.Lock()
	}
	if r.caller != caller {
		if r.callers == nil {
			r.callers = map[Caller]struct{}{}
		}
		r.caller, r.callers[caller] = caller, struct{}{}
	}
	if !r.shared {
		r.mu.Unlock()
	}
	return nil
}

// Exit ends what Enter began.
func (r *Rank) Exit() {
	if r.shared {
		r.mu.Unlock()
	}
}

// Inspect runs f, which may look at the rank's requests. Outside a job it first waits
// until the rank's caller, if it has one, is asleep.
func (r *Rank) Inspect(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// Dismiss is Inspect for a caller that is about to end, so that f can withdraw its
// requests. If the caller has not entered since it was last dismissed, it does nothing,
// and may be called at any time.
func (r *Rank) Dismiss(caller Caller, f func()) {
	r.Inspect(func() {
		if _, entered := r.callers[caller]; entered {
			f()
			if delete(r.callers, caller); r.caller == caller {
				r.caller = nil
			}
		}
	})
}

// Waiting describes the wait that an abort has ended, if there was one.
func (r *Rank) Waiting() (what string) {
	r.Inspect(func() { what = r.waiting })
	return what
}

// Leave says that the rank's program has ended.
func (r *Rank) Leave() {
	if !r.gone.Swap(true) && r.task == nil {
		r.Process.awake.Add(-1)
	}
	r.Process.watchdog.Set()
}

// Close frees what the rank holds of its last caller.
func (r *Rank) Close() {
	r.Inspect(func() {
		if r.unwatch != nil {
			r.unwatch()
		}
		r.caller, r.done, r.unwatch = nil, nil, nil
	})
}
