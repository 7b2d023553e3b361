package scope

import (
	"context"
	"fmt"

	"golang.org/x/sys/cpu"

	"github.com/wrun-dev/wrun/abi"
	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/fair"
	"github.com/wrun-dev/wrun/host/internal/state/aside"
)

// slot is room for one instance. Whoever holds its lock owns the slot and its instance.
type slot struct {
	_        cpu.CacheLinePad // Its neighbours in memory may be in use on other cores.
	mu       fair.Mutex
	pool     *pool
	index    int
	instance *instance // nil until it is needed, and after it has died
	// started says that the slot has had an instance that served.
	started bool
	// lost is why kept values are gone, if they are.
	lost error
	// refused is a version that the instance could not hand over to; see catchUp.
	refused *catalog.Version

	_ cpu.CacheLinePad
}

func (s *slot) lock(ctx context.Context, caller *instance) error {
	if s.mu.TryLock() {
		return nil
	}
	return s.wait(ctx, caller)
}

func (s *slot) set() *Set { return s.pool.scope.set }

func (s *slot) unlock() {
	if in := s.instance; in != nil && in.dead != nil {
		s.bury()
	}
	s.mu.Unlock()
	s.pool.vacated()
}

// bury gets rid of the slot's instance if it has died.
func (s *slot) bury() {
	in := s.instance
	if in.dead == nil {
		return
	}
	if s.instance = nil; in.version.Keeps() {
		s.lost = in.dead
	} else if !in.version.Stateless {
		s.set().Log.WarnIf(s.pool.system.CloseSince(0)) // No other instance shares its descriptors.
	}
	in.scope.discard(in)
}

func (s *slot) vacate() {
	if s.instance != nil {
		s.instance.close()
		s.instance = nil
	}
}

// live returns the slot's instance if it can be entered, or else nil.
func (s *slot) live() *instance {
	if in := s.instance; in != nil && in.dead == nil && in.life.Err() == nil {
		return in
	}
	return nil
}

func (s *slot) isReady(cat *catalog.Catalog) bool {
	return s.instance != nil && s.instance.seen == cat && !s.pool.closed.Load()
}

// ready returns the slot's instance, started and told of the params in cat.
func (s *slot) ready(ctx context.Context, caller *instance, cat *catalog.Catalog) (*instance, error) {
	if s.isReady(cat) {
		return s.instance, nil
	}
	c := s.pool.component
	switch {
	case s.pool.closed.Load():
		if cat.VersionOf(c) == nil {
			return nil, c.ErrUnloaded()
		}
		return nil, errClosed
	case s.lost != nil:
		return nil, s.errLost()
	case s.instance == nil:
		v, cat := s.set().retainCurrent(c)
		if v == nil {
			return nil, c.ErrUnloaded()
		}
		defer v.Release()
		err := s.start(ctx, caller, v, cat)
		return s.instance, err
	case s.instance.version != cat.VersionOf(c):
		s.catchUp(ctx, caller)
	}
	if err := s.takeParams(frame{ctx: ctx, caller: caller}, cat); err != nil {
		return nil, err
	}
	if s.instance == nil { // It has died of its change hook.
		return s.ready(ctx, caller, s.set().Catalog.Load())
	}
	return s.instance, s.instance.dead
}

func (s *slot) errLost() error {
	return errs.Because(errs.ErrStateLost, "%s lost its state, and has to be reset, restored or reloaded: %v", s.pool.component.Name, s.lost)
}

// start gives an empty slot an instance, with the kept values that are set aside for it.
func (s *slot) start(ctx context.Context, caller *instance, v *catalog.Version, cat *catalog.Catalog) error {
	scope, name := s.pool.scope, v.Component.Name
	in, err := s.instantiate(ctx, caller, v, cat)
	if err != nil {
		return fmt.Errorf("%s%s: %w", errs.RankPrefix(scope.Rank()), name, err)
	}
	from := restoredFrom(scope.aside.Get(name), v)
	dropped, err := in.start(frame{ctx: ctx, caller: caller, limit: in.hookLimit(in.callTime)}, from)
	if err != nil {
		scope.discard(in)
		return err
	}
	scope.aside.Set(name, from.aside)
	if !s.started && s == s.pool.first && scope.Rank() <= 0 {
		for _, note := range aside.Describe(name, from.aside, dropped) {
			scope.set.Log.Warn(note)
		}
	}
	s.instance, s.started = in, true
	return nil
}

// stop runs the stop hook of the slot's instance, if it can be entered.
func (s *slot) stop(ctx context.Context) error {
	in := s.live()
	if in == nil || in.phase == stopped {
		return nil
	}
	_, err := in.runHook(frame{ctx: ctx, limit: in.hookLimit(in.view.Settings.ReloadTime)}, abi.HookStop, nil)
	in.phase = stopped
	return err
}
