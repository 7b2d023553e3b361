package scope

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/wrun-dev/wrun/host/internal/catalog"
	"github.com/wrun-dev/wrun/host/internal/errs"
	"github.com/wrun-dev/wrun/host/internal/framework"
	"github.com/wrun-dev/wrun/host/internal/guest"
	"github.com/wrun-dev/wrun/host/internal/names"
)

// Func is a function in a scope. It stays valid over reloads.
type Func struct {
	scope *Scope
	name  string
	// forHost marks a function that the host calls for its own purposes.
	forHost bool
	route   atomic.Pointer[route]
}

// route is where a name leads, according to one catalog.
type route struct {
	catalog  *catalog.Catalog
	provided *catalog.Provided
	pool     *pool
	version  *catalog.Version
	function *guest.Func
	name     string // in full; in a framework it is the winner's
}

// Func returns the function of that full name.
func (s *Scope) Func(name string) (*Func, error) {
	if cat := s.set.Catalog.Load(); !cat.Has(name) {
		return nil, cat.ErrNoFunc(name)
	}
	return &Func{scope: s, name: name}, nil
}

// hostFunc returns a function that the host calls for its own purposes.
func (s *Scope) hostFunc(name string) *Func { return &Func{scope: s, name: name, forHost: true} }

// Name returns the function's full name.
func (f *Func) Name() string { return f.name }

// Call calls the function and appends its reply to dst.
func (f *Func) Call(ctx context.Context, dst, input []byte) ([]byte, error) {
	return f.call(ctx, nil, dst, input, nil)
}

// Body takes the place of [guest.Instance.Call] for a caller that has more than bytes.
type Body func(in guest.Instance, f *guest.Func) error

// Do is Call with a body, for a function of a component.
func (f *Func) Do(ctx context.Context, body Body) error {
	_, err := f.call(ctx, nil, nil, nil, body)
	return err
}

func (f *Func) call(ctx context.Context, caller *instance, dst, input []byte, body Body) ([]byte, error) {
	if ctx.Err() != nil {
		return dst, fmt.Errorf("%s: %w", f.name, context.Cause(ctx))
	}
	r, slot, err := f.acquire(ctx, caller)
	if err != nil {
		return dst, err
	}
	s := f.scope
	if r.provided != nil {
		reply, err := callProvided(ctx, caller, r.provided, input)
		return append(dst, reply...), err
	}
	var stats *CallStats
	if s.set.OnCall != nil {
		stats = &CallStats{Func: r.name}
	}
	in := slot.instance
	if !slot.isReady(r.catalog) {
		in, err = slot.ready(ctx, caller, r.catalog)
	}
	if err == nil {
		in.ctx, in.caller, in.name, in.hook, in.limit, in.forHost = ctx, caller, r.name, 0, in.callTime, f.forHost
		dst, err = in.call(r, dst, input, body, stats)
	}
	slot.unlock()
	if r.version.Stateless {
		r.pool.recent.Put(slot)
	}
	if caller == nil && !f.forHost && len(r.catalog.Tools) > 0 {
		s.tellTools(ctx, nil)
	}
	if stats != nil {
		stats.Err = err
		s.set.OnCall(*stats)
	}
	return dst, err
}

func (in *instance) call(r *route, dst, input []byte, body Body, stats *CallStats) (_ []byte, err error) {
	f := r.function
	if in.version != r.version { // See catchUp.
		if f = in.version.Func(f.Name); f == nil {
			return dst, errs.Because(errs.ErrNotFound, "%s: no such function in the version that this rank has", r.name)
		}
	}
	var began time.Time
	if stats != nil {
		began = time.Now()
	}
	var reply []byte
	in.env.Meter.Called()
	if in.enterFrame(); body == nil {
		reply, err = in.guest.Call(f, input)
	} else {
		err = body(in.guest, f)
	}
	err = in.leave(err)
	if stats != nil {
		stats.Duration, stats.Memory = time.Since(began), in.guest.MemorySize()
	}
	if err != nil || len(reply) == 0 {
		return dst, err
	}
	return append(dst, reply...), nil
}

// acquire returns the route and, unless that leads to a provided function, a locked
// slot for which the route is still current.
func (f *Func) acquire(ctx context.Context, caller *instance) (*route, *slot, error) {
	s := f.scope
	set := s.set
	for {
		r := f.route.Load()
		var err error
		if r == nil || r.catalog != set.Catalog.Load() {
			if r, err = f.resolve(ctx, caller); err != nil {
				return nil, nil, err
			}
		}
		if r.provided != nil {
			return r, nil, nil
		}
		slot := r.pool.first
		if r.version.Stateless {
			slot, err = r.pool.lockAny(ctx, caller, r.version)
		} else {
			err = slot.lock(ctx, caller)
		}
		if err != nil {
			return nil, nil, err
		}
		if (s.closing.Load() || set.inflow.Closed()) && !f.forHost && len(chainOf(ctx, caller).slots) == 0 {
			// The call comes from outside, and such calls may not begin now.
			if slot.unlock(); s.closing.Load() {
				return nil, nil, errClosed
			}
			if err := set.inflow.Wait(ctx); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", f.name, err)
			}
			continue
		}
		latest := set.Catalog.Load()
		if latest == r.catalog {
			return r, slot, nil
		}
		if latest.VersionOf(r.pool.component) == r.version {
			// Only something else has changed, so the slot need not be given up.
			moved := *r
			moved.catalog = latest
			return &moved, slot, nil
		}
		slot.unlock()
	}
}

func (f *Func) resolve(ctx context.Context, caller *instance) (*route, error) {
	s := f.scope
	if !s.open.Load() {
		return nil, errs.Because(errs.ErrClosed, "%s: the runtime has not been started", f.name)
	}
	cat := s.set.Catalog.Load()
	owner, last := names.Split(f.name)
	r := &route{catalog: cat, name: f.name, provided: cat.Provided(f.name), version: cat.Named(owner)}
	lasting := true
	if r.version == nil && len(cat.Members(owner)) > 0 {
		winner, asked, err := framework.Select(s.viewOf(cat), owner, nil, members{ctx, s, caller})
		if err != nil {
			return nil, err
		}
		r.version, r.name, lasting = winner, winner.Component.Name+"."+last, !asked
	}
	if r.provided == nil {
		if r.version == nil || r.version.Func(last) == nil || !s.Sees(r.version.Component) {
			return nil, cat.ErrNoFunc(r.name)
		}
		r.function = r.version.Func(last)
		var err error
		if r.pool, err = s.poolFor(ctx, r.version.Component); err != nil {
			return nil, err
		}
	}
	if lasting {
		f.route.Store(r)
	}
	return r, nil
}
