package host

import "context"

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
