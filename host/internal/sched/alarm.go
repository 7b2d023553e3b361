package sched

import (
	"sync"
	"sync/atomic"
	"time"
)

// An Alarm calls a function a while after it is set. To set one that is set already costs
// a load, so hot paths may. The zero Alarm needs its exported fields filled in.
type Alarm struct {
	Delay time.Duration
	// Ring runs on a goroutine of its own. The alarm stays set until Ring calls Clear.
	Ring func()

	set atomic.Bool

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

// Set has the alarm ring after its delay, unless it is set already.
func (a *Alarm) Set() {
	if a.set.Load() || a.set.Swap(true) {
		return
	}
	a.unlessStopped(func() {
		if a.timer == nil {
			a.timer = time.AfterFunc(a.Delay, a.Ring)
		} else {
			a.timer.Reset(a.Delay)
		}
	})
}

// Clear lets the alarm be set again.
func (a *Alarm) Clear() { a.set.Store(false) }

// Stop silences the alarm for good. It does not wait for a Ring that has begun.
func (a *Alarm) Stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped = true; a.timer != nil {
		a.timer.Stop()
	}
}

// unlessStopped calls f before Stop returns, or not at all.
func (a *Alarm) unlessStopped(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.stopped {
		f()
	}
}
