package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/turn"
)

// patience is how long a change holds some callers up while it waits for others,
// and how long it waits before it says so.
const patience = time.Second

// busyError says that a change cannot be made now, but may be later.
type busyError struct {
	why string
	// entangled says that the change and some calls waited for each other.
	entangled bool
}

func (e *busyError) Error() string { return e.why }

func busyf(format string, args ...any) error { return &busyError{why: fmt.Sprintf(format, args...)} }

// retry repeats attempt for as long as it is busy. When that has taken a while,
// it says what is waited for.
func (rt *Runtime) retry(ctx context.Context, what string, attempt func() error) error {
	began, said := time.Now(), false
	for delay := time.Millisecond; ; delay = min(2*delay, patience/4) {
		err := attempt()
		busy, ok := errors.AsType[*busyError](err)
		if !ok {
			return err
		}
		if time.Since(began) >= patience && !said {
			said = true
			rt.infof("%s is waiting: %s", what, busy.why)
		}
		if busy.entangled {
			if lift := rt.curtain.drop(); lift != nil {
				defer lift()
				delay = time.Millisecond
			}
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return fmt.Errorf("%w while %s", context.Cause(ctx), busy.why)
		}
	}
}

// curtain holds back the calls from outside and lets those among guests go on.
// Under load, a change that gives way to such calls would always meet more of
// them; behind the curtain they run out.
type curtain struct {
	down atomic.Bool
	turn turn.Turn
}

// drop returns what lifts the curtain, which happens by itself after patience. It
// returns nil if the curtain is down already.
func (c *curtain) drop() (lift func()) {
	if !c.turn.Try() {
		return nil
	}
	c.down.Store(true)
	once := sync.OnceFunc(func() {
		c.down.Store(false)
		c.turn.Release()
	})
	timer := time.AfterFunc(patience, once)
	return func() {
		timer.Stop()
		once()
	}
}

// await waits until the curtain has been lifted.
func (c *curtain) await(ctx context.Context) error {
	err := c.turn.Take(ctx)
	if err == nil {
		c.turn.Release()
	}
	return err
}
