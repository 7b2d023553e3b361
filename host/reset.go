package host

import (
	"context"
	"fmt"
)

// Reset gives the component a new instance in the scope, without its kept values.
// If they were lost and the scope has a state file, it starts from that.
func (s *Scope) Reset(ctx context.Context, c *Component) error {
	return s.renew(ctx, "the reset of "+c.name, []*Component{c}, func(*registry) error { return nil }, (*seat).recovery)
}

// renew gives components new instances of their current versions, and makes the
// change of the registry that edit makes, all or nothing.
func (s *Scope) renew(
	ctx context.Context, what string, components []*Component,
	edit func(*registry) error, from func(*seat, frame) (origin, error),
) error {
	rt := s.rt
	if s.job != nil || !s.open.Load() {
		return fmt.Errorf("%s needs a scope that has started and is not a rank", what)
	}
	ctx, done, err := rt.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	for _, c := range components {
		if _, err := s.slotFor(ctx, c); err != nil {
			return err
		}
	}
	return rt.retry(ctx, what, func() error {
		over := handover{rt: rt}
		defer over.finish()
		h, err := rt.hold(ctx, components, func(slot *slot) bool { return slot.scope == s })
		if err != nil {
			return err
		}
		defer h.release()
		r, err := rt.registry.Load().edited(edit)
		if err != nil {
			return err
		}
		for _, slot := range h.live() {
			v := r.versionOf(slot.component)
			if v == nil {
				return slot.component.errUnloaded()
			}
			next, err := slot.first.instantiate(h.ctx, nil, v, r)
			if err == nil {
				err = over.prepare(frame{ctx: h.ctx}, next, from)
			}
			if err != nil {
				return h.explain(err)
			}
		}
		if err := rt.update(edit); err != nil {
			return err
		}
		over.commit(h.ctx)
		return nil
	})
}
