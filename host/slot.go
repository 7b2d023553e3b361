package host

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/wasi"
)

// closeGrace is how long closing waits for a call before it stops it.
const closeGrace = time.Second

// slot is a component's place in a scope. It has what outlives an instance.
type slot struct {
	scope     *Scope
	component *Component
	system    *wasi.System
	// life ends when the slot's instances are to stop.
	life context.Context
	kill context.CancelCauseFunc
	// closed says that no call may begin, and no instance start.
	closed atomic.Bool

	pool
	lookups lookups
	// available is what a member of a framework last answered.
	available atomic.Pointer[availability]
}

// slotFor returns the component's slot in the scope, making it if need be.
func (s *Scope) slotFor(ctx context.Context, c *Component) (*slot, error) {
	if found := s.findSlot(c); found != nil {
		return found, nil
	}
	if err := c.door.Take(ctx); err != nil {
		return nil, err
	}
	defer c.door.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.slots[c]; found != nil {
		return found, nil
	}
	if s.closed {
		return nil, errScopeClosed
	}
	made := &slot{scope: s, component: c, system: wasi.New(s.wasiConfig(c))}
	made.life, made.kill = context.WithCancelCause(s.life)
	made.init(made)
	s.slots[c], s.order = made, append(s.order, made)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots[made] = struct{}{}
	return made, nil
}

func (s *Scope) findSlot(c *Component) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slots[c]
}

// shut runs the stop hooks, after which the slot takes no more calls.
func (s *slot) shut(ctx context.Context) error {
	s.closed.Store(true)
	timer := time.AfterFunc(closeGrace, func() { s.kill(errScopeClosed) })
	seats := s.all()
	for _, seat := range seats {
		seat.turn.Wait()
	}
	timer.Stop()
	var errs []error
	for _, seat := range seats {
		errs = append(errs, seat.stop(ctx))
		seat.release()
	}
	return errors.Join(errs...)
}

// discard frees a slot that is shut, with its instances.
func (s *slot) discard() {
	for _, seat := range s.all() {
		seat.turn.Wait()
		seat.vacate()
		seat.release()
	}
	s.free()
}

// free takes a slot without instances out of its scope and its component.
func (s *slot) free() {
	s.closed.Store(true)
	s.kill(ErrClosed)
	s.system.Close()
	scope, c := s.scope, s.component
	scope.mu.Lock()
	if scope.slots[c] == s {
		delete(scope.slots, c)
		scope.order = slices.DeleteFunc(scope.order, func(other *slot) bool { return other == s })
	}
	scope.mu.Unlock()
	c.mu.Lock()
	delete(c.slots, s)
	c.mu.Unlock()
}
