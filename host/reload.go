package host

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Reload reads the component's path again and swaps the new code in, in every
// scope, with its kept values. It is all or nothing: after an error the old
// version goes on with its state. No call is lost, and none sees two versions.
//
// If a running job uses the component (see [Job]), Reload waits until its ranks
// agree on a point to switch at. A job whose program is this component, and is a
// plain main, starts again.
func (c *Component) Reload(ctx context.Context) error {
	if c.path == "" {
		return fmt.Errorf("%s was loaded from bytes; use ReloadBytes", c.name)
	}
	return c.reloadFrom(ctx, c.readAgain)
}

// ReloadBytes is [Component.Reload] from a module in memory.
func (c *Component) ReloadBytes(ctx context.Context, wasm []byte) error {
	return c.reloadFrom(ctx, func(context.Context) (reading, error) { return reading{wasm: wasm, began: time.Now()}, nil })
}

var errUnchanged = errors.New("the module has not changed")

// sourcesChanged is the watcher's callback for the component's files.
func (c *Component) sourcesChanged() {
	err := c.reloadFrom(c.rt.life, func(ctx context.Context) (reading, error) {
		src, err := c.readAgain(ctx)
		if err == nil && string(src.wasm) == c.current().module.key.wasm {
			err = errUnchanged
		}
		return src, err
	})
	if !errors.Is(err, errUnchanged) {
		c.rt.warnUnlessClosed(err)
	}
}

// readAgain reads the component's path, and follows the files that it now depends on.
func (c *Component) readAgain(ctx context.Context) (reading, error) {
	src, err := c.read(ctx)
	if len(src.files) > 0 {
		c.rt.protected.SetSources(c, src.files)
		if c.watch != nil {
			c.watch.Set(src.files, src.began)
		}
	}
	return src, err
}

// reloadFrom tells of the new version once the next reload is free to begin.
func (c *Component) reloadFrom(ctx context.Context, read func(context.Context) (reading, error)) error {
	err := c.exclusively(ctx, func(ctx context.Context) error {
		src, err := read(ctx)
		if err == nil {
			err = c.reload(ctx, src, c.rt.perform)
		}
		if err != nil {
			return &LoadError{c.name, &reloadError{c.current(), err}}
		}
		return nil
	})
	if err == nil {
		c.rt.notify()
	}
	return err
}

// reloadError says why an old version goes on.
type reloadError struct {
	old *version
	err error
}

func (e *reloadError) Unwrap() error { return e.err }

func (e *reloadError) Error() string {
	reason, details := firstLine(e.err.Error())
	return fmt.Sprintf("%s not reloaded: %s; %s goes on%s", e.old.component.name, reason, e.old.describe(), details)
}

func (c *Component) reload(ctx context.Context, src reading, perform performer) error {
	rt := c.rt
	old := c.current()
	next, err := c.compile(ctx, src.wasm, !c.ranAsMain.Load())
	if err != nil {
		return err
	}
	if err := c.switchTo(ctx, old, next, perform); err != nil {
		next.module.release()
		return err
	}
	old.module.release()
	took := roughly(time.Since(src.began))
	if next.version == "" {
		rt.announce("%s reloaded in %v", c.name, took)
	} else {
		rt.announce("%s reloaded as version %s in %v", c.name, next.version, took)
	}
	return nil
}

func (c *Component) switchTo(ctx context.Context, old, next *version, perform performer) error {
	rt := c.rt
	if name := c.nameFor(next.name); name != c.name {
		return fmt.Errorf("it is now named %s, and a reload cannot rename a component", name)
	}
	draft, err := rt.registry.Load().edited(func(r *registry) error { return r.replace(next) })
	if err == nil {
		err = errors.Join(c.checkGrants(next), draft.checkNeeds(next), rt.checkRunnable(old, next))
	}
	if err != nil {
		return err
	}
	s := &swap{next: next, spares: map[*slot]*instance{}}
	defer s.finish()
	if err := s.warmUp(ctx, draft); err != nil {
		return err
	}
	return perform(ctx, operation{
		what:     "the reload of " + c.name,
		concerns: c.usedBy,
		parks:    func(j *job) bool { return !s.restarts(j) && !j.takesChangesAtCalls() },
		order:    &message{Kind: doReload, Component: c.name, Wasm: next.module.key.wasm},
		attempt:  s.attempt,
	})
}

