package host

import (
	"context"
	"fmt"

	"golang.org/x/sys/cpu"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/turn"
)

// seat is room for one instance, whose calls take turns. Whoever has the turn
// owns the seat and its instance.
type seat struct {
	_        cpu.CacheLinePad // Its neighbours in memory may be in use on other cores.
	turn     turn.Turn
	slot     *slot
	instance *instance // nil until it is needed, and after it has died
	// started says that the seat has had an instance that served.
	started bool
	// lost is why kept values are gone, if they are.
	lost error
	// refused is a version that the instance could not hand over to; see catchUp.
	refused *version

	_ cpu.CacheLinePad
}

func (s *seat) acquire(ctx context.Context, caller *instance) error {
	if s.turn.Try() {
		return nil
	}
	return s.slot.scope.rt.waits.wait(ctx, caller, s)
}

func (s *seat) release() {
	if s.instance != nil && s.instance.dead != nil {
		s.bury()
	}
	s.turn.Release()
	s.slot.vacated()
}

// bury gets rid of an instance that died.
func (s *seat) bury() {
	in := s.instance
	if in.version.keeps() {
		s.lost = in.dead
	}
	if in.scope.job == nil || in.forHost { // A job frees its instances when no rank runs.
		s.vacate()
	}
}

func (s *seat) vacate() {
	if s.instance != nil {
		s.instance.close()
		s.instance = nil
	}
}

// ready returns the seat's instance, started and told of the params in r.
func (s *seat) ready(ctx context.Context, caller *instance, r *registry) (*instance, error) {
	if in := s.instance; in != nil && in.seen == r && in.dead == nil && !s.slot.closed.Load() {
		return in, nil
	}
	c := s.slot.component
	switch {
	case s.slot.closed.Load():
		if r.versionOf(c) == nil {
			return nil, c.errUnloaded()
		}
		return nil, errScopeClosed
	case s.lost != nil:
		return nil, s.errLost()
	case s.instance == nil:
		v, r := c.retainCurrent()
		if v == nil {
			return nil, c.errUnloaded()
		}
		defer v.module.release()
		if err := s.start(ctx, caller, v, r); err != nil {
			return nil, err
		}
		return s.instance, nil
	case s.instance.dead != nil:
		return nil, s.instance.dead
	case s.instance.version != r.versionOf(c):
		s.catchUp(ctx, caller)
	}
	in := s.instance
	if in.adopt(r) {
		if _, err := in.hook(frame{ctx: ctx, caller: caller, limit: in.callTime}, abi.HookParams, []byte{1}); err != nil {
			return nil, err
		}
	}
	return in, in.dead
}

func (s *seat) errLost() error {
	return because(ErrStateLost, "%s lost its state, and has to be reset, restored or reloaded: %v",
		s.slot.component.name, s.lost)
}

// retainCurrent returns the component's version, or nil, and a registry that has
// it. The caller must release its module.
func (c *Component) retainCurrent() (*version, *registry) {
	c.rt.mu.Lock()
	defer c.rt.mu.Unlock()
	r := c.rt.registry.Load()
	v := r.versionOf(c)
	if v != nil {
		v.module.retain()
	}
	return v, r
}

// start gives an empty seat an instance, with the kept values that its scope
// is to be restored from if there are any.
func (s *seat) start(ctx context.Context, caller *instance, v *version, r *registry) error {
	scope, c := s.slot.scope, s.slot.component
	in, err := s.instantiate(ctx, caller, v, r)
	if err != nil {
		return fmt.Errorf("%s%s: %w", rankPrefix(scope.rank), c.name, err)
	}
	from := origin{why: abi.StartFresh}
	if values, ok := scope.restored(c); ok {
		from = origin{why: abi.StartRestored, values: values}
	}
	call := frame{ctx: ctx, caller: caller, limit: in.callTime}
	if scope.job != nil {
		call.limit = 0 // It may wait for other ranks.
	}
	dropped, err := in.start(call, from)
	if err != nil {
		scope.discardLater(in)
		return err
	}
	scope.forgetRestored(c)
	if len(dropped) > 0 && scope.rank <= 0 {
		scope.rt.log.Warn(describeDropped(c, dropped))
	}
	s.instance, s.started = in, true
	return nil
}

// stop runs the stop hook of the seat's instance, if it can be entered.
func (s *seat) stop(ctx context.Context) error {
	in := s.instance
	if in == nil || in.dead != nil || in.life.Err() != nil {
		return nil
	}
	call := frame{ctx: ctx, limit: in.seen.settings.reloadTime}
	if in.scope.job != nil && !in.scope.job.parked.Load() {
		call.limit = 0 // It may wait for other ranks.
	}
	_, err := in.hook(call, abi.HookStop, nil)
	if in.dead == nil {
		in.dead = ErrClosed
	}
	return err
}
