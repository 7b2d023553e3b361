// Package replay undoes calls of a guest. It keeps a snapshot of the instance and a
// log of all that has entered it since: calls, what the host wrote into its memory,
// and the results of imports. A guest is deterministic, so restoring the snapshot and
// running the log again, with no import run twice, rebuilds any state in between.
//
// It does not know what calls and imports mean, and has no locks: one goroutine uses
// an Instance at a time.
package replay

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/engine"
)

const (
	// leastWork is how long the calls in the log may take before a snapshot replaces
	// them. That is also about the longest that a rollback takes.
	leastWork = 4 * time.Millisecond
	// workPerSnapshot raises that to a multiple of the time that a snapshot takes.
	workPerSnapshot = 8
	// startWork is the same for starting. Up to it, an instance that is hardly called needs no snapshot.
	startWork = 100 * time.Millisecond
	// timedCalls is how many calls are timed one by one, at first and each time that work has
	// brought about a snapshot. Reading the clock
	// would slow a small call by half, so from then on all the time that passes counts.
	timedCalls = 256
)

// Instance is an [engine.Instance] whose calls can be undone. It logs from the
// moment that it is made, so the new instance serves as the first snapshot. Its
// Snapshot and Restore are not for the caller.
//
// The methods that it adds do nothing on a nil Instance.
type Instance struct {
	engine.Instance
	host      engine.Host
	hostFuncs []engine.Signature
	exports   map[string]engine.Signature
	funcs     []*function
	byName    map[string]*function
	// growsTables says that TableGrew is worth asking.
	growsTables bool

	log  log
	mark int // where the running call begins in the log
	// off says that the log has a gap, and takes nothing more until the next snapshot.
	off bool
	// taken says that there is a snapshot other than the new instance.
	taken bool
	// lost says why nothing can be undone.
	lost   error
	replay *reader // while it runs

	timed   int           // calls left to time
	work    time.Duration // what running the log would take
	allowed time.Duration
	took    time.Duration // the last snapshot
	cost    time.Duration // what the next is likely to take
	timer   *time.Timer
	due     atomic.Bool // the timer says that work has passed allowed
}

var errNotLogged = errors.New("cannot undo the call: the instance keeps no log")

// Instantiate makes an instance of m.
func Instantiate(m engine.Module, host engine.Host, config engine.InstanceConfig) (*Instance, error) {
	in := &Instance{
		host: host, hostFuncs: m.HostFuncs(), exports: m.Exports(), byName: make(map[string]*function),
		timed: timedCalls, allowed: startWork,
	}
	var err error
	if in.Instance, err = m.Instantiate((*recorder)(in), config); err != nil {
		return nil, err
	}
	return in, nil
}

// Started says that the instance has run what every new one does.
func (in *Instance) Started() {
	if in != nil && in.allowed == startWork {
		in.off = in.off || in.work > startWork
		in.work, in.allowed = 0, leastWork
	}
}

// Begin marks the point to which Rollback returns. What came before it stays. No call
// may be running.
func (in *Instance) Begin() {
	if in == nil {
		return
	}
	if in.off || in.due.Load() || in.work > in.allowed || in.growsTables && in.TableGrew() {
		in.snapshot()
	}
	in.mark = len(in.log)
	if in.timed > 0 {
		if in.timed--; in.timed == 0 {
			in.startTimer()
		}
	}
}

// BeginDiscarded is Begin for calls that will be rolled back however they end. It leaves
// the log empty and takes nothing into it, so that the rollback only has to restore.
func (in *Instance) BeginDiscarded() {
	if !in.taken || in.off || len(in.log) > 0 || in.growsTables && in.TableGrew() {
		in.snapshot()
	}
	in.mark, in.off = 0, true
}

func (in *Instance) startTimer() {
	if in.timer == nil {
		in.timer = time.AfterFunc(in.allowed-in.work, func() { in.due.Store(true) })
	} else {
		in.timer.Reset(in.allowed - in.work)
	}
}

func (in *Instance) snapshot() {
	in.stopTimer()
	if !in.off { // A log that fills up before its time is of calls that are still frequent.
		in.timed = timedCalls
	}
	began := time.Now()
	in.lost, in.taken = in.Snapshot(), true
	took := time.Since(began)
	in.growsTables = in.TablesMayGrow()
	// One slow snapshot, such as the first, says little about the next.
	in.cost, in.took = min(took, in.took), took
	in.log, in.off, in.work, in.allowed = in.log[:0], in.lost != nil, 0, max(leastWork, workPerSnapshot*in.cost)
	if in.due.Store(false); in.timed == 0 {
		in.startTimer()
	}
}

func (in *Instance) stopTimer() {
	if in.timer != nil {
		in.timer.Stop()
	}
}

// Wrote logs what the host has put in a part of the guest's memory. It must follow
// each such write before the guest runs again.
func (in *Instance) Wrote(view []byte) {
	if in != nil && len(view) > 0 && in.reserve(writeSize(view)) {
		in.log.addWrite(view)
	}
}

// Skip says that the host changes the guest in a way that the log cannot hold.
// Rollback can still undo that, and the next Begin takes a snapshot.
func (in *Instance) Skip() {
	if in != nil {
		in.off = true
	}
}

// Rollback puts the instance back as it was at the last Begin, however the calls
// since have ended, and undoes Stop. Funcs and the addresses of memories stay valid,
// but a memory may shrink. After an error the instance can only be closed.
func (in *Instance) Rollback() error {
	if in == nil {
		return errNotLogged
	}
	if in.lost == nil {
		in.log, in.off = in.log[:in.mark], false
		in.lost = in.rebuild()
	}
	if in.lost != nil {
		return fmt.Errorf("cannot undo the call: %w", in.lost)
	}
	return nil
}

// rebuild restores the snapshot and runs the log.
func (in *Instance) rebuild() error {
	if in.taken && len(in.log) == 0 {
		return in.Restore()
	}
	// Counting this makes a snapshot due before long, if calls keep failing.
	defer func(began time.Time) { in.work += time.Since(began) }(time.Now())
	if err := in.Restore(); err != nil {
		return err
	}
	return in.runLog()
}

// Close implements [engine.Instance].
func (in *Instance) Close() {
	in.stopTimer()
	in.log = nil
	in.Instance.Close()
}