// swap is a reload between its checks and its end.
type swap struct {
	next *version
	// spares have registered ahead of time, which keeps the pause short.
	spares map[*slot]*instance
}

// restarts reports whether the job runs the component as a main.
func (s *swap) restarts(j *job) bool { return j.main && j.program == s.next.component }

// warmUp does what can be done while the old version serves.
func (s *swap) warmUp(ctx context.Context, draft *registry) error {
	for _, slot := range s.next.component.allSlots() {
		var err error
		switch job := slot.scope.job; {
		case job == nil:
			var spare *instance
			if spare, err = slot.first.instantiate(ctx, nil, s.next, draft); err == nil {
				s.spares[slot] = spare
			}
		case job.takesChangesAtCalls() && s.next.component.usedBy(job) && !s.restarts(job):
			err = s.checkFit(ctx, slot.first)
		}
		if err != nil && !slot.closed.Load() {
			return err
		}
	}
	return nil
}

// checkFit says whether the seat's kept values would fit the new version.
func (s *swap) checkFit(ctx context.Context, seat *seat) error {
	if err := seat.acquire(ctx, nil); err != nil {
		return err
	}
	defer seat.release()
	in := seat.instance
	if in == nil || in.dead != nil {
		return nil
	}
	values, err := in.snapshot(ctx, nil)
	if err == nil {
		_, _, err = s.next.fit(values, func(string) []byte { return nil })
	}
	return err
}

// attempt makes the switch, if every instance is idle and can take it.
func (s *swap) attempt(ctx context.Context, vote func() error) error {
	c := s.next.component
	rt := c.rt
	over := handover{rt: rt}
	defer over.finish()
	h, err := rt.hold(ctx, []*Component{c}, func(slot *slot) bool {
		return slot.scope.job == nil || slot.scope.job.parked.Load()
	})
	if err != nil {
		return err
	}
	defer h.release()
	slots := h.live()
	if err := checkIdle(slots); err != nil {
		return err
	}
	replace := func(r *registry) error { return r.replace(s.next) }
	draft, err := rt.registry.Load().edited(replace)
	if err != nil {
		return err
	}
	for _, slot := range slots {
		if !slot.first.started {
			continue
		}
		next := s.spares[slot]
		if delete(s.spares, slot); next != nil {
			next.adopt(draft)
		} else if next, err = slot.first.instantiate(h.ctx, nil, s.next, draft); err != nil {
			return h.explain(err)
		}
		if err := over.prepare(frame{ctx: h.ctx}, next, (*seat).succession); err != nil {
			return h.explain(err)
		}
	}
	if err := s.commit(vote, replace); err != nil {
		return err
	}
	for _, slot := range slots {
		if !slot.first.started {
			over.retire(h.ctx, slot)
		}
	}
	over.commit(h.ctx)
	return nil
}

// commit publishes the new version if every process can.
func (s *swap) commit(vote func() error, replace func(*registry) error) error {
	rt := s.next.component.rt
	restarts := rt.jobsWhere(s.restarts)
	for _, j := range restarts {
		j.restarting.Store(true) // Another process may be first to stop its ranks.
	}
	err := vote()
	for _, j := range restarts {
		if j.restarting.Store(err == nil); err == nil {
			j.fail(errRestart)
		}
	}
	if err != nil {
		return err
	}
	return rt.update(replace)
}

func (s *swap) finish() {
	for _, spare := range s.spares {
		spare.close()
	}
}

// catchUp moves a seat on to the component's current version. It serves the
// ranks that were not parked for the swap.
func (s *seat) catchUp(ctx context.Context, caller *instance) {
	c, old := s.slot.component, s.instance
	v, r := c.retainCurrent()
	if v == nil {
		return
	}
	defer v.module.release()
	if v == old.version || v == s.refused || old.communicates && (isPlanning(ctx) || old.scope.activeRequest(&old.env) != "") {
		return
	}
	over := handover{rt: c.rt}
	defer over.finish()
	next, err := s.instantiate(ctx, caller, v, r)
	if err == nil {
		err = over.prepare(frame{ctx: ctx, caller: caller}, next, (*seat).succession)
	}
	if err != nil {
		s.refused = v
		c.rt.warnIf(&reloadError{old.version, err})
		return
	}
	over.commit(ctx)
}
