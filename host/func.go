package host

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// Func is a function in a scope. It stays valid over reloads.
type Func struct {
	scope *Scope
	name  string
	// forHost marks a function that the host calls for its own purposes.
	forHost bool
	route   atomic.Pointer[route]
}

// route is where a name leads, according to one registry.
type route struct {
	registry *registry
	provided *provided
	slot     *slot
	version  *version
	function *function
	name     string // in full; it differs from the Func's in a framework
}

// Func returns the function of that full name in the default scope.
func (rt *Runtime) Func(name string) (*Func, error) { return rt.defaultScope.Func(name) }

// Funcs lists by name the functions of components and those that are provided.
func (rt *Runtime) Funcs() []FuncInfo { return rt.registry.Load().funcs() }

// Func returns the function of that full name. If the name begins with a
// framework's, each call goes to the member that wins then.
func (s *Scope) Func(name string) (*Func, error) {
	if r := s.rt.registry.Load(); !r.has(name) {
		return nil, r.errNoFunc(name)
	}
	return &Func{scope: s, name: name}, nil
}

// Name returns the function's full name.
func (f *Func) Name() string { return f.name }

// Call calls the function and returns its reply. The function's own error is a
// [*CallError], and a fault that ends its instance is a [*TrapError].
//
// Calls of one instance take turns. When ctx ends, a call stops waiting for its
// turn, and a component that keeps no values is stopped. One that keeps values
// is left to finish, within host.call_time.
func (f *Func) Call(ctx context.Context, in []byte) ([]byte, error) {
	return f.call(ctx, nil, nil, in)
}

// AppendCall is [Func.Call] that appends the reply to dst. It allocates nothing
// if the reply fits.
func (f *Func) AppendCall(ctx context.Context, dst, in []byte) ([]byte, error) {
	return f.call(ctx, nil, dst, in)
}

func (f *Func) call(ctx context.Context, caller *instance, dst, input []byte) ([]byte, error) {
	if ctx.Err() != nil {
		return dst, fmt.Errorf("%s: %w", f.name, context.Cause(ctx))
	}
	r, seat, err := f.acquire(ctx, caller)
	if err != nil {
		return dst, err
	}
	if r.provided != nil {
		reply, err := r.provided.call(ctx, f.scope, caller, input)
		return append(dst, reply...), err
	}
	rt := f.scope.rt
	var stats *CallStats
	if rt.config.OnCall != nil {
		stats = &CallStats{Func: r.name}
	}
	dst, err = seat.call(frame{ctx: ctx, caller: caller, name: r.name, forHost: f.forHost}, r, dst, input, stats)
	seat.release()
	if r.version.stateless {
		r.slot.recent.Put(seat)
	}
	if caller == nil && !f.forHost && len(r.registry.tools) > 0 {
		f.scope.tellTools(ctx, nil)
	}
	if stats != nil {
		stats.Err = err
		rt.config.OnCall(*stats)
	}
	return dst, err
}

// acquire returns the route and, unless it leads to a provided function, a seat
// at which that route is still current.
func (f *Func) acquire(ctx context.Context, caller *instance) (*route, *seat, error) {
	current := &f.scope.rt.registry
	for {
		r := f.route.Load()
		var err error
		if r == nil || r.registry != current.Load() {
			if r, err = f.resolve(ctx, caller); err != nil {
				return nil, nil, err
			}
		}
		if r.provided != nil {
			return r, nil, nil
		}
		seat := r.slot.first
		if r.version.stateless {
			seat, err = r.slot.acquireAny(ctx, caller)
		} else {
			err = seat.acquire(ctx, caller)
		}
		if err != nil {
			return nil, nil, err
		}
		if f.barred(ctx, caller) {
			if seat.release(); f.scope.draining.Load() {
				return nil, nil, errScopeClosed
			}
			if err := f.scope.rt.curtain.await(ctx); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", f.name, err)
			}
			continue
		}
		latest := current.Load()
		if latest == r.registry {
			return r, seat, nil
		}
		if latest.versionOf(r.slot.component) == r.version {
			// Only something else has changed, so the turn need not be given up.
			moved := *r
			moved.registry = latest
			return &moved, seat, nil
		}
		seat.release()
	}
}

// barred reports whether the call is from outside, and such calls may not begin now.
func (f *Func) barred(ctx context.Context, caller *instance) bool {
	s := f.scope
	return (s.draining.Load() || s.rt.curtain.down.Load()) && !f.forHost && len(chainOf(ctx, caller).seats) == 0
}

func (f *Func) resolve(ctx context.Context, caller *instance) (*route, error) {
	scope := f.scope
	if !scope.open.Load() {
		return nil, because(ErrClosed, "%s: the runtime has not been started", f.name)
	}
	r := &route{registry: scope.rt.registry.Load(), name: f.name}
	owner, last := splitName(f.name)
	r.provided, r.version = r.registry.provided[f.name], r.registry.byName[owner]
	lasting := true
	if r.version == nil && len(r.registry.members(owner)) > 0 {
		winner, asked, err := scope.selectMember(ctx, caller, r.registry, owner, nil)
		if err != nil {
			return nil, err
		}
		r.version, r.name, lasting = winner, winner.component.name+"."+last, !asked
	}
	if r.provided == nil {
		if r.version == nil || r.version.funcByName[last] == nil || !scope.sees(r.version.component) {
			return nil, r.registry.errNoFunc(r.name)
		}
		r.function = r.version.funcByName[last]
		var err error
		if r.slot, err = scope.slotFor(ctx, r.version.component); err != nil {
			return nil, err
		}
	}
	if lasting {
		f.route.Store(r)
	}
	return r, nil
}

// call runs a function at a seat that the caller holds.
func (s *seat) call(c frame, r *route, dst, input []byte, stats *CallStats) ([]byte, error) {
	in, err := s.ready(c.ctx, c.caller, r.registry)
	if err != nil {
		return dst, err
	}
	f := r.function
	if in.version != r.version { // See catchUp.
		if f = in.version.funcByName[f.name]; f == nil {
			return dst, because(ErrNotFound, "%s: no such function in the version that this rank has", r.name)
		}
	}
	c.limit = in.callTime
	var began time.Time
	if stats != nil {
		began = time.Now()
	}
	var reply []byte
	if f.numeric == nil {
		reply, err = in.invoke(c, in.ids[f.index], input)
	} else {
		reply, err = in.callNumeric(c, f, input)
	}
	if stats != nil {
		stats.Duration, stats.Memory = time.Since(began), uint64(len(in.guest.Memory()))
	}
	if in.dead != nil && in.version.keeps() && in.scope.job == nil {
		return dst, because(ErrStateLost, "%w", in.dead)
	}
	return append(dst, reply...), err
}
