package comm

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// watchDelay is how long after a rank blocks the watchdog looks. No verdict depends on it.
const watchDelay = 25 * time.Millisecond

// watchdog finds deadlocks. It runs only after a change, so an idle job costs nothing.
type watchdog struct {
	armed   atomic.Bool
	recheck atomic.Bool  // a rank has left since sleepers last looked
	busy    atomic.Int32 // work outside the ranks that will end some request

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

// watch has the watchdog look soon.
func (w *World) watch() {
	d := &w.watchdog
	if d.armed.Load() || d.armed.Swap(true) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.stopped:
	case d.timer == nil:
		d.timer = time.AfterFunc(watchDelay, w.look)
	default:
		d.timer.Reset(watchDelay)
	}
}

func (d *watchdog) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopped = true
	if d.timer != nil {
		d.timer.Stop()
	}
}

func (w *World) look() {
	w.watchdog.armed.Store(false)
	if w.watchdog.recheck.Swap(false) {
		w.wakeAll()
		return
	}
	// States count sleeps, so two equal passes show a moment at which all were blocked.
	before := w.sleepers()
	if len(before) == 0 || w.watchdog.busy.Load() > 0 || w.helping.Load() > 0 || !slices.Equal(before, w.sleepers()) {
		return
	}
	if len(before) == len(w.ranks) {
		w.fail(fmt.Errorf("%w: every rank is waiting", ErrDeadlock))
	} else {
		w.fail(fmt.Errorf("%w: every rank is waiting or has ended", ErrDeadlock))
	}
}

// sleepers returns the states of the ranks that have not left, if all are blocked inside.
func (w *World) sleepers() []sleepState {
	var states []sleepState
	for _, r := range w.ranks {
		if r.gone.Load() {
			continue
		}
		s := r.loadState()
		if s.phase() != blockedInside {
			return nil
		}
		states = append(states, s)
	}
	return states
}
