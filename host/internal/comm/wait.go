package comm

// A rank sleeps in three moves: it marks the requests that it waits for as watched,
// says that it is dozing, and looks once more at everything that could end the wait.
// Whoever ends one changes its own word first and reads the rank's state second. All
// of these are atomic, so one side always sees the other. Whoever takes the state
// back to awake ends the sleep, once.

import (
	"context"
	"runtime"
	"time"

	"github.com/wrun-dev/wrun/host/internal/sched"
)

// sleepState is a count of sleeps, and in its two lowest bits one of these.
type sleepState uint64

const (
	awake          sleepState = iota
	dozing                    // it may yet find that it need not sleep
	blockedInside             // only a rank of this process can end the wait
	blockedOutside            // another process can too
	phaseMask      sleepState = 3
)

func (s sleepState) phase() sleepState { return s & phaseMask }
func (s sleepState) blocked() bool     { return s.phase() >= blockedInside }

func (r *Rank) loadState() sleepState { return sleepState(r.state.Load()) }

func (r *Rank) wake() {
	for s := r.loadState(); s.phase() != awake; s = r.loadState() {
		if r.state.CompareAndSwap(uint64(s), uint64(s|phaseMask+1)) {
			r.unblock()
			return
		}
	}
}

// interrupt makes the rank's present wait fail.
func (r *Rank) interrupt(cause error) {
	r.broken.Store(&cause)
	r.wake()
}

// vainPolls is how many tests in a row fail before a rank counts as idle.
const vainPolls = 64

// awaited is the requests of one wait. Some may be nil.
type awaited struct {
	requests []*Request
	all      bool
}

// over reports whether the wait is. It drops what it need not look at again.
func (a *awaited) over() bool {
	if a.all {
		for len(a.requests) > 0 && (a.requests[0] == nil || a.requests[0].Over()) {
			a.requests = a.requests[1:]
		}
		return len(a.requests) == 0
	}
	for _, q := range a.requests {
		if q != nil && q.Over() {
			return true
		}
	}
	return false
}

// outside reports whether another process could bring the wait nearer to its end.
func (a *awaited) outside() bool {
	for _, q := range a.requests {
		if q != nil && q.outside && !q.Over() {
			return true
		}
	}
	return false
}

// Await blocks until all of the requests are over, or one of them. It passes over
// those that are nil. Call names the wait in reports.
func (r *Rank) Await(call string, requests []*Request, all bool) error {
	a := awaited{requests, all}
	if a.over() {
		return nil
	}
	r.vain = 0
	for {
		var began time.Time
		if r.task == nil {
			if r.spin(&a) {
				return nil
			}
			began = time.Now()
		}
		if err := r.sleep(&a); err != nil {
			r.waiting = describeWait(call, a.requests)
			return err
		}
		if r.task == nil {
			r.spinner.Slept(began)
		}
		if r.help(r); a.over() {
			return nil
		}
	}
}

// progress does whatever the rank can do for its requests, and reports whether
// there was anything.
func (r *Rank) progress() bool { return r.pollLanes() || r.help(r) || r.world.pollLinks() }

// spin polls for a while, and reports whether the wait is over.
func (r *Rank) spin(a *awaited) bool {
	w := r.world
	for r.spinner.Start(); !a.over(); {
		if r.progress() {
			r.spinner.Start()
		} else if !r.spinner.Eager() && (!w.maySpin(a.outside()) || !r.spinner.Linger()) {
			return false
		}
	}
	return true
}

// sleep blocks until the wait may be over, or there is work to help with.
func (r *Rank) sleep(a *awaited) error {
	ctx, steady := r.caller.Waits()
	if done := ctx.Done(); done != r.done {
		if r.unwatch != nil {
			r.unwatch()
		}
		r.done, r.unwatch = done, context.AfterFunc(ctx, r.wake)
	}
	blocked := r.watchRequests(a)
	base := r.loadState()
	r.parks = steady && r.task != nil
	last := r.task == nil && r.world.awake.Add(-1) == 0
	r.state.Store(uint64(base | dozing))
	if len(*r.lanes.Load()) > 0 {
		r.inbox.mu.Lock()
		r.drainLanes(r)
		r.inbox.mu.Unlock()
	}
	if r.world.departed.Load() {
		r.checkDeparted(a)
	}
	err := r.interruption(ctx)
	if err != nil || r.need.Load() <= 0 || r.offer.Load() != nil {
		r.wake()
	} else if r.state.CompareAndSwap(uint64(base|dozing), uint64(base|blocked)) {
		r.world.watch()
		if last {
			r.world.asleep()
		}
	}

	if blocked == blockedOutside {
		r.world.outsiders.Add(1)
		defer r.world.outsiders.Add(-1)
	}
	r.block()
	for _, q := range a.requests {
		if q != nil && q.state.Load() == watched {
			q.state.CompareAndSwap(watched, pending)
		}
	}
	if err != nil && a.over() {
		return nil
	}
	return err
}

// watchRequests has the end of the wait wake the rank, and says how it is blocked.
func (r *Rank) watchRequests(a *awaited) sleepState {
	need, blocked := 1, blockedInside
	if a.all {
		need = len(a.requests)
	}
	r.need.Store(int32(need))
	var ended int32
	for _, q := range a.requests {
		switch {
		case q != nil && !q.ended && q.state.CompareAndSwap(pending, watched):
			if q.outside {
				blocked = blockedOutside
			}
		case a.all || q != nil && q.Over():
			ended++
		}
	}
	if ended > 0 {
		r.need.Add(-ended)
	}
	return blocked
}

func (r *Rank) interruption(ctx context.Context) error {
	if err := r.world.aborted.Load(); err != nil {
		return err
	}
	if r.broken.Load() != nil {
		return *r.broken.Swap(nil)
	}
	if ctx.Err() != nil {
		return cancelled(ctx)
	}
	return nil
}

// Ended reports whether Await would return at once.
func Ended(requests []*Request, all bool) bool { return (&awaited{requests, all}).over() }

// Test is Ended that first does what it can for the requests, and else gives way to others.
func (r *Rank) Test(requests []*Request, all bool) (bool, error) {
	a := awaited{requests, all}
	for !a.over() {
		if !r.progress() {
			return false, r.giveWay()
		}
	}
	r.vain = 0
	return true, nil
}

// giveWay follows a poll that found nothing.
func (r *Rank) giveWay() error {
	if err := r.world.aborted.Load(); err != nil {
		return err
	}
	r.vain++
	if r.vain%vainPolls == 0 {
		r.idle.Store(true)
		sched.YieldCore()
	}
	// Links and outside work need goroutines to run even where ranks do not.
	if r.vain%(16*vainPolls) == 0 {
		runtime.Gosched()
	}
	if r.task != nil {
		if _, steady := r.caller.Waits(); steady {
			r.task.Yield()
		}
	}
	return nil
}

// Wait blocks until the request is over, and frees it. If the wait fails, the request
// is withdrawn.
func (r *Rank) Wait(q *Request) (Status, error) {
	if err := r.Settle(q); err != nil {
		return Status{}, err
	}
	return q.Finish()
}

// Settle is Wait that leaves a request which is over to the caller.
func (r *Rank) Settle(q *Request) error {
	if q.Over() {
		return nil
	}
	err := r.Await("", []*Request{q}, true)
	if err != nil {
		q.Cancel()
		q.Withdraw()
		q.Free()
	}
	return err
}
